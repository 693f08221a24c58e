"""Longest-match lookup of short phrases, such as unit spellings and aliases."""

from collections.abc import Sequence

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import HashArray, IntArray
from latexspark.text import kernels
from latexspark.text.tokens import Tokens, tokenize_texts


class PhraseIndex:
    """A map from each of `phrases` to the index of the first one that has the same tokens."""

    def __init__(self, phrases: Sequence[str]) -> None:
        hashes = _hash_token_sequences(phrases)
        self._index = HashIndex(hashes)
        self.first_index = self._index.find_indices(hashes)

    def find_indices(self, phrases: Sequence[str]) -> IntArray:
        """Return the index of each of `phrases`, or -1."""
        return self._index.find_indices(_hash_token_sequences(phrases))

    def match_longest(self, tokens: Tokens, first_token: IntArray) -> tuple[IntArray, IntArray]:
        """Return the index (or -1) and the token count of the longest phrase that starts at each of `first_token`."""
        phrase_index, token_count = np.empty((2, len(first_token)), np.int64)
        columns = tokens.token_hash, tokens.kind, tokens.is_adjacent
        kernels.match_phrases(*columns, *self._index.table, first_token, phrase_index, token_count)
        return phrase_index, token_count


def _hash_token_sequences(phrases: Sequence[str]) -> HashArray:
    """Unlike `hash_phrases`, mix the first token too. There, "HP LCD" and "in lbf" have the same hash."""
    tokens, hashes = tokenize_texts(phrases), np.zeros(len(phrases), np.uint64)
    token_counts = tokens.text_end - tokens.text_start
    for position in range(token_counts.max(initial=0)):
        rows = np.flatnonzero(token_counts > position)
        hashes[rows] = combine_hashes(hashes[rows], tokens.token_hash[tokens.text_start[rows] + position])
    return hashes
