"""Converts pandas columns to strings and cells. The constants and `Placeholders` are the Spark reader's rules too."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.catalog.column_paths import LIST_TYPES, is_null
from latexspark.errors import InputError

BLANK_CHARACTERS = " \t\r\n\u00a0\u200b\u200e\u200f\ufeff"
VALUE_SEPARATOR = " | "  # joins the distinct values of one cell


class Placeholders(NamedTuple):
    texts: list[str]  # match in any letter case
    numbers: list[float]


class CellContents(NamedTuple):
    """At most one of the arrays is non-null in a row."""

    text: pa.Array
    number: pa.Array


def parse_placeholders(placeholders: Iterable[str]) -> Placeholders:
    parsed = Placeholders([placeholder.strip() for placeholder in placeholders], [])
    for text in parsed.texts:
        with suppress(ValueError):
            parsed.numbers.append(float(text))
    return parsed


def read_cell_contents(column: pd.Series, placeholders: Placeholders, config_key: str) -> CellContents:
    """Return the contents of `column`, with nulls for blank cells and `placeholders`."""
    text = read_trimmed_strings(column, config_key)
    is_number = _find_numbers(column)
    # Parsing the shortest digits keeps a float32's 15.6 from widening to 15.600000381.
    number = pc.if_else(is_number, text, None).cast(pa.float64())
    lowercase_texts = pc.utf8_lower(pa.array(placeholders.texts, pa.string()))
    is_empty_text = pc.or_(pc.is_in(pc.utf8_lower(text), lowercase_texts), is_number)
    is_empty_number = pc.or_(pc.is_nan(number), pc.is_in(number, pa.array(placeholders.numbers, pa.float64())))
    return CellContents(pc.if_else(is_empty_text, None, text), pc.if_else(is_empty_number, None, number))


def read_trimmed_strings(column: pd.Series, config_key: str) -> pa.Array:
    """Return `read_strings` without `BLANK_CHARACTERS` at either end, and null where nothing remains."""
    strings = pc.utf8_trim(read_strings(column, config_key), BLANK_CHARACTERS)
    return pc.if_else(pc.equal(strings, ""), None, strings)


def read_strings(column: pd.Series, config_key: str) -> pa.Array:
    """Return each value of `column` as a string. The distinct items of a list are joined."""
    if (array := convert_scalars(column)) is not None:
        return array.cast(pa.string())
    return pa.array([format_value(value, config_key) for value in column.tolist()], pa.string())


def convert_scalars(column: pd.Series) -> pa.Array | None:
    """Return `column` as an Arrow array, or None unless its values are scalars of one type."""
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return None
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    return None if pa.types.is_nested(array.type) else array


def format_value(value: Any, config_key: str, *, is_item: bool = False) -> str | None:
    if is_null(value):
        return None
    if isinstance(value, Mapping) or (is_item and isinstance(value, LIST_TYPES)):
        raise InputError(
            f"{config_key}: the column holds structs or maps, not a string, a number or an array of those. "
            "Name an entry in it, as in `column: OUTER.INNER`, and any unit with `unit_column`."
        )
    if isinstance(value, LIST_TYPES):
        items = dict.fromkeys(format_value(item, config_key, is_item=True) for item in value)
        return VALUE_SEPARATOR.join(item for item in items if item is not None)
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _find_numbers(column: pd.Series) -> pa.Array:
    if column.dtype != object and (array := convert_scalars(column)) is not None:
        type_checks = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        return pa.repeat(any(has_type(array.type) for has_type in type_checks), len(column))
    values = column.tolist()
    number_types = {cls for cls in set(map(type, values)) if issubclass(cls, Real | Decimal) and cls is not bool}
    return pa.array([type(value) in number_types for value in values], pa.bool_())
