"""A batch of products in one language and of bounded size, with its tokens and numbers parsed on first use."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale

from latexspark.arrays.arrow import convert_to_numpy, flatten_lists
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.errors import InputError
from latexspark.text.locales import find_locale
from latexspark.text.mentions import Mentions, ParserContext
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.terms import Terms, build_terms
from latexspark.text.tokens import MAX_TEXT_LENGTH, TokenKind, Tokens, hash_phrases, tokenize_texts

MAX_MENTIONS_PER_PRODUCT = 10_000  # each may be tried for every attribute

_MAX_BATCH_BYTES = 1 << 20  # half of this is a tenth slower, and saves a worker 100 MB
_PRODUCT_OVERHEAD_BYTES = 100
_UNKNOWN_LOCALE = Locale("root")


def hash_strings(strings: pa.Array) -> HashArray:
    """Return the phrase hash of each of `strings`, which has few distinct values; 0 for null."""
    encoded = pc.dictionary_encode(strings.fill_null(""))
    return _hash_distinct_strings(tuple(encoded.dictionary.to_pylist()))[encoded.indices.to_numpy()]


@lru_cache(maxsize=8)  # consecutive batches have the same field names
def _hash_distinct_strings(strings: tuple[str, ...]) -> HashArray:
    return hash_phrases(strings)


class ProductBatch:
    """The rows `row_index` of `source`, which has the columns of `PRODUCT` or of `ANNOTATIONS`."""

    def __init__(self, source: pa.RecordBatch, row_index: IntArray, language: str) -> None:
        self.row_index = row_index
        self.products = source.take(row_index)
        self.locale = find_locale(language) or _UNKNOWN_LOCALE
        self.text_product_index, self.texts = flatten_lists(self.products["texts"])
        _check_text_lengths(self.texts)
        self.raw_texts: list[str] = convert_to_numpy(self.texts.field("text")).tolist()

    def __len__(self) -> int:
        return len(self.row_index)

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize_texts(self.raw_texts)

    @cached_property
    def terms(self) -> Terms:
        return build_terms(self.tokens, self.locale.language)

    @property
    def mentions(self) -> Mentions:
        return self._parse_result[0]

    @property
    def parser_context(self) -> ParserContext:
        return self._parse_result[1]

    @cached_property
    def _parse_result(self) -> tuple[Mentions, ParserContext]:
        mentions, context = parse_mentions(self.tokens, self.locale)
        if len(mentions) > MAX_MENTIONS_PER_PRODUCT:
            products = group_rows(self.text_product_index[self.tokens.find_text_indices(mentions.first_token)])
            rank = np.arange(len(mentions)) - products.start_index[products.group_index]
            if rank.max() >= MAX_MENTIONS_PER_PRODUCT:
                mentions = mentions[rank < MAX_MENTIONS_PER_PRODUCT]
        return mentions, context

    @cached_property
    def field_hash(self) -> HashArray:
        """Shape (text_count,)."""
        return hash_strings(self.texts.field("field"))

    @cached_property
    def is_shared(self) -> BoolArray:
        """Shape (text_count,): a variant of the same product has the same text."""
        return convert_to_numpy(self.texts.field("shared"))

    @cached_property
    def category_hash(self) -> HashArray:
        """Shape (product_count,)."""
        return hash_strings(self.products["category"])

    @cached_property
    def is_trusted(self) -> BoolArray:
        """Shape (product_count,): `label_where` lets the product's cells train."""
        return convert_to_numpy(self.products["trusted"])

    def hash_title_stems(self, product_index: IntArray, token_count: int) -> HashArray:
        """Return the stem hashes of the first `token_count` tokens of each product's first text; 0 for a non-word."""
        tokens = self.tokens
        if not self.raw_texts:
            return np.zeros((len(product_index), token_count), np.uint64)
        text_index = np.minimum(np.searchsorted(self.text_product_index, product_index), len(self.raw_texts) - 1)
        has_text = self.text_product_index[text_index] == product_index
        token_index = tokens.text_start[text_index, None] + np.arange(token_count)
        token_index = np.where(has_text[:, None] & (token_index < tokens.text_end[text_index, None]), token_index, 0)
        is_word = np.isin(tokens.kind[token_index], [TokenKind.WORD, TokenKind.IDEOGRAPH])
        return np.where(is_word, tokens.hash_stems(token_index), np.uint64(0))


def _check_text_lengths(texts: pa.StructArray) -> None:
    for text in texts.filter(pc.greater(pc.binary_length(texts.field("text")), MAX_TEXT_LENGTH)).to_pylist():
        if len(text["text"]) > MAX_TEXT_LENGTH:
            raise InputError(
                f"A {text['field']} has {len(text['text']):,} characters; the limit is {MAX_TEXT_LENGTH:,}."
            )


def split_product_batches(source: pa.RecordBatch, memory_factor: FloatArray | float = 1) -> Iterator[ProductBatch]:
    """Split `source` by language and size. A product's size is its text's, times its `memory_factor`."""
    product_index, texts = flatten_lists(source["texts"])
    text_bytes = np.bincount(product_index, pc.binary_length(texts.field("text")).to_numpy(), len(source))
    size = (text_bytes + _PRODUCT_OVERHEAD_BYTES) * memory_factor
    languages = pc.dictionary_encode(source["language"])
    for language_index, language in enumerate(languages.dictionary.to_pylist()):
        row_index = np.flatnonzero(languages.indices.to_numpy() == language_index)
        boundaries = group_rows(np.cumsum(size[row_index]) // _MAX_BATCH_BYTES).start_index[1:]
        for batch_row_index in np.split(row_index, boundaries):
            yield ProductBatch(source, batch_row_index, language)
