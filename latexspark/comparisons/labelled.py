"""Examples as the 2015 method sees them: a predicate or an argument is its syntactic head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latexspark.comparisons.parses import Parses
from latexspark.comparisons.paths import Paths
from latexspark.comparisons.records import Comparison, Example

NO_ROLE = -1


class Labelled(NamedTuple):
    parses: Parses
    comparisons: dict[int, Comparison]  # for each predicate in order, the first that it has
    paths: Paths  # around the predicates
    role: np.ndarray  # for each path: a place in ARGUMENTS, or NO_ROLE

    @classmethod
    def of(cls, parses: Parses, examples: Sequence[Example]) -> "Labelled":
        comparisons: dict[int, Comparison] = {}
        roles: dict[tuple[int, int], int] = {}
        for sentence, example in enumerate(examples):
            for comparison in example.comparisons:
                predicate = parses.head_of(sentence, comparison.predicate)
                comparisons.setdefault(predicate, comparison)
                for role, span in enumerate(comparison.arguments):
                    if span:
                        roles.setdefault((predicate, parses.head_of(sentence, span)), role)
        paths = Paths.around(parses, np.array(sorted(comparisons), np.int64))
        pairs = zip(paths.predicate.tolist(), paths.token.tolist(), strict=True)
        role_of_path = np.array([roles.get(pair, NO_ROLE) for pair in pairs], np.int64)
        return cls(parses, dict(sorted(comparisons.items())), paths, role_of_path)
