"""Catalogs without Spark: the product batch schema, file readers, and the rules that all readers share."""
