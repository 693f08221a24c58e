"""From a few examples and many unlabelled sentences to a detector."""

import re
from collections.abc import Sequence

from latexspark.comparisons.alignment import Aligner
from latexspark.comparisons.bundle import Detector
from latexspark.comparisons.corpus import Corpus
from latexspark.comparisons.dependency_detector import DependencyDetector
from latexspark.comparisons.parses import Parses, parse
from latexspark.comparisons.projection import Projection, project
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.records import Example
from latexspark.errors import InputError

_DRAWN_FOR_A_NEGATIVE = 10


def expand(examples: Sequence[Example], corpus: Corpus, recipe: Recipe) -> list[Projection]:
    if not recipe.k or not corpus.sample(1):
        return []
    seeds = [example for example in examples if example.comparisons]
    parses = Parses(parse([seed.text for seed in seeds], recipe.pipeline))
    aligner = Aligner(parses, seeds, corpus.vectors(), recipe.expansion, recipe.k)
    # An example that compares nothing has been judged already.
    given = {example.text for example in examples}
    return [each for each in project(aligner, corpus.align(aligner)) if each.example.text not in given]


def train_detector(
    examples: Sequence[Example], projections: Sequence[Projection], corpus: Corpus, recipe: Recipe
) -> Detector:
    projected = [projection.example for projection in projections]
    given = [*examples, *_presumed_negatives([*examples, *projected], corpus, recipe.wanted_negatives)]
    if recipe.detector == "dependency":
        parses = Parses(parse([example.text for example in (*given, *projected)], recipe.pipeline))
        return DependencyDetector.train(parses, given, projected, recipe.pipeline)
    if all(example.comparisons for example in given):
        raise InputError(
            "Every example is a comparison, so the detector would find one in every sentence. "
            "Add sentences with `comparisons: []`, or give unlabeled reviews."
        )
    from latexspark.comparisons.tagger_detector import TaggerDetector

    return TaggerDetector.train(given, projected, recipe.language, recipe.training)


def _presumed_negatives(examples: Sequence[Example], corpus: Corpus, count: int) -> list[Example]:
    """Few sentences compare anything, and hardly any of those that hold no known predicate."""
    if not count:
        return []
    predicates = {comparison.predicate.text for example in examples for comparison in example.comparisons}
    known = re.compile(rf"\b(?:{'|'.join(map(re.escape, predicates))})\b", re.IGNORECASE)
    taken = {example.text for example in examples}
    texts = [text for text in corpus.sample(count * _DRAWN_FOR_A_NEGATIVE) if not (text in taken or known.search(text))]
    return [Example(text, []) for text in texts[:count]]
