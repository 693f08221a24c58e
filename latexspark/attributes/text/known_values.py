"""The phrases that state the catalog's values. They are only evidence: other phrases are found too."""

from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges, group_rows
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.text.spans import TokenSpans
from latexspark.catalog.batch import ProductBatch
from latexspark.text.phrase_matcher import find_phrases


@dataclass(frozen=True, kw_only=True)
class Phrases(ColumnarTable):
    phrase_hash: HashArray
    first_token_hash: HashArray
    value_hash: HashArray  # differs from `phrase_hash` for an allowed synonym
    attribute_index: IntArray
    cell_count: IntArray


class KnownValues:
    """The rows of `phrases` are merged, and ordered by phrase and attribute."""

    def __init__(self, phrases: Phrases) -> None:
        phrases = phrases[np.lexsort((phrases.attribute_index, phrases.phrase_hash))]
        groups = group_rows(phrases.phrase_hash, phrases.attribute_index)
        self.phrases = replace(
            phrases[groups.start_index], cell_count=groups.sum_values(phrases.cell_count).astype(int)
        )
        self._pairs = HashIndex(combine_hashes(self.phrases.phrase_hash, self.phrases.attribute_index))
        self._first_tokens = HashIndex(self.phrases.first_token_hash)

    def find_rows(self, phrase_hash: HashArray, attribute_index: IntArray) -> IntArray:
        """Return the row in `phrases` of each pair, or -1."""
        return self._pairs.find_indices(combine_hashes(phrase_hash, attribute_index))

    def resolve_hashes(self, phrase_hash: HashArray, attribute_index: IntArray) -> HashArray:
        """Return the value hash of each phrase. That of an unknown phrase is its own hash."""
        row = self.find_rows(phrase_hash, attribute_index)
        return np.where(row >= 0, np.append(self.phrases.value_hash, np.uint64(0))[row], phrase_hash)

    def count_cells(self, phrase_hash: HashArray, attribute_index: IntArray) -> tuple[IntArray, IntArray]:
        """Return how many cells of the attribute each phrase states, and how many cells of other attributes."""
        own_count = np.append(self.phrases.cell_count, 0)[self.find_rows(phrase_hash, attribute_index)]
        low, high = self._find_row_ranges(phrase_hash)
        cumulative_count = np.concatenate([[0], np.cumsum(self.phrases.cell_count)])
        return own_count, cumulative_count[high] - cumulative_count[low] - own_count

    def find_spans(self, batch: ProductBatch, attribute_mask: BoolArray) -> TokenSpans:
        """Return each occurrence of a phrase, once for each of its attributes that is in `attribute_mask`."""
        tokens = batch.tokens
        token_index = np.flatnonzero(self._first_tokens.find_indices(tokens.token_hash) >= 0)
        first_token, token_count, phrase_index = find_phrases(
            tokens, token_index, self.phrases.phrase_hash, tokens.token_hash[token_index]
        )
        low, high = self._find_row_ranges(self.phrases.phrase_hash[phrase_index])
        first_token = np.repeat(first_token, high - low)
        spans = TokenSpans(
            product_index=batch.text_product_index[tokens.find_text_indices(first_token)],
            attribute_index=self.phrases.attribute_index[concatenate_ranges(low, high - low)],
            first_token=first_token,
            token_count=np.repeat(token_count, high - low),
        )
        return spans[attribute_mask[spans.product_index, spans.attribute_index]]

    def _find_row_ranges(self, phrase_hash: HashArray) -> tuple[IntArray, IntArray]:
        hashes = self.phrases.phrase_hash
        return np.searchsorted(hashes, phrase_hash, "left"), np.searchsorted(hashes, phrase_hash, "right")
