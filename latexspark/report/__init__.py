"""The HTML report on a run, and the explanation of one product's values."""
