"""Comparisons in reviews, learned from a few labelled sentences (Kessler and Kuhn, 2015)."""

from importlib.util import find_spec

from latexspark.errors import InputError

if not all(map(find_spec, ["spacy", "sklearn"])):
    raise InputError("Comparisons need the `comparisons` extra. In the checkout, run: pip install '.[comparisons]'")
