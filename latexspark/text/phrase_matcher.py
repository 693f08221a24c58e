"""Finds known phrases among tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import HashArray, IntArray
from latexspark.text.tokens import Tokens

MAX_PHRASE_TOKEN_COUNT = 12


class PhraseMatches(NamedTuple):
    first_token: IntArray
    token_count: IntArray
    phrase_index: IntArray


def find_phrases(
    tokens: Tokens, token_index: IntArray, phrase_hashes: HashArray, scope: IntArray | None = None
) -> PhraseMatches:
    """Return each occurrence of one of `phrase_hashes` that starts at one of the tokens `token_index`.

    With a `scope` for each start token, `phrase_hashes` are combined with a scope, and match only within it.
    """
    phrases, ngram_hash, matches = HashIndex(phrase_hashes), tokens.token_hash[token_index], []
    for token_count in range(1, MAX_PHRASE_TOKEN_COUNT + 1):
        phrase_index = phrases.find_indices(ngram_hash if scope is None else combine_hashes(ngram_hash, scope))
        columns = np.stack([token_index, np.full(len(token_index), token_count), phrase_index])
        matches.append(columns[:, phrase_index >= 0])
        next_token = np.minimum(token_index + token_count, len(tokens) - 1)
        ngram_hash = combine_hashes(ngram_hash, tokens.token_hash[next_token])
    return PhraseMatches(*np.hstack(matches))


class PhraseTrie:
    """Finds phrases in a sequence of hashes, and extends only those positions that match the start of a phrase."""

    def __init__(self, phrases: Sequence[HashArray]) -> None:
        """`phrases` may repeat. One that is empty or longer than `MAX_PHRASE_TOKEN_COUNT` never matches."""
        lengths = np.array([len(phrase) for phrase in phrases], np.int64)
        flat_hashes, starts = np.concatenate([np.zeros(0, np.uint64), *phrases]), np.cumsum(lengths) - lengths
        phrase_hashes, prefix_hashes = np.zeros(len(phrases), np.uint64), [np.zeros(0, np.uint64)]
        for offset in range(MAX_PHRASE_TOKEN_COUNT):
            rows = np.flatnonzero((lengths > offset) & (lengths <= MAX_PHRASE_TOKEN_COUNT))
            next_hashes = flat_hashes[starts[rows] + offset]
            phrase_hashes[rows] = combine_hashes(phrase_hashes[rows], next_hashes) if offset else next_hashes
            prefix_hashes.append(phrase_hashes[rows])
        node_hashes = np.unique(np.concatenate(prefix_hashes))
        self._nodes, self._phrase_order = HashIndex(node_hashes), np.argsort(phrase_hashes, kind="stable")
        # The phrases that end at a node are a range of `_phrase_order`.
        self._phrase_start = np.searchsorted(phrase_hashes[self._phrase_order], node_hashes)
        self._phrase_count = (
            np.searchsorted(phrase_hashes[self._phrase_order], node_hashes, "right") - self._phrase_start
        )

    def find_phrases(self, hashes: HashArray) -> PhraseMatches:
        """Return each occurrence of each phrase. The last of `hashes` must be in no phrase."""
        position, prefix_hash, matches = np.arange(len(hashes)), hashes, []
        for length in range(1, MAX_PHRASE_TOKEN_COUNT + 1):
            node_index = self._nodes.find_indices(prefix_hash)
            rows = np.flatnonzero(node_index >= 0)
            position, node_index = position[rows], node_index[rows]
            counts = self._phrase_count[node_index]
            phrase_index = self._phrase_order[concatenate_ranges(self._phrase_start[node_index], counts)]
            matches.append(np.stack([np.repeat(position, counts), np.full(len(phrase_index), length), phrase_index]))
            if not len(rows):
                break
            prefix_hash = combine_hashes(prefix_hash[rows], hashes[position + length])
        return PhraseMatches(*np.hstack(matches))
