"""The paper's six measures of how alike a seed's argument and a candidate are, each over many candidates at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.comparisons.parses import Parses, WordClass
from latexspark.comparisons.paths import Paths
from latexspark.comparisons.vectors import WordVectors


class Trees:
    """Parses, with what the measures need of each token."""

    def __init__(self, parses: Parses, vectors: WordVectors) -> None:
        self.parses, self.vectors = parses, vectors
        self.word = np.append(parses.word, np.uint64(0))  # token -1 is the missing one
        self.vector = vectors.rows(self.word)
        # Few tokens differ in what `dep` looks at, so it is worked out once for each kind.
        head = np.where(parses.is_root, -1, parses.head)
        tag, word_class = np.append(parses.tag, np.uint64(0)), np.append(parses.word_class, WordClass.OTHER)
        kinds = combine_hashes(combine_hashes(parses.tag, parses.relation), tag[head])
        _, one, self.kind = np.unique(kinds, return_index=True, return_inverse=True)
        self.relation = parses.relation[one]
        self.tag, self.word_class = (np.stack([each[one], each[head[one]]]) for each in (tag, word_class))


@dataclass(frozen=True)
class Candidates:
    trees: Trees
    paths: Paths

    @cached_property
    def words(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The keys and vector rows of the token, and of its left and right neighbours."""
        tokens = (self.trees.parses.beside(self.paths.token, offset) for offset in (0, -1, 1))
        return [(self.trees.word[token], self.trees.vector[token]) for token in tokens]

    @cached_property
    def way_up(self) -> list[np.ndarray]:
        return self._way(self.paths.token, self.paths.up)

    @cached_property
    def way_down(self) -> list[np.ndarray]:
        return self._way(self.paths.predicate, self.paths.down)

    def _way(self, node: np.ndarray, length: np.ndarray) -> list[np.ndarray]:
        """For each step towards the root, the kind of each path's node, or -1 past its end."""
        kinds = []
        for step in range(length.max(initial=0)):
            kinds.append(np.where(step < length, self.trees.kind[node], -1))
            node = self.trees.parses.head[node]
        return kinds


class Likeness:
    """Of the candidates in some unlabelled trees to the seeds' `arguments`."""

    def __init__(self, arguments: Candidates, trees: Trees) -> None:
        self._arguments, self._trees = arguments, trees
        self._by_kind: dict[int, np.ndarray] = {}

    def flat(self, argument: int, candidates: Candidates) -> np.ndarray:
        return (self._vs(argument, candidates, 0) + self._dep(argument, candidates)) / 2

    def context(self, argument: int, candidates: Candidates) -> np.ndarray:
        neigh = (self._vs(argument, candidates, 1) + self._vs(argument, candidates, 2)) / 2
        rest = (measure(argument, candidates) for measure in (self._tok, self._lev, self._path))
        return (2 * self.flat(argument, candidates) + neigh + sum(rest)) / 6

    def _vs(self, argument: int, candidates: Candidates, which: int) -> np.ndarray:
        (own_word, own_row), (word, row) = self._arguments.words[which], candidates.words[which]
        return np.where(word == own_word[argument], 1.0, self._trees.vectors.cosines(own_row[argument])[row])

    def _dep(self, argument: int, candidates: Candidates) -> np.ndarray:
        return self._dep_by_kind(self._arguments.way_up[0][argument])[candidates.way_up[0]]

    def _tok(self, argument: int, candidates: Candidates) -> np.ndarray:
        own = self._arguments.paths.token[argument] - self._arguments.paths.predicate[argument]
        offset = candidates.paths.token - candidates.paths.predicate
        return (offset * own > 0) / (abs(offset - own) + 1)

    def _lev(self, argument: int, candidates: Candidates) -> np.ndarray:
        own, paths = self._arguments.paths, candidates.paths
        return (1 / (abs(paths.up - own.up[argument]) + 1) + 1 / (abs(paths.down - own.down[argument]) + 1)) / 2

    def _path(self, argument: int, candidates: Candidates) -> np.ndarray:
        own, paths = self._arguments, candidates.paths
        up, down = own.paths.up[argument], own.paths.down[argument]
        pairs = [
            *zip(own.way_up[:up], candidates.way_up, strict=False),
            *zip(own.way_down[:down], candidates.way_down, strict=False),
        ]
        total = sum(self._dep_by_kind(own_kinds[argument])[kinds] for own_kinds, kinds in pairs)
        return total / (np.maximum(paths.up, up) + np.maximum(paths.down, down))

    def _dep_by_kind(self, kind: int) -> np.ndarray:
        """With each kind of unlabelled token, and then a 0 for a missing node."""
        if kind not in self._by_kind:
            own, other = self._arguments.trees, self._trees
            same_class = (other.word_class == own.word_class[:, [kind]]) & (other.word_class != WordClass.OTHER)
            pos, pos_of_heads = np.where(other.tag == own.tag[:, [kind]], 1, 0.5 * same_class)
            self._by_kind[kind] = np.append(pos / 2 + (other.relation == own.relation[kind]) / 4 + pos_of_heads / 4, 0)
        return self._by_kind[kind]
