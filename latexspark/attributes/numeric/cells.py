"""Parses numeric cells, which are as irregular as the text, into numbers in the configured units."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale

from latexspark.arrays.hashing import pack_index_pairs, unpack_index_pairs
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.numeric.conversion import ConverterCache, UnitSource, round_significant_digits
from latexspark.attributes.values import RawCells, Values, create_null_array
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext, get_next
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.tokens import TokenKind, tokenize_texts
from latexspark.text.unit_table import SIGNED_FAMILIES

_MAX_CELL_LENGTH = 500
_MAX_DECIMAL_COUNT = 6
_MAX_TOKEN_GAP = 3  # between a value and a bound word or a second value that belongs to it
_MAX_EQUIVALENT_DIFFERENCE = 0.03  # relative, between two statements of one value in different units
_BOUND_SIGNS = list(map(ord, "<>≤≥"))
_UNIT_SEPARATOR = "\x1f"
_JSON_STRING_ARRAY = re.compile(r'\[ ?"(.*)" ?\]')
_UNIT_CODE_SEPARATOR = re.compile(r"(?<=[A-Z])_(?=[A-Z])")  # as in Akeneo's SQUARE_METER
_ITEM_SEPARATOR = "COMMA|BAR|SLASH|OR|LINE_BREAK"
_MULTIPLE_VALUE_FLAGS = (
    MentionFlag.RANGE
    | MentionFlag.DASH_SEPARATED
    | MentionFlag.ALTERNATIVE
    | MentionFlag.DIMENSION
    | MentionFlag.MULTIPLIED
    | MentionFlag.SLASH_SEPARATED
)


class _Amounts(NamedTuple):
    """All are NaN for a string that states no single value."""

    amount: FloatArray
    resolution: FloatArray
    factor: FloatArray  # to the attribute's unit
    offset: FloatArray


def parse_numeric_cells(cells: RawCells, converters: ConverterCache, locale: Locale) -> Values:
    is_typed, attribute_index = ~np.isnan(cells.number), cells.attribute_index
    # A number from a numeric column has no locale, so only its unit is parsed, after a placeholder 1.
    content = pa.array(np.where(is_typed, "1", cells.text), pa.string()).fill_null("")
    unit = pa.array(cells.unit, pa.string()).fill_null("")
    strings = pc.dictionary_encode(pc.binary_join_element_wise(content, unit, _UNIT_SEPARATOR))
    pairs, inverse_index = np.unique(pack_index_pairs(strings.indices.to_numpy(), attribute_index), return_inverse=True)
    string_index, pair_attribute_index = unpack_index_pairs(pairs)
    amounts = _parse_amounts(
        strings.dictionary.take(string_index).to_pylist(), pair_attribute_index, converters, locale
    )
    amount, resolution, factor, offset = (column[inverse_index] for column in amounts)

    is_typed &= np.isfinite(amount)
    amount = np.where(is_typed, cells.number, amount)
    resolution = np.where(is_typed, _compute_resolutions(cells.number), resolution)
    is_signed = np.array([bool(each.unit and each.unit.family in SIGNED_FAMILIES) for each in converters.attributes])
    # A weight or a speed of zero is a placeholder for an empty cell.
    is_valid = np.isfinite(amount) & ((amount > 0) | is_signed[attribute_index])
    is_valid &= ~converters[locale].is_count[attribute_index] | (amount == np.round(amount))
    return Values(
        product_index=cells.product_index,
        attribute_index=attribute_index,
        number=round_significant_digits(np.where(is_valid, amount, np.nan) * factor + offset),
        resolution=resolution * factor,
        text=create_null_array(len(cells)),
        is_valid=is_valid,
    )


def _compute_resolutions(numbers: FloatArray) -> FloatArray:
    resolution = np.zeros(len(numbers))
    for decimal_count in range(_MAX_DECIMAL_COUNT, -1, -1):
        resolution[np.round(numbers, decimal_count) == numbers] = 10.0**-decimal_count
    return resolution


def _normalize_cell(string: str, locale: Locale) -> str:
    """Return a cell's content and unit without the conventions of exports, or nothing if it cannot be a quantity."""
    content, _, unit = string.rpartition(_UNIT_SEPARATOR)
    content = content.removeprefix("'")  # which spreadsheets add to keep a cell from being a formula
    if len(string) > _MAX_CELL_LENGTH or _compile_date_pattern(locale).fullmatch(content):
        return ""
    if array := _JSON_STRING_ARRAY.fullmatch(content):  # its quotation marks are not inches
        content = re.sub(r'", ?"', " | ", array[1])
    return _UNIT_CODE_SEPARATOR.sub(" ", f"{content} {unit}")


