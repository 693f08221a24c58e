"""Starting Spark, and running Python code on its executors."""
