"""How the catalog's texts use each word and each pair of adjacent words, whether or not their cells are filled.

A brand is capitalized and often begins a text; its words follow each other, and many different words follow it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import HashArray, IntArray
from latexspark.catalog.batch import ProductBatch
from latexspark.text.tokens import TokenKind

# The bits of a word's code
FREQUENCY_BITS, USUALLY_LOWERCASE, _USUALLY_FIRST = 7, 8, 16
# The bits of a pair's code: its cohesion seen from its first word, that from its second, and whether it is frequent
FORWARD_BITS = 7 | 64

_FREQUENCY_BINS = [2, 3, 8, 23, 64, 180, 512]  # products
_COHESION_BINS = [0, 0.1, 0.3, 0.6, 0.9]  # the fraction of a word's products that have the pair
_MIN_FREQUENT_PAIR_COUNT = 4
_MAX_PAIR_COUNT = 100_000


@dataclass(frozen=True, kw_only=True)
class CodeTable:
    hashes: HashArray
    codes: IntArray  # shape (len(hashes) + 1,); the last entry is 0, for what is in at most one product

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.hashes)

    def get_codes(self, query_hashes: HashArray) -> IntArray:
        return self.codes.take(self._index.find_indices(query_hashes))


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    words: CodeTable
    pairs: CodeTable


def hash_token_pairs(token_hash: HashArray) -> HashArray:
    """Return a hash of each token and the next."""
    return combine_hashes(token_hash, np.roll(token_hash, -1))


def build_vocabulary(batches: Iterable[ProductBatch]) -> Vocabulary:
    word_parts, pair_parts = zip(*map(_count_products, batches), strict=True)
    words, pairs = pd.concat(word_parts).groupby("word").sum(), pd.concat(pair_parts).groupby(["word", "next"]).sum()
    words, pairs = words[words["count"] > 1], pairs[pairs["count"] > 1].nlargest(_MAX_PAIR_COUNT, "count")

    count = words["count"]
    word_codes = np.digitize(count, _FREQUENCY_BINS) + USUALLY_LOWERCASE * (words["lowercase"] > count / 4)
    word_codes += _USUALLY_FIRST * (words["first"] > count / 2)
    left, right = (pairs.index.get_level_values(level).to_numpy() for level in (0, 1))
    pair_count = pairs["count"].to_numpy()
    forward, backward = (np.digitize(pair_count / count.reindex(side), _COHESION_BINS) for side in (left, right))
    pair_codes = forward + 8 * backward + 64 * (pair_count >= _MIN_FREQUENT_PAIR_COUNT)
    return Vocabulary(
        words=CodeTable(hashes=words.index.to_numpy(np.uint64), codes=np.pad(word_codes, (0, 1)).astype(np.uint8)),
        pairs=CodeTable(hashes=combine_hashes(left, right), codes=np.pad(pair_codes, (0, 1)).astype(np.uint8)),
    )


def _count_products(batch: ProductBatch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the number of products of `batch` that have each word, and each pair."""
    tokens = batch.tokens
    occurrences = pd.DataFrame(
        {
            "word": tokens.token_hash,
            "next": np.roll(tokens.token_hash, -1),
            "product": np.append(batch.text_product_index, -1)[tokens.find_text_indices(np.arange(len(tokens)))],
            "lowercase": (tokens.kind == TokenKind.WORD) & ~tokens.is_uppercase(tokens.start),
            "first": np.roll(tokens.kind, 1) == TokenKind.BOUNDARY,
            "count": 1,
        }
    )
    words = occurrences.drop_duplicates(["word", "product"]).groupby("word")[["lowercase", "first", "count"]].sum()
    pairs = occurrences.drop_duplicates(["word", "next", "product"]).groupby(["word", "next"])[["count"]].sum()
    return words, pairs
