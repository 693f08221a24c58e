"""Builds SQL text. An expression over thousands of attributes is one call to the JVM as text, and many as Columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.storage.paths import resolve_spark_source

NULL_STRING = "string(NULL)"


def quote_identifier(*names: str) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in names)


def quote_literal(value: str | int | None) -> str:
    if not isinstance(value, str):
        return "NULL" if value is None else str(value)
    # Spark substitutes ${name} in SQL text, even inside quotes.
    return "'" + re.sub(r"(['\\])", r"\\\1", value).replace("$", r"\u0024") + "'"


def format_array(elements_sql: Iterable[str]) -> str:
    return f"array({', '.join(elements_sql)})"


def format_struct(fields_sql: Mapping[str, str]) -> str:
    return f"named_struct({', '.join(f'{quote_literal(name)}, {sql}' for name, sql in fields_sql.items())})"


def look_up(mapping: Mapping[str, str | int], key: Column) -> Column:
    """Return the value of `mapping` for each row's `key`, or null."""
    if not mapping:
        return F.lit(None)
    entries = ", ".join(quote_literal(part) for entry in mapping.items() for part in entry)
    return F.try_element_at(F.expr(f"map({entries})"), key)


def get_constant(constants: Sequence[str | int | None], index: Column) -> Column:
    """Return the element of `constants` at each row's `index`."""
    return F.get(F.expr(format_array(map(quote_literal, constants))), index)


def union_all(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.unionByName(right), frames)


def quote_table_name(name: str) -> str:
    """Return the dotted `name` as SQL. A part may already be in backticks."""
    parts = re.findall(r"`((?:[^`]|``)+)`|([^.]+)", name)
    return quote_identifier(*(quoted.replace("``", "`") or plain for quoted, plain in parts))


def quote_table_path(location: str) -> str:
    return f"delta.{quote_identifier(resolve_spark_source(location))}"


def get_column(name: str) -> Column:
    """Return a top-level column, whatever characters `name` has."""
    return F.col(quote_identifier(name))


def escape_regex(text: str) -> str:
    """Return the Java regular expression that matches only `text`."""
    return re.sub(r"(\W)", r"\\\1", text, flags=re.ASCII)


def escape_glob(path: str) -> str:
    """Return the pattern that matches only `path`. Spark's file readers treat every path as a glob."""
    return re.sub(r"([\[\]{}*?\\])", r"\\\1", path)
