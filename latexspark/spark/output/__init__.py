"""The Delta tables that a job writes."""
