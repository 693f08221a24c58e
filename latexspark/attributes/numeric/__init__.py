"""Quantities and counts: values that a number in the text states."""