@cache
def _compile_date_pattern(locale: Locale) -> re.Pattern[str]:
    """Return a pattern for the dates into which spreadsheets convert cells such as `3/4`, `1.50` and `4-3`."""
    names = {
        re.escape(form)
        for each in (locale, Locale("en"))
        for width in ("abbreviated", "wide")
        for name in each.months["format"][width].values()
        for form in (name.rstrip("."), name[:3])
        if form.isalpha()
    }
    month = rf"(?:{'|'.join(sorted(names))})\.?"
    day_first = rf"\d\d?(?:[-./] ?| (?!set\b)){month}(?:[-./ ]+\d{{2,4}})?"  # "4 set" is a count
    numeric = r"\d{1,4}([-./])\d\d?\1\d{1,4}(?:[ T][\d:.]+Z?)?"
    return re.compile(rf"{day_first}|{month}[-./ ]+\d{{1,4}}(?:, \d{{4}})?|{numeric}", re.IGNORECASE)


def _parse_amounts(
    strings: Sequence[str], attribute_index: IntArray, converters: ConverterCache, locale: Locale
) -> _Amounts:
    columns = np.full((len(_Amounts._fields), len(strings)), np.nan)
    if not strings:
        return _Amounts(*columns)
    tokens = tokenize_texts([_normalize_cell(string, locale) for string in strings])
    mentions, context = parse_mentions(tokens, locale)
    converter, string_index = converters[locale], tokens.find_text_indices(mentions.first_token)
    attribute_mask = attribute_index[string_index, None] == np.arange(len(converters.attributes))
    conversions = converter.convert_mentions(mentions, context, attribute_mask)

    # The implicit unit of the text does not apply to cells, and the word after a number may be an unknown unit.
    is_explicit = (conversions.unit_source != UnitSource.IMPLICIT) | converter.is_count[conversions.attribute_index]
    is_explicit &= np.isnan(conversions.secondary_factor)
    factor, offset = np.full(len(mentions), np.nan), np.zeros(len(mentions))
    factor[conversions.mention_index[is_explicit]] = conversions.factor[is_explicit]
    offset[conversions.mention_index[is_explicit]] = conversions.offset[is_explicit]

    has_minus = context.has_role(mentions.first_token - 1, TokenRole.DASH) & tokens.is_adjacent[mentions.first_token]
    token_counts = _count_between(tokens.kind != TokenKind.LINE_BREAK, tokens.text_start, tokens.text_end)
    is_whole_cell = token_counts[string_index] == mentions.last_token - mentions.first_token + 1 + has_minus
    factor[is_whole_cell & (mentions.spelling_index < 0)] = 1
    amount = np.where(is_whole_cell & has_minus, -np.abs(mentions.value), mentions.value)

    rows = _select_single_values(mentions, context, string_index, amount * factor)
    columns[:, string_index[rows]] = amount[rows], mentions.resolution[rows], factor[rows], offset[rows]
    return _Amounts(*columns)


def _select_single_values(
    mentions: Mentions, context: ParserContext, string_index: IntArray, number: FloatArray
) -> IntArray:
    """Return the index of the first convertible mention of each string, unless it is a bound or one of several."""
    tokens, rows = context.tokens, np.flatnonzero(np.isfinite(number))
    strings = group_rows(string_index[rows])
    first_rows = rows[strings.start_index]
    own_first = first_rows[strings.group_index]

    # A later value is a remark ("2.1 GHz, with turbo 3.3 GHz") unless it follows immediately or starts a list item.
    difference = np.abs(number[rows] / np.where(number == 0, 1, number)[own_first] - 1)
    is_near = mentions.first_token[rows] <= mentions.last_token[own_first] + _MAX_TOKEN_GAP
    starts_item = context.match_tokens(mentions, f"{_ITEM_SEPARATOR} #")
    is_rival = (difference > _MAX_EQUIVALENT_DIFFERENCE) & (is_near | starts_item[rows]) & (rows != own_first)
    has_rival = strings.sum_values(is_rival) > 0

    # A number without a unit is a rival if it is a list item ("1|2|5 kg") or may start a range ("2 until 4 kg").
    is_bare = (mentions.spelling_index < 0) & np.isnan(number)
    starts_cell = context.match_tokens(mentions, "BOUNDARY OPENING_BRACKET? #")
    is_item = (starts_cell | starts_item) & context.match_tokens(
        mentions, f"# CLOSING_BRACKET? {_ITEM_SEPARATOR}|BOUNDARY"
    )
    starts_range = starts_cell & (get_next(mentions.first_token) - mentions.last_token <= _MAX_TOKEN_GAP)
    has_rival |= np.isin(string_index[first_rows], string_index[is_bare & (is_item | starts_range)])

    # "up to 8 GB", "< 2 kg" and "35 MP and above" are bounds.
    is_bound_token = context.has_role(np.arange(len(tokens)), TokenRole.LIMIT)
    is_bound_token |= np.isin(tokens.fold_characters(tokens.start), _BOUND_SIGNS)
    search_end = np.minimum(mentions.last_token + _MAX_TOKEN_GAP, tokens.text_end[string_index])
    is_bound = _count_between(is_bound_token, tokens.text_start[string_index], search_end) > 0

    return first_rows[~(mentions.has_flag(_MULTIPLE_VALUE_FLAGS) | is_bound)[first_rows] & ~has_rival]


def _count_between(mask: BoolArray, start: IntArray, end: IntArray) -> IntArray:
    cumulative_count = np.concatenate([[0], np.cumsum(mask)])
    return cumulative_count[end] - cumulative_count[start]
