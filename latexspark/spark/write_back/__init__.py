"""Writes accepted values to the catalog, and undoes those writes."""
