"""Keyphrases by core-word expansion (Ouyang, Li and Zhang, SemEval-2010), ranked with corpus statistics."""

from importlib.util import find_spec

from latexspark.errors import InputError

if not all(map(find_spec, ["spacy", "Stemmer", "lightgbm"])):
    raise InputError("Keyphrases need the `keyphrases` extra. In the checkout, run: pip install '.[keyphrases]'")
