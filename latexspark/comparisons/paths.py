"""Ways through a dependency tree, from the words that may be arguments to their predicates."""

from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import combine_hashes, pack_index_pairs
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.comparisons.parses import Parses, WordClass

REACH = 20
"""An argument stands no more tokens than this from its predicate."""


@dataclass(frozen=True, kw_only=True)
class Paths(ColumnarTable):
    """Ordered by predicate, and then by token."""

    predicate: np.ndarray
    token: np.ndarray
    up: np.ndarray  # nodes from the token to the lowest common ancestor, both included
    down: np.ndarray  # nodes from just below that ancestor to the predicate, included
    key: np.ndarray  # of the relations along the way
    link: np.ndarray  # the preposition or conjunction on the way up that is nearest to the token, or 0

    @classmethod
    def around(cls, parses: Parses, predicates: np.ndarray) -> "Paths":
        """From each token within reach that is of a class to be an argument."""
        sentence = parses.sentence[predicates]
        first = np.maximum(predicates - REACH, parses.first[sentence])
        count = np.minimum(predicates + REACH + 1, (parses.first + parses.length)[sentence]) - first
        predicate, token = np.repeat(predicates, count), concatenate_ranges(first, count)
        possible = (parses.word_class[token] >= WordClass.NOUN) & (token != predicate)
        predicate, token = predicate[possible], token[possible]

        ends = np.stack([token, predicate])  # each climbs until they meet
        steps, keys, link = np.zeros_like(ends), np.zeros(ends.shape, np.uint64), np.zeros(len(token), np.uint64)
        apart = np.arange(len(token))
        while len(apart):
            side = (parses.depth[ends[1, apart]] > parses.depth[ends[0, apart]]).astype(np.intp)
            node = ends[side, apart]
            is_link = (side == 0) & (link[apart] == 0)
            link[apart[is_link]] = parses.link[node[is_link]]
            keys[side, apart] = combine_hashes(keys[side, apart], parses.relation[node])
            steps[side, apart] += 1
            ends[side, apart] = parses.head[node]
            apart = apart[ends[0, apart] != ends[1, apart]]
        return cls(
            predicate=predicate,
            token=token,
            up=steps[0] + 1,
            down=steps[1],
            key=combine_hashes(keys[0], keys[1]),
            link=link,
        )

    def find(self, predicate: np.ndarray, token: np.ndarray) -> np.ndarray:
        """The row of each pair, or -1."""
        own, wanted = (
            np.append(pack_index_pairs(self.predicate, self.token), 1 << 62),
            pack_index_pairs(predicate, token),
        )
        rows = own.searchsorted(wanted)
        return np.where(own[rows] == wanted, rows, -1)

    def steps_below(self, parses: Parses) -> np.ndarray:
        """From the common ancestor down to the token. A preposition or conjunction gives way to its children."""
        return self.up - 1 - ((self.up > 2) & (parses.word_class[parses.head[self.token]] == WordClass.LINK))

    def dependency_filtered(self, parses: Parses) -> np.ndarray:
        """The predicate's descendants, its ancestors, and their children."""
        return (self.down == 0) | (self.steps_below(parses) <= 1)

    def path_filtered(self, parses: Parses, keys: np.ndarray) -> np.ndarray:
        """The nodes of the paths that have one of these `keys`, and the predicate's children."""
        wanted = np.append((self.down == 0) & (self.steps_below(parses) == 1), False)
        matched = self[np.isin(self.key, keys)]
        for node, length in ((matched.token, matched.up), (matched.predicate, matched.down)):
            for step in range(length.max(initial=0)):
                wanted[self.find(matched.predicate, node)[step < length]] = True
                node = parses.head[node]
        return wanted[:-1]
