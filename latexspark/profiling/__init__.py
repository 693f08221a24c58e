"""Infers a config from a sample of an unknown catalog."""
