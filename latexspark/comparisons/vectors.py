"""Words as counts of the words that stand near them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from latexspark.arrays.hashing import HashIndex
from latexspark.comparisons.sentences import Sentences

WINDOW, DIMENSIONS, MAX_WORDS = 2, 2_000, 30_000

COOCCURRENCES = pa.schema([("word", pa.int64()), ("context", pa.int64()), ("count", pa.int64())])
"""Words are given by their keys."""

_REMEMBERED_WORDS = 1_500


def count_cooccurrences(sentences: Sentences) -> pa.Table:
    token, word = np.arange(len(sentences.word)), sentences.word.view(np.int64)
    neighbours = np.stack([sentences.beside(token, offset) for offset in range(-WINDOW, WINDOW + 1) if offset])
    present = neighbours >= 0
    pairs = pa.table({"word": word[np.nonzero(present)[1]], "context": word[neighbours[present]]})
    counts = pairs.group_by(["word", "context"]).aggregate([([], "count_all")])
    return pa.table([counts["word"], counts["context"], counts["count_all"]], COOCCURRENCES)


@dataclass(frozen=True)
class WordVectors:
    words: np.ndarray
    vectors: csr_array  # of length 1

    @classmethod
    def of(cls, counts: pa.Table) -> "WordVectors":
        """Of `COOCCURRENCES`."""
        totals = counts.group_by("word").aggregate([("count", "sum")])
        words = totals.sort_by([("count_sum", "descending"), ("word", "ascending")])["word"]
        return cls.among(words[:MAX_WORDS].to_numpy(), counts)

    @classmethod
    def among(cls, commonest_first: np.ndarray, counts: pa.Table) -> "WordVectors":
        words = commonest_first.view(np.uint64)
        row, column = (
            HashIndex(words).find_indices(counts[name].to_numpy().view(np.uint64)) for name in ("word", "context")
        )
        kept, count = (row >= 0) & (column >= 0) & (column < DIMENSIONS), counts["count"].to_numpy()
        vectors = csr_array((count[kept].astype(float), (row[kept], column[kept])), shape=(len(words), DIMENSIONS))
        vectors.data /= np.repeat(np.sqrt((vectors * vectors).sum(1)), np.diff(vectors.indptr))
        return cls(words, vectors.astype(np.float32))

    @cached_property
    def _table(self) -> HashIndex:
        return HashIndex(self.words)

    @cached_property
    def _remembered(self) -> dict[int, np.ndarray]:
        return {-1: np.zeros(len(self.words) + 1, np.float32)}

    def rows(self, words: np.ndarray) -> np.ndarray:
        """-1 for a word without a vector."""
        return self._table.find_indices(words)

    def cosines(self, row: int) -> np.ndarray:
        """With each row, and then a 0 for the words that have none."""
        if row in self._remembered:
            return self._remembered[row]
        cosines = np.append(self.vectors @ self.vectors[[row]].toarray()[0], np.float32(0))
        if len(self._remembered) < _REMEMBERED_WORDS:
            self._remembered[row] = cosines
        return cosines
