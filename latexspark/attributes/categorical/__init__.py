"""Attributes whose value is one of a closed set of classes, which the text may state or only imply."""
