"""Columnar, ragged and hash primitives over NumPy and Arrow arrays, with no domain knowledge."""
