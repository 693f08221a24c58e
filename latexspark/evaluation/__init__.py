"""Scores extractions against gold answers, correction sheets and earlier models."""
