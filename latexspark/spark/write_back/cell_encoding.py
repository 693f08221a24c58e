"""Encodes a cell's exact content as a string, which the change log can store whatever the column's type."""

import re

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import (
    ArrayType,
    BooleanType,
    DataType,
    FloatType,
    IntegralType,
    NumericType,
    StringType,
    StructType,
)

from latexspark.spark.catalog.column_paths import ColumnPath, trim_to_null
from latexspark.spark.runtime.sql import NULL_STRING, quote_literal

# One number, optionally in a JSON array or followed by a unit. A leading zero, as in 007, marks a code.
_QUANTITY_PATTERN = r"\A\[?(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:E[+-]?\d+)?)\s*(\D*?)\]?\z"


def format_encoded(path: ColumnPath | None) -> str:
    """Return SQL for the content of the cell at `path`."""
    if path is None:
        return NULL_STRING
    return f"string({path.sql})" if path.is_scalar else f"to_json({path.sql})"


def format_decoded(content_sql: str, data_type: DataType) -> str:
    """Return SQL for a content as `data_type`, which may differ from the type that it was encoded from."""
    type_sql = data_type.simpleString()
    if isinstance(data_type, ArrayType):
        return f"from_json({content_sql}, {quote_literal(type_sql)})"
    if isinstance(data_type, IntegralType):
        content_sql = rf"regexp_replace({content_sql}, '\\.0+$', '')"
    return f"try_cast({content_sql} AS {type_sql})"


def match_contents(actual: Column, expected: Column) -> Column:
    """Return whether `actual` is the value `expected`, perhaps respelled: `2200.0` for `2200`, or `16` for `16 GB`.

    Blanks at the ends are ignored, since a `char` column adds them.
    """
    actual, expected = trim_to_null(actual), trim_to_null(expected)
    (actual_number, actual_unit), (expected_number, expected_unit) = _split_quantity(actual), _split_quantity(expected)
    # A float that is widened to a double gains digits: 1.3 becomes 1.2999999523.
    is_same_fraction = (actual_number % 1 != 0) & (actual_number.cast("float") == expected_number.cast("float"))
    is_same_number = (actual_number == expected_number) | is_same_fraction
    is_same_unit = (actual_unit == expected_unit) | (actual_unit == "")
    return actual.eqNullSafe(expected) | (is_same_number & is_same_unit).eqNullSafe(True)


def _split_quantity(content: Column) -> tuple[Column, Column]:
    number = F.when(content.rlike(_QUANTITY_PATTERN), F.regexp_extract(content, _QUANTITY_PATTERN, 1).cast("double"))
    return number, F.regexp_extract(content, _QUANTITY_PATTERN, 2)


def holds_change(cell: Column, change: Column) -> Column:
    """Return whether `cell` has the value and the unit that `change` wrote."""
    has_unit = trim_to_null(cell["unit"]).eqNullSafe(trim_to_null(change["new_unit"]))
    return match_contents(cell["value"], change["new_value"]) & has_unit


def get_element_type(data_type: DataType) -> DataType:
    return data_type.elementType if isinstance(data_type, ArrayType) else data_type


def encode_if_lossless(elements_sql: str, data_type: DataType, length_limit: int | None) -> Column:
    """Return the content that an array of strings has once stored as `data_type`; null if any element would change.

    A scalar type takes one element.
    """
    conversion = _format_lossless_cast("_text", get_element_type(data_type), length_limit)
    stored = F.expr(f"transform({elements_sql}, _text -> {conversion})")
    content = F.to_json(stored) if isinstance(data_type, ArrayType) else stored[0].cast("string")
    return F.when(F.forall(stored, lambda element: element.isNotNull()), content)


def _format_lossless_cast(text: str, data_type: DataType, length_limit: int | None) -> str:
    if isinstance(data_type, BooleanType):
        return f"CASE {text} WHEN '1' THEN true WHEN '0' THEN false END"
    if isinstance(data_type, NumericType):
        stored, expected = f"try_cast({text} AS {data_type.simpleString()})", f"try_cast({text} AS double)"
        tolerance = 1e-6 if isinstance(data_type, FloatType) else 1e-12
        return f"IF(abs(double({stored}) - {expected}) <= {tolerance} * abs({expected}), {stored}, NULL)"
    if not isinstance(data_type, StringType):
        return NULL_STRING
    return f"IF(length({text}) <= {length_limit}, {text}, NULL)" if length_limit else text


def find_length_limit(path: ColumnPath, schema: StructType) -> int | None:
    """Spark reads a `varchar` as a string, and keeps the declared type in the top-level column's metadata."""
    if not (declared_type := schema[path.steps[0]].metadata.get("__CHAR_VARCHAR_TYPE_STRING")):
        return None
    prefix = rf"^|[<,]`?{re.escape(path.steps[-1])}`?:|map<[^,]+,"
    match = re.search(rf"(?:{prefix})(?:array<)?(?:var)?char\((\d+)\)", declared_type)
    return int(match[1]) if match else None
