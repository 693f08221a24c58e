"""Spans of tokens that may state the value of a cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.values import CellRows
from latexspark.text.tokens import hash_phrases, tokenize_texts


@dataclass(frozen=True, kw_only=True)
class TokenSpans(CellRows):
    first_token: IntArray
    token_count: IntArray

    @property
    def last_token(self) -> IntArray:
        return self.first_token + self.token_count - 1

    @property
    def span_key(self) -> HashArray:
        """Equal for rows that have the same tokens and attribute."""
        return combine_hashes(combine_hashes(self.first_token, self.token_count), self.attribute_index)

    def list_tokens(self) -> tuple[IntArray, IntArray]:
        """Return the row and the token index of each token of each span."""
        return np.repeat(np.arange(len(self)), self.token_count), concatenate_ranges(self.first_token, self.token_count)

    def hash_sequences(self, token_hash: HashArray) -> HashArray:
        """Return a hash of each span's entries in `token_hash`. For the tokens' own, it is that of `hash_texts`."""
        hashes = token_hash[self.first_token].astype(np.uint64)
        for offset in range(1, self.token_count.max(initial=0)):
            rows = np.flatnonzero(self.token_count > offset)
            hashes[rows] = combine_hashes(hashes[rows], token_hash[self.first_token[rows] + offset])
        return combine_hashes(hashes, token_hash[self.first_token])


def hash_texts(texts: Sequence[str]) -> tuple[HashArray, HashArray]:
    """Return the phrase hash of each of `texts`, and the hash of its first token.

    The first token is combined in once more, since `hash_phrases` alone does not tell "A 22" from "B 12".
    """
    tokens = tokenize_texts(texts)
    first_token_hash = tokens.token_hash[tokens.text_start]
    return combine_hashes(hash_phrases(texts), first_token_hash), first_token_hash


def list_cells(attribute_mask: BoolArray) -> CellRows:
    """Return the cells in `attribute_mask`, of shape (product_count, attribute_count), in order."""
    product_index, attribute_index = np.nonzero(attribute_mask)
    return CellRows(product_index=product_index, attribute_index=attribute_index)
