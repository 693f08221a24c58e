"""The hashed features of each token, which do not depend on the attribute.

The values of `_Column` and the order of `_TEMPLATES` are part of the stored feature hashes.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.text import kernels
from latexspark.attributes.text.vocabulary import FORWARD_BITS, FREQUENCY_BITS, Vocabulary, hash_token_pairs
from latexspark.catalog.batch import ProductBatch
from latexspark.text.tokens import TokenKind, hash_phrases


class _Column(IntEnum):
    """The properties of a token."""

    WORD = 0
    PREFIX = 1
    SUFFIX = 2
    SHAPE = 3
    LENGTH = 4
    USAGE = 5  # the word's code in the vocabulary
    LINK = 6  # how firmly the next token follows this one in the catalog
    FORWARD_LINK = 7  # the same, seen only from this word
    IS_SEPARATOR = 8
    CATEGORY = 9
    POSITION = 10  # the field, and the distance from its start
    END_POSITION = 11
    CLAUSE = 12  # the field, and the number of separators before the token


_C = _Column
# A template lists the (column, token offset) pairs that one feature combines.
_WORD_TEMPLATES = [
    [(_C.WORD, 0)],
    [(_C.PREFIX, 0)],
    [(_C.SUFFIX, 0)],
    [(_C.WORD, -1), (_C.WORD, 0)],
    [(_C.WORD, 0), (_C.WORD, 1)],
    [(_C.WORD, 0), (_C.CATEGORY, 0)],
    [(_C.WORD, 0), (_C.SHAPE, 0)],
]
_TEMPLATES = [
    *_WORD_TEMPLATES,
    *([(_C.WORD, offset)] for offset in (-2, -1, 1, 2)),
    [(_C.WORD, -2), (_C.WORD, -1)],
    [(_C.WORD, 1), (_C.WORD, 2)],
    [(_C.SHAPE, 0), (_C.LENGTH, 0)],
    [(_C.SHAPE, -1), (_C.SHAPE, 0), (_C.SHAPE, 1)],
    [(_C.POSITION, 0), (_C.USAGE, 0)],
    [(_C.END_POSITION, 0)],
    [(_C.CATEGORY, 0), (_C.CLAUSE, 0), (_C.IS_SEPARATOR, -1), (_C.IS_SEPARATOR, 1)],
    [(_C.USAGE, -1), (_C.USAGE, 0)],
    [(_C.USAGE, 0), (_C.USAGE, 1)],
    [(_C.LINK, 0), (_C.IS_SEPARATOR, 1)],
    [(_C.LINK, -1), (_C.IS_SEPARATOR, -1)],
    [(_C.FORWARD_LINK, 0), (_C.POSITION, 0)],
    [(_C.FORWARD_LINK, -1), (_C.FORWARD_LINK, 0)],
]
_TEMPLATE_TERMS = np.array([(slot, *term) for slot, template in enumerate(_TEMPLATES) for term in template], np.int64)

WORD_SLOT_COUNT = len(_WORD_TEMPLATES)  # the leading slots, which identify the token's own word

_PREFIX_LENGTH, _SUFFIX_LENGTH, _MAX_LENGTH = 4, 3, 12  # characters
_MAX_CLAUSE_RANK = 4
_CLAUSE_SEPARATORS = ",;:|()[]-.•"
_UNKNOWN_PAIR = 128  # above every code of a pair
_MAX_LINK_FREQUENCY = 3
_DISTANCE_BINS = np.frexp(np.arange(1.0, 1025) ** 2)[1].astype(np.uint32)  # two for each doubling


@dataclass(frozen=True, kw_only=True)
class TokenFeatures:
    """One row for each token of a batch."""

    hashes: IntArray  # shape (token_count, slot_count); 32 bits each
    is_barrier: BoolArray  # no value contains the token
    is_separator: BoolArray  # a barrier, or punctuation that ends a clause
    shape: IntArray
    usage_code: IntArray
    position_hash: IntArray


def compute_token_features(batch: ProductBatch, vocabulary: Vocabulary) -> TokenFeatures:
    tokens = batch.tokens
    word, start, end, is_barrier = tokens.token_hash, tokens.start, tokens.end, tokens.kind >= TokenKind.LINE_BREAK
    is_inside_word = tokens.is_adjacent & np.roll(tokens.is_adjacent, -1)
    is_separator = is_barrier | ((_get_clause_separators().find_indices(word) >= 0) & ~is_inside_word)

    columns = np.empty((len(_Column), len(tokens)), np.uint32)  # a hash keeps its lower half
    columns[_C.WORD], columns[_C.IS_SEPARATOR] = word, is_separator
    columns[_C.PREFIX] = tokens.hash_substrings(start, np.minimum(start + _PREFIX_LENGTH, end))
    columns[_C.SUFFIX] = tokens.hash_substrings(np.maximum(end - _SUFFIX_LENGTH, start), end)
    columns[_C.SHAPE] = tokens.compute_shapes(np.arange(len(tokens)))
    columns[_C.LENGTH] = np.minimum(end - start, _MAX_LENGTH)
    _fill_usage_columns(columns, word, vocabulary)
    _fill_position_columns(columns, batch)

    hashes = np.zeros((len(tokens), len(_TEMPLATES)), np.uint32)
    kernels.hash_templates(columns, _TEMPLATE_TERMS, np.empty((len(_TEMPLATES), kernels.BLOCK_SIZE), np.uint32), hashes)
    return TokenFeatures(
        hashes=hashes,
        is_barrier=is_barrier,
        is_separator=is_separator,
        shape=columns[_C.SHAPE],
        usage_code=columns[_C.USAGE],
        position_hash=columns[_C.POSITION],
    )


def _fill_usage_columns(columns: IntArray, word: IntArray, vocabulary: Vocabulary) -> None:
    columns[_C.USAGE] = usage = vocabulary.words.get_codes(word)
    pair_code, frequency = vocabulary.pairs.get_codes(hash_token_pairs(word)), usage & FREQUENCY_BITS
    # That a pair is unknown shows more if its words are frequent.
    frequency = np.minimum(frequency, _MAX_LINK_FREQUENCY)
    columns[_C.LINK] = np.where(pair_code > 0, pair_code, _UNKNOWN_PAIR + frequency * 4 + np.roll(frequency, -1))
    columns[_C.FORWARD_LINK] = np.where(pair_code > 0, pair_code & FORWARD_BITS, _UNKNOWN_PAIR + frequency)


def _fill_position_columns(columns: IntArray, batch: ProductBatch) -> None:
    """A text's values extend over the boundary tokens that follow it."""
    tokens = batch.tokens
    token_counts = np.diff(tokens.text_start, prepend=0, append=len(tokens))

    def repeat_for_tokens(text_values: np.ndarray) -> IntArray:
        return np.repeat(np.pad(text_values, (1, 0)).astype(np.uint32), token_counts)

    token_index, separator_count = (
        np.arange(len(tokens), dtype=np.uint32),
        columns[_C.IS_SEPARATOR].cumsum(dtype=np.uint32),
    )
    field = repeat_for_tokens(combine_hashes(batch.field_hash, 0))
    clause_rank = separator_count - repeat_for_tokens(separator_count[tokens.text_start - 1])
    columns[_C.CATEGORY] = repeat_for_tokens(batch.category_hash[batch.text_product_index])
    columns[_C.POSITION] = field + _DISTANCE_BINS.take(token_index - repeat_for_tokens(tokens.text_start), mode="clip")
    columns[_C.END_POSITION] = field + _DISTANCE_BINS.take(
        repeat_for_tokens(tokens.text_end) - token_index, mode="clip"
    )
    columns[_C.CLAUSE] = field + np.minimum(clause_rank, _MAX_CLAUSE_RANK)


@cache
def _get_clause_separators() -> HashIndex:
    return HashIndex(hash_phrases(list(_CLAUSE_SEPARATORS)))
