"""The unlabelled sentences. Spark holds them for the job, and memory for the Python call."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import md5
from heapq import nsmallest
from typing import Protocol

import pyarrow as pa

from latexspark.comparisons.alignment import Aligner, top
from latexspark.comparisons.parses import parse
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.reviews import sentences_of
from latexspark.comparisons.sentences import Sentences
from latexspark.comparisons.vectors import WordVectors, count_cooccurrences


class Corpus(Protocol):
    """Distinct sentences. Of too many, those with the lowest MD5 digests are kept."""

    def sample(self, size: int) -> list[str]: ...

    def vectors(self) -> WordVectors: ...

    def align(self, aligner: Aligner) -> pa.Table:
        """Each seed's k best `ALIGNMENTS`, in order."""


class LocalCorpus:
    def __init__(self, reviews: Iterable[str], recipe: Recipe) -> None:
        self._reviews, self._recipe = reviews, recipe

    @cached_property
    def _sentences(self) -> list[str]:
        size, language = self._recipe.expansion.max_sentences, self._recipe.language
        return _lowest(sentences_of(_lowest(self._reviews, size), language), size)

    @cached_property
    def _parses(self) -> pa.Table:
        return parse(self._sentences, self._recipe.pipeline)

    def sample(self, size: int) -> list[str]:
        return self._sentences[:size]

    def vectors(self) -> WordVectors:
        return WordVectors.of(count_cooccurrences(Sentences(self._parses)))

    def align(self, aligner: Aligner) -> pa.Table:
        return top(aligner(self._parses), aligner.k)


def _lowest(texts: Iterable[str], size: int) -> list[str]:
    return nsmallest(size, set(texts), key=lambda text: md5(text.encode(), usedforsecurity=False).digest())
