"""The numbers in a batch of texts, with their units and syntactic context."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np
from babel import Locale

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.text import kernels
from latexspark.text.function_words import FunctionWordLexicon, TokenRole
from latexspark.text.markup import BOUNDARY
from latexspark.text.token_patterns import compile_pattern
from latexspark.text.tokens import Tokens
from latexspark.text.units import NO_UNIT, UnitLexicon

_CONTEXT_LENGTH = 32  # characters on each side of a mention


class MentionFlag(IntFlag):
    """How a number is written. The values are hashed into model features and must not change."""

    AMBIGUOUS_UNIT = auto()  # "3 in stock", "5800H"
    SHARED_UNIT = auto()  # the 40 in "40 x 30 cm"
    IN_IDENTIFIER = auto()  # adjacent to preceding letters: "i7", "DDR4"
    FRACTION = auto()
    NUMBER_WORD = auto()
    DIMENSION = auto()
    PACK_SIZE = auto()  # the 6 in "6 x 330 ml" or "pack of 6"
    MULTIPLIED = auto()  # the 330 ml
    SLASH_SEPARATED = auto()  # "8/256GB"
    DASH_SEPARATED = auto()  # "14 - 16 in": a range, or two items of a title
    RANGE = auto()
    ALTERNATIVE = auto()  # "128, 256 or 512 GB"
    PRICE = auto()
    REFERENCE_AMOUNT = auto()  # the 100 g in "£1.20/100 g", which is not a property of the product


@dataclass(kw_only=True)
class Mentions(ColumnarTable):
    """One row for each number, in text order."""

    first_token: IntArray
    last_token: IntArray  # of the number, or of the unit that follows it
    unit_token: IntArray  # where a unit would start, whether or not there is a known one
    start: IntArray  # offsets in the plain text, including the unit
    end: IntArray
    value: FloatArray
    resolution: FloatArray  # magnitude of the last written digit; 0 for a fraction
    secondary_value: FloatArray  # the less likely value of a numeral such as `1.299`; NaN if unambiguous
    spelling_index: IntArray  # in the `UnitLexicon` of the locale, or NO_UNIT
    flags: IntArray
    dimension_position: IntArray  # 1, 2 or 3 in "40 x 30 x 10 cm"; otherwise 0
    dimension_count: IntArray  # 3 in that example; otherwise 0
    pack_size: IntArray  # the number of items of this amount in a multipack; otherwise 1

    def has_flag(self, flag: MentionFlag) -> BoolArray:
        return self.flags & flag.value != 0

    def set_flag(self, rows: np.ndarray, flag: MentionFlag) -> None:
        self.flags[rows] |= flag.value

    def clear_flag(self, rows: np.ndarray, flag: MentionFlag) -> None:
        self.flags[rows] &= ~flag.value

    @property
    def has_unit(self) -> BoolArray:
        return (self.spelling_index >= 0) & ~self.has_flag(MentionFlag.AMBIGUOUS_UNIT)

    def extend_over_next(self, rows: IntArray) -> IntArray:
        """Extend the mentions at `rows` over the next ones, whose units they take. Return the rows to delete."""
        for column in (self.last_token, self.end, self.spelling_index, self.unit_token):
            column[rows] = column[rows + 1]
        return rows + 1

    def remove_units(self, rows: IntArray, tokens: Tokens) -> None:
        """Shorten the mentions at `rows` to their numbers."""
        self.spelling_index[rows] = NO_UNIT
        self.last_token[rows] = self.unit_token[rows] - 1
        self.end[rows] = tokens.end[self.last_token[rows]]


def get_next(column: np.ndarray) -> np.ndarray:
    """Return the next row's entry for each row. It wraps around; no rule finds the last and first rows adjacent."""
    return np.concatenate([column[1:], column[:1]])


def get_previous(column: np.ndarray) -> np.ndarray:
    return np.concatenate([column[-1:], column[:-1]])


def drop_overlapping_pairs(rows: IntArray) -> IntArray:
    """Return the `rows`, each paired with the next row, that are not the second row of another pair."""
    return rows[rows - 1 != get_previous(rows)]


@dataclass(frozen=True, kw_only=True)
class ParserContext:
    """The tokens and lexicons that the grammar rules read."""

    tokens: Tokens
    roles: IntArray  # shape (token_count,); `TokenRole` bits, and above them the other bits that patterns test
    locale: Locale
    words: FunctionWordLexicon
    units: UnitLexicon

    def has_role(self, token_index: IntArray, role: TokenRole) -> BoolArray:
        return self.roles.take(token_index) & role.value != 0

    def has_family(self, mentions: Mentions, *families: str) -> BoolArray:
        return self.units.compute_mask("family", *families).take(mentions.spelling_index)

    def has_unit_name(self, mentions: Mentions, *unit_names: str) -> BoolArray:
        return self.units.compute_mask("unit_name", *unit_names).take(mentions.spelling_index)

    def has_spelling(self, mentions: Mentions, *surface_forms: str) -> BoolArray:
        return self.units.compute_mask("surface_form", *surface_forms).take(mentions.spelling_index)

    def match_tokens(self, mentions: Mentions, pattern: str) -> BoolArray:
        """Return whether the tokens around each mention match `pattern`, in the syntax of `token_patterns`."""
        is_match = np.empty(len(mentions.value), bool)
        kernels.match_pattern(compile_pattern(pattern), self.roles, mentions.first_token, mentions.last_token, is_match)
        return is_match

    def match_text(self, mentions: Mentions, row_mask: BoolArray, pattern: re.Pattern[str]) -> BoolArray:
        """Return whether `pattern` occurs around each mention in `row_mask`. In the text, `@` replaces the mention.

        This takes a Python call for each row, so `row_mask` must select few.
        """
        is_match, rows = row_mask.copy(), row_mask.nonzero()[0]
        for row, start, end in zip(rows, mentions.start[rows].tolist(), mentions.end[rows].tolist(), strict=True):
            text = self.tokens.plain_text.text
            before = text[max(start - _CONTEXT_LENGTH, 0) : start].rpartition(BOUNDARY)[2].replace("@", " ")
            after = text[end : end + _CONTEXT_LENGTH].partition(BOUNDARY)[0].replace("@", " ")
            is_match[row] = pattern.search(f"{before}@{after}") is not None
        return is_match


class Rule(NamedTuple):
    """A grammar rule. `action` updates the mentions at the rows that match `pattern`, and returns any to delete."""

    pattern: str
    action: Callable[[ParserContext, Mentions, IntArray], IntArray | None]
