"""The classes of some attributes, and the phrases that state them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import IntArray, ObjectArray
from latexspark.text.terms import hash_spellings


class Phrase(NamedTuple):
    """A text that states the class `value`."""

    text: str
    value: str
    negated_value: str | None = None  # the class that it states under negation
    is_mined: bool = False


@dataclass(frozen=True, kw_only=True)
class ClassTable:
    """A class index is a row of this table. The rows are ordered by attribute."""

    attribute_index: IntArray
    names: ObjectArray  # as they are written

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _classes(self) -> HashIndex:
        return HashIndex(combine_hashes(hash_spellings(self.names), self.attribute_index))

    def find_classes(self, attribute_index: IntArray, spellings: ObjectArray) -> IntArray:
        """Return the index of the class that each of `spellings` names, or -1."""
        return self._classes.find_indices(combine_hashes(hash_spellings(spellings), attribute_index))

    def find_ranges(self, attribute_index: IntArray) -> tuple[IntArray, IntArray]:
        """Return the first and the end class index of each attribute."""
        offsets = np.searchsorted(self.attribute_index, np.arange(attribute_index.max(initial=0) + 2))
        return offsets[attribute_index], offsets[attribute_index + 1]


def build_class_table(names_by_attribute: Iterable[tuple[int, Sequence[str]]]) -> ClassTable:
    rows = [(attribute_index, name) for attribute_index, names in names_by_attribute for name in names]
    return ClassTable(
        attribute_index=np.array([attribute_index for attribute_index, _ in rows], np.int64),
        names=np.array([name for _, name in rows], object),
    )


def count_classes(spellings: Iterable[str]) -> Counter[str]:
    """Return how many of `spellings` each class has, by its most frequent spelling."""
    ordered = sorted(Counter(spellings).items(), key=lambda entry: (-entry[1], entry[0]))
    usual_spellings: dict[int, str] = {}
    counts: Counter[str] = Counter()
    hashes = hash_spellings(np.array([spelling for spelling, _ in ordered], object)).tolist()
    for spelling_hash, (spelling, count) in zip(hashes, ordered, strict=True):
        counts[usual_spellings.setdefault(spelling_hash, spelling)] += count
    return counts
