"""Tokenization of many texts into one set of arrays, with no Python call for each character or token.

A token is identified by a 64-bit hash of its characters, after folding case, accents and typographic variants.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.text import kernels
from latexspark.text.characters import CANONICAL_SIGNS, get_character_tables
from latexspark.text.markup import BOUNDARY, PlainText, strip_markup

MAX_TEXT_LENGTH = 1_000_000
"""Code points in one text field, summed over the items of an array."""

BOUNDARY_TOKEN_COUNT = 4
"""Boundary tokens between texts, so that an offset of up to this many tokens never reaches another text."""

STEM_LENGTH = 6


class TokenKind(IntEnum):
    SPACE = kernels.SPACE
    WORD = kernels.WORD
    NUMERAL = kernels.NUMERAL
    # Each character of the kinds below is a token by itself.
    SIGN = kernels.SIGN
    FRACTION = kernels.FRACTION
    IDEOGRAPH = kernels.IDEOGRAPH
    LINE_BREAK = kernels.LINE_BREAK
    BOUNDARY = kernels.BOUNDARY


@dataclass(frozen=True, kw_only=True)
class Tokens:
    """The tokens of a sequence of texts, in order. Character offsets refer to `plain_text.text`."""

    # Shape (token_count,)
    start: IntArray
    end: IntArray
    kind: IntArray
    is_adjacent: BoolArray  # no whitespace separates the token from the previous one
    token_hash: HashArray
    stem_hash: HashArray  # of the first `STEM_LENGTH` characters, which most inflections share
    # Shape (text_count,)
    text_start: IntArray  # index of the first token
    text_end: IntArray
    raw_text_start: IntArray  # offset in the joined raw texts

    code_points: IntArray  # of the plain text, limited to `kernels.MAX_CODE_POINT`
    plain_text: PlainText

    def __len__(self) -> int:
        return len(self.start)

    def hash_substrings(self, start: IntArray, end: IntArray) -> HashArray:
        """Return the hash that the characters from `start` to `end` would have as a token."""
        hashes = np.empty(start.shape, np.uint64)
        kernels.hash_ranges(self.code_points, get_character_tables().folded, start.ravel(), end.ravel(), hashes.ravel())
        return hashes

    def hash_stems(self, token_index: IntArray) -> HashArray:
        return self.stem_hash.take(token_index)

    def hash_ngrams(self, first_token: IntArray, token_count: int) -> HashArray:
        """Return the hash of the `token_count` tokens that start at each of `first_token`."""
        hashes = self.token_hash[first_token]
        for offset in range(1, token_count):
            hashes = combine_hashes(hashes, self.token_hash[np.minimum(first_token + offset, len(self) - 1)])
        return hashes

    def fold_characters(self, offset: IntArray) -> IntArray:
        """Return the code point at each `offset`, without case, accents and typographic variants."""
        return get_character_tables().folded.take(self.code_points.take(offset))

    def is_uppercase(self, offset: IntArray) -> BoolArray:
        return get_character_tables().is_uppercase.take(self.code_points.take(offset))

    def compute_shapes(self, token_index: IntArray) -> HashArray:
        """Return a small positive integer for what the hash omits: kind, capitalization and spacing."""
        start, end = self.start[token_index], self.end[token_index]
        flags = self.is_uppercase(start) + 2 * self.is_uppercase(end - 1) + 4 * self.is_adjacent[token_index]
        return (flags + 8 * self.kind[token_index]).astype(np.uint64)

    def find_text_indices(self, token_index: IntArray) -> IntArray:
        return np.searchsorted(self.text_start, token_index, side="right") - 1

    def get_surface_forms(self, start: IntArray, end: IntArray) -> list[str]:
        text = self.plain_text.text
        return [text[left:right] for left, right in zip(start.tolist(), end.tolist(), strict=True)]

    def map_to_raw_spans(self, text_index: IntArray, start: IntArray, end: IntArray) -> tuple[IntArray, IntArray]:
        """Convert plain text offsets to offsets in the original texts, which include markup."""
        origin = self.raw_text_start[text_index]
        return self.plain_text.map_starts_to_raw(start) - origin, self.plain_text.map_ends_to_raw(end) - origin


def tokenize_texts(texts: Sequence[str]) -> Tokens:
    """Strip the markup of `texts` and split them into tokens."""
    separator = BOUNDARY * BOUNDARY_TOKEN_COUNT
    plain_text = strip_markup(separator.join(["", *(text.replace(BOUNDARY, " ") for text in texts), ""]))

    tables, character_count = get_character_tables(), len(plain_text.code_points)
    code_points, kinds = np.empty(character_count, np.uint16), np.empty(character_count, np.uint8)
    kernels.classify_characters(plain_text.code_points, tables.kinds, code_points, kinds)
    kernels.join_numerals(code_points, tables.folded, tables.classes, kinds)

    columns = [
        np.empty(character_count, dtype) for dtype in (np.int64, np.int64, np.uint8, np.bool_, np.uint64, np.uint64)
    ]
    token_count = kernels.scan_tokens(code_points, tables.folded, kinds, STEM_LENGTH, *columns)
    start, end, kind, is_adjacent, token_hash, stem_hash = (column[:token_count] for column in columns)
    boundaries = np.flatnonzero(kind == kernels.BOUNDARY)
    return Tokens(
        start=start,
        end=end,
        kind=kind,
        is_adjacent=is_adjacent,
        token_hash=token_hash,
        stem_hash=stem_hash,
        text_start=boundaries[BOUNDARY_TOKEN_COUNT - 1 : -1 : BOUNDARY_TOKEN_COUNT] + 1,
        text_end=boundaries[BOUNDARY_TOKEN_COUNT::BOUNDARY_TOKEN_COUNT].copy(),
        raw_text_start=np.cumsum([len(separator), *(len(text) + len(separator) for text in texts)]),
        code_points=code_points,
        plain_text=plain_text,
    )


def hash_phrases(phrases: Sequence[str]) -> HashArray:
    """Return the hash that `Tokens.hash_ngrams` gives each of `phrases` in a text, or 0 if it has no tokens."""
    tokens = tokenize_texts(phrases)
    token_counts = tokens.text_end - tokens.text_start
    hashes = np.zeros(len(phrases), np.uint64)
    for token_count in np.unique(token_counts[token_counts > 0]):
        rows = token_counts == token_count
        hashes[rows] = tokens.hash_ngrams(tokens.text_start[rows], token_count)
    return hashes


def normalize_signs(text: str) -> str:
    """Replace the typographic variants of quotation marks, dashes and similar signs with one canonical form."""
    return text.translate(CANONICAL_SIGNS)
