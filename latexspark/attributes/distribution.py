"""Detects products that are unlike those on which an attribute was learned, from the first words of their texts.

A product is an outlier only if it is low on both of two scores, each compared with the labelled products' own:

- coverage: the fraction of its words that labelled products have;
- overlap: how many of their most frequent title words it has. This keeps a new brand of a known kind.

In a category that training did not see, one low score is enough.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.kernels import score_familiarity
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import ProductBatch
from latexspark.text.span_context import detect_content_words, hash_word_prefixes

_TITLE_TOKEN_COUNT, _SECOND_TEXT_TOKEN_COUNT = 24, 12
_HALF_WEIGHT_POSITION = 8  # a title names the product first, and the shop last
_SMOOTHING_DIVISOR = 8  # a word is half familiar at a count of 1 + sqrt(product_count) / this
_LOW_QUANTILE, _LOW_QUANTILE_FACTOR = 0.02, 0.8
_COVERAGE_FACTOR = 0.5  # of the squared median, so that the more varied the labelled products, the less is required
_OVERLAP_FACTOR, _MIN_OVERLAP = 0.5, 0.005
_MIN_PRODUCT_COUNT = 5


@dataclass(frozen=True, kw_only=True)
class ProductDistribution:
    word_hashes: HashArray  # combined with an attribute index
    word_counts: FloatArray  # shape (len(word_hashes) + 1,); labelled products with the word; the last entry is 0
    product_counts: FloatArray  # shape (attribute_count,)
    min_scores: FloatArray  # shape (attribute_count, 2)

    @cached_property
    def _words(self) -> HashIndex:
        return HashIndex(self.word_hashes)

    def detect_outliers(self, batch: ProductBatch, cells: CellRows, is_new_category: BoolArray) -> BoolArray:
        """`is_new_category` has an entry for each product of `batch`."""
        product_index, row = np.unique(cells.product_index, return_inverse=True)
        scores = self.compute_scores(hash_opening_words(batch, product_index), row, cells.attribute_index)
        is_low = scores < self.min_scores[cells.attribute_index]
        return np.where(is_new_category[cells.product_index], is_low.any(1), is_low.all(1))

    def compute_scores(
        self, word_hashes: HashArray, row_index: IntArray, attribute_index: IntArray, own_count: int = 0
    ) -> FloatArray:
        """Return the coverage and overlap of the rows `row_index`. `own_count` is 1 for products that were counted."""
        scores = np.empty((len(row_index), 2))
        score_familiarity(
            self._words.table,
            self.word_counts.astype(np.float32, copy=False),
            word_hashes,
            row_index,
            attribute_index,
            self.product_counts,
            1 + np.sqrt(self.product_counts) / _SMOOTHING_DIVISOR,
            1 / (1 + np.arange(word_hashes.shape[1]) / _HALF_WEIGHT_POSITION),
            _TITLE_TOKEN_COUNT,
            own_count,
            scores,
        )
        return scores


def hash_opening_words(batch: ProductBatch, product_index: IntArray) -> HashArray:
    """Return a hash for each of the first tokens of each product's first two texts; 0 unless it is a content word."""
    tokens, token_counts = batch.tokens, [_TITLE_TOKEN_COUNT, _SECOND_TEXT_TOKEN_COUNT]
    text_index = np.searchsorted(batch.text_product_index, product_index)[:, None] + np.arange(2)
    has_text = np.append(batch.text_product_index, [-1, -1])[text_index] == product_index[:, None]
    start, end = (np.pad(edge, (0, 2))[text_index] * has_text for edge in (tokens.text_start, tokens.text_end))
    token_index = np.repeat(start, token_counts, axis=1) + np.concatenate([np.arange(count) for count in token_counts])
    is_word = token_index < np.repeat(end, token_counts, axis=1)
    is_word[is_word] = detect_content_words(tokens, batch.locale.language, token_index[is_word])
    hashes = np.zeros(token_index.shape, np.uint64)
    hashes[is_word] = hash_word_prefixes(tokens, token_index[is_word])
    return hashes


def fit_distribution(
    batches: Iterable[ProductBatch], filled_cells: CellRows, product_count: int, attribute_count: int
) -> ProductDistribution:
    """The product indices of `filled_cells` are the `row_index` of `batches`."""
    product_words = np.zeros((product_count, _TITLE_TOKEN_COUNT + _SECOND_TEXT_TOKEN_COUNT), np.uint64)
    for batch in batches:
        product_words[batch.row_index] = hash_opening_words(batch, np.arange(len(batch)))
    distinct_words = np.sort(product_words, axis=1)
    distinct_words[:, 1:] *= distinct_words[:, 1:] != distinct_words[:, :-1]

    products_by_attribute = pd.Series(filled_cells.product_index).groupby(filled_cells.attribute_index).unique()
    product_counts, min_scores = np.zeros(attribute_count, np.float32), np.zeros((attribute_count, 2), np.float32)
    hash_parts, count_parts = [np.zeros(0, np.uint64)], []
    for attribute_index, product_index in products_by_attribute.items():
        if len(product_index) < _MIN_PRODUCT_COUNT:
            continue
        words = distinct_words[product_index]
        hashes, counts = np.unique(combine_hashes(words[words != 0], attribute_index), return_counts=True)
        product_counts[attribute_index] = len(product_index)
        single_attribute = ProductDistribution(
            word_hashes=hashes, word_counts=np.pad(counts, (0, 1)), product_counts=product_counts, min_scores=min_scores
        )
        scores = single_attribute.compute_scores(
            product_words, product_index, np.full(len(product_index), attribute_index), own_count=1
        )
        low, median = np.quantile(scores, [_LOW_QUANTILE, 0.5], axis=0)
        min_scores[attribute_index] = [
            min(_LOW_QUANTILE_FACTOR * low[0], _COVERAGE_FACTOR * median[0] ** 2),
            max(_OVERLAP_FACTOR * median[1], _MIN_OVERLAP),
        ]
        hash_parts.append(hashes)
        count_parts.append(counts)
    return ProductDistribution(
        word_hashes=np.concatenate(hash_parts),
        word_counts=np.concatenate([*count_parts, [0]]).astype(np.float32),
        product_counts=product_counts,
        min_scores=min_scores,
    )
