"""Which unlabelled words are aligned with which seed predicates."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.comparisons.labelled import Labelled
from latexspark.comparisons.parses import GRADED_TAGS, Parses, WordClass, among
from latexspark.comparisons.paths import Paths


class Selector:
    """The paper's selection, by lemma or comparative tag. Mended, the word must also be used as the seed is."""

    def __init__(self, seeds: Labelled, mended: bool) -> None:
        self._mended, self._lemmas = mended, seeds.parses.lemma[list(seeds.comparisons)]
        self._seeds: defaultdict[tuple, list[int]] = defaultdict(list)
        kinds = self._kinds(seeds.parses)
        for seed in seeds.comparisons:
            self._seeds[tuple(kinds[:, seed])].append(seed)

    def _kinds(self, parses: Parses) -> np.ndarray:
        """[2, tokens]: by lemma, and by word, since the lemmatizer is not of one mind about "compared"."""
        kinds = np.where(
            among(parses.tag, GRADED_TAGS), combine_hashes(parses.tag, 0), np.stack([parses.lemma, parses.word])
        )
        if not self._mended:
            return kinds
        return combine_hashes(np.where(parses.degree != 0, combine_hashes(parses.degree, 1), kinds), parses.standard)

    def select(self, parses: Parses) -> Iterator[tuple[list[int], np.ndarray]]:
        """Seeds of one kind, and the tokens that may stand in for them."""
        kinds, possible = self._kinds(parses), compares(parses) if self._mended else True
        for (lemma, word), seeds in self._seeds.items():
            yield seeds, np.flatnonzero(((kinds[0] == lemma) | (kinds[1] == word)) & possible)

    def allows(self, arguments: Paths, candidates: Paths) -> np.ndarray | bool:
        """[arguments, candidates]. What follows "than" stands in only for what follows "than"."""
        return arguments.link[:, None] == candidates.link if self._mended else True

    def may_be_predicates(self, parses: Parses) -> np.ndarray:
        return (parses.is_graded | np.isin(parses.lemma, self._lemmas)) & self._mended


def compares(parses: Parses) -> np.ndarray:
    """Whether a token, if it is a word of comparison, is used as one."""
    at = np.arange(len(parses.head))
    before, after = parses.word_beside(at, -1), parses.word_beside(at, 1)
    is_idiom = among(before, "at any") | among(after, "of or")  # "at least", "most of", "more or less"
    is_idiom |= among(before, "no") & among(parses.word, "longer")
    is_amount = among(after, "than") & among(parses.word, "more less fewer")  # "more than 300 shots"
    # "It has a larger screen" says something of it. "Plan for higher quality pictures" only names a kind.
    is_said = ~among(parses.relation, "amod") | among(parses.relation[parses.head], "dobj attr")
    has_standard = np.where(parses.is_graded, among(parses.standard, "than"), parses.standard != 0)
    is_used = has_standard | (parses.is_graded & is_said) | (parses.word_class == WordClass.LINK)
    return is_used & ~(is_idiom | is_amount | parses.is_degree)
