"""Reads a catalog of any shape as products and rejects."""
