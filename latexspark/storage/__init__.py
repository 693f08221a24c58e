"""Files that are not tables, at a local path or a storage URI."""
