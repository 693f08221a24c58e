"""Resolves a name in the config to a column, a struct's field, a map's entry, or an array's named entry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, MapType, StringType, StructType

from latexspark.catalog.cells import BLANK_CHARACTERS, VALUE_SEPARATOR
from latexspark.catalog.column_names import (
    ENTRY_NAME_FIELDS,
    ColumnNotFoundError,
    check_absent_entry,
    create_scalar_error,
    create_unnamed_entries_error,
    match_name,
)
from latexspark.errors import InputError, did_you_mean
from latexspark.spark.runtime.sql import quote_identifier, quote_literal

MAX_ENTRY_NAME_COUNT = 100_000
_ITEM = "_latexspark_item"  # a lambda parameter


class EntryLookup(NamedTuple):
    """The first step of a path into a map or an array of structs, which the schema cannot validate."""

    names_sql: str  # an array of the row's keys or entry names
    name: str
    outer_path: str
    inner_path: str
    config_key: str


@dataclass(frozen=True)
class ColumnPath:
    steps: tuple[str, ...]  # from the top-level column inwards, as the frame spells them
    type: DataType
    sql: str  # in an array of structs, of the first entry with the name
    matches_sql: str | None = None  # in an array of structs: an array of the values of all entries with the name
    lookup: EntryLookup | None = None

    @property
    def distinct_sql(self) -> str | None:
        """An array of the distinct non-null values of `matches_sql`."""
        matches = f"array_compact({self.matches_sql})"
        return self.matches_sql and f"array_distinct({matches if self.is_scalar else f'flatten({matches})'})"

    @property
    def string_sql(self) -> str:
        """The value as a trimmed string. The distinct values of an array or of repeated entries are joined."""
        if self.is_scalar and not self.matches_sql:
            return format_trimmed(self.sql)
        return format_trimmed(format_joined_array(self.distinct_sql or self.sql))

    @property
    def value(self) -> Column:
        return F.expr(self.sql)

    @property
    def is_scalar(self) -> bool:
        return not _is_container(self.type)

    @property
    def has_scalar_elements(self) -> bool:
        """Whether it is a scalar or an array of scalars."""
        return not _is_container(self.type.elementType if isinstance(self.type, ArrayType) else self.type)


def trim_to_null(value: Column) -> Column:
    """Return `value` as a string without surrounding blanks; null if that is empty."""
    return F.nullif(F.btrim(value.cast("string"), F.lit(BLANK_CHARACTERS)), F.lit(""))


def format_trimmed(value_sql: str) -> str:
    """Return `trim_to_null` as SQL."""
    return f"nullif(btrim(string({value_sql}), {quote_literal(BLANK_CHARACTERS)}), '')"


def format_joined_array(array_sql: str) -> str:
    return f"array_join(array_distinct(CAST({array_sql} AS array<string>)), {quote_literal(VALUE_SEPARATOR)})"


def resolve_path(schema: StructType, name: str, config_key: str) -> ColumnPath:
    """`config_key` is where the config gives `name`, for the error message."""
    return _resolve_inner_path(None, schema, name, config_key)


def resolve_scalar_path(schema: StructType, name: str, config_key: str) -> ColumnPath:
    path = resolve_path(schema, name, config_key)
    if not path.is_scalar:
        raise InputError(f"{config_key}: '{name}' is of type {path.type.simpleString()}, not a single value.")
    return path


def has_column(schema: StructType, name: str) -> bool:
    try:
        return bool(resolve_path(schema, name, name))
    except ColumnNotFoundError:
        return False


def check_entry_names(rows: DataFrame, paths: Iterable[ColumnPath]) -> None:
    """Report each of `paths` whose map key or entry name no row has. It scans each such column once."""
    names_by_sql: dict[str, set[str]] = {}
    for lookup in dict.fromkeys(path.lookup for path in paths if path.lookup):
        if lookup.names_sql not in names_by_sql:
            names = rows.selectExpr(f"explode({lookup.names_sql})").dropna().distinct().limit(MAX_ENTRY_NAME_COUNT)
            names_by_sql[lookup.names_sql] = {str(name) for (name,) in names.collect()}
        entry_names = names_by_sql[lookup.names_sql]
        if lookup.name not in entry_names and len(entry_names) < MAX_ENTRY_NAME_COUNT:
            check_absent_entry(lookup.inner_path, entry_names, lookup.outer_path, lookup.config_key)


def _is_container(data_type: DataType) -> bool:
    return isinstance(data_type, ArrayType | MapType | StructType)


def _resolve_inner_path(outer: ColumnPath | None, data_type: DataType, name: str, config_key: str) -> ColumnPath:
    """Resolve the dotted `name` inside `outer`. A name that contains dots precedes a path with the same spelling."""
    outer_path = ".".join(outer.steps) if outer else ""
    if not _is_container(data_type):
        raise create_scalar_error(name, outer_path, config_key)
    step_lengths = [len(name), *reversed([dot.start() for dot in re.finditer(r"\.", name)])]
    holds_structs = isinstance(data_type, ArrayType) or (
        isinstance(data_type, MapType) and isinstance(data_type.valueType, StructType)
    )
    if holds_structs and len(step_lengths) > 1:
        step_lengths = step_lengths[1:]  # any key may exist, but the last step must be the struct's field
    for length in step_lengths:
        if path := _resolve_step(outer, data_type, name[:length], config_key):
            if path.lookup and not (outer and outer.lookup):
                path = replace(path, lookup=path.lookup._replace(inner_path=name))
            return path if length == len(name) else _resolve_inner_path(path, path.type, name[length + 1 :], config_key)
    if isinstance(data_type, ArrayType):
        raise create_unnamed_entries_error(name, outer_path, config_key)
    problem = f"'{outer_path}' has no field" if outer else "the catalog has no column"
    hint = (
        did_you_mean(name, data_type.names)
        if isinstance(data_type, StructType)
        else f"It is {data_type.simpleString()}."
    )
    raise ColumnNotFoundError(f"{config_key}: {problem} '{name}'. {hint}")


def _resolve_step(outer: ColumnPath | None, data_type: DataType, name: str, config_key: str) -> ColumnPath | None:
    if isinstance(data_type, StructType):
        if (field := match_name(name, data_type.names, config_key)) is None:
            return None
        field_type = data_type[field].dataType
        if outer is None:
            return ColumnPath((field,), field_type, quote_identifier(field))
        subscript = f"[{quote_literal(field)}]"
        matches_sql = outer.matches_sql and f"transform({outer.matches_sql}, {_ITEM} -> {_ITEM}{subscript})"
        return ColumnPath((*outer.steps, field), field_type, outer.sql + subscript, matches_sql, outer.lookup)
    assert outer is not None
    key, steps = quote_literal(name), (*outer.steps, name)

    def create_lookup(names_sql: str) -> EntryLookup:
        return outer.lookup or EntryLookup(names_sql, name, ".".join(outer.steps), name, config_key)

    if isinstance(data_type, MapType) and isinstance(data_type.keyType, StringType):
        matches_sql = outer.matches_sql and f"transform({outer.matches_sql}, {_ITEM} -> try_element_at({_ITEM}, {key}))"
        sql = f"try_element_at({outer.sql}, {key})"
        return ColumnPath(steps, data_type.valueType, sql, matches_sql, create_lookup(f"map_keys({outer.sql})"))
    if isinstance(data_type, ArrayType) and isinstance(entry := data_type.elementType, StructType):
        for name_field in (quote_literal(field) for field in entry.names if field.lower() in ENTRY_NAME_FIELDS):
            has_name = f"{_ITEM} -> {_ITEM}[{name_field}] = {key}"
            entries_sql = f"flatten(array_compact({outer.matches_sql}))" if outer.matches_sql else outer.sql
            sql, matches_sql = f"get(filter({outer.sql}, {has_name}), 0)", f"filter({entries_sql}, {has_name})"
            return ColumnPath(steps, entry, sql, matches_sql, create_lookup(f"{outer.sql}[{name_field}]"))
    return None
