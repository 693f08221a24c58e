"""Finds what a config names in a pandas frame: a column, or an entry of its dicts, maps or lists of named structs."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from latexspark.catalog.column_names import (
    ENTRY_NAME_FIELDS,
    ColumnNotFoundError,
    check_absent_entry,
    create_scalar_error,
    create_unnamed_entries_error,
    match_name,
)
from latexspark.errors import InputError, did_you_mean

LIST_TYPES = (list, tuple, np.ndarray)


def find_column(frame: pd.DataFrame, name: str | None, config_key: str = "catalog") -> pd.Series | None:
    """Return the values at the dotted path `name`, or None if `frame` lacks its top-level column.

    A row has a list if its entries of one name have several distinct values.
    """
    try:
        return None if name is None else _resolve_path(frame, name, config_key, is_strict=False)
    except ColumnNotFoundError:
        return None


def require_column(
    frame: pd.DataFrame, name: str, config_key: str = "catalog", *, is_strict: bool = False
) -> pd.Series:
    """Return what `find_column` does, or raise. With `is_strict`, also check nested names that no row has."""
    return _resolve_path(frame, name, config_key, is_strict=is_strict)


def is_null(value: Any) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)


def _resolve_path(frame: pd.DataFrame, path: str, config_key: str, *, is_strict: bool) -> pd.Series:
    positions: dict[str, list[int]] = {}
    for position, label in enumerate(frame.columns):
        positions.setdefault(str(label), []).append(position)
    if (split := _split_path(path, positions, config_key)) is None:
        raise ColumnNotFoundError(f"{config_key}: the catalog has no column '{path}'. {did_you_mean(path, positions)}")
    name, inner_path = split
    if len(positions[name]) > 1:
        raise InputError(f"{config_key}: the frame has {len(positions[name])} columns named '{name}'. Rename them.")
    column = frame.iloc[:, positions[name][0]]
    if inner_path is None:
        return column
    values = [[] if is_null(value) else [value] for value in column.tolist()]
    values = _resolve_inner_path(values, name, inner_path, config_key, is_strict=is_strict)
    return pd.Series(map(_collapse_values, values), index=frame.index, dtype=object)


def _split_path(
    path: str, names: Collection[str], config_key: str, *, is_exact: bool = False
) -> tuple[str, str | None] | None:
    """Return the one of `names` that is the longest prefix of `path`, and the rest of `path`."""
    for end in [len(path), *reversed([dot.start() for dot in re.finditer(r"\.", path)])]:
        name = path[:end] if is_exact else match_name(path[:end], names, config_key)
        if name is not None and name in names:
            return name, path[end + 1 :] if end < len(path) else None
    return None


def _resolve_inner_path(
    values: list[list[Any]], outer_path: str, path: str, config_key: str, *, is_strict: bool
) -> list[list[Any]]:
    """Return the non-null values at `path` inside `values`, which has a list of containers for each row."""
    containers = [value for row in values for value in row]
    if containers and not any(isinstance(container, (Mapping, *LIST_TYPES)) for container in containers):
        raise create_scalar_error(path, outer_path, config_key)
    entries = [[entry for value in row for entry in _get_entries(value)] for row in values]
    names = dict.fromkeys(name for row in entries for name, _ in row)
    is_struct = any(isinstance(container, Mapping) for container in containers)
    if not is_struct and not names and any(isinstance(value, LIST_TYPES) and len(value) for value in containers):
        raise create_unnamed_entries_error(path, outer_path, config_key)
    if (split := _split_path(path, names, config_key, is_exact=not is_struct)) is None:
        if is_strict and is_struct:
            raise ColumnNotFoundError(
                f"{config_key}: '{outer_path}' has no field '{path}'. {did_you_mean(path, names)}"
            )
        if is_strict:
            check_absent_entry(path, names, outer_path, config_key)
        return [[] for _ in values]
    name, inner_path = split
    values = [[value for entry_name, value in row if entry_name == name and not is_null(value)] for row in entries]
    if inner_path is None:
        return values
    return _resolve_inner_path(values, f"{outer_path}.{name}", inner_path, config_key, is_strict=is_strict)


def _get_entries(container: Any) -> Iterable[tuple[str, Any]]:
    """Yield the names and values of a dict, a list of pairs (an Arrow map) or a list of named structs."""
    if isinstance(container, Mapping):
        yield from ((str(name), value) for name, value in container.items())
    for item in container if isinstance(container, LIST_TYPES) else ():
        if isinstance(item, tuple) and len(item) == 2:
            yield str(item[0]), item[1]
        elif isinstance(item, Mapping):
            name_fields = (field for field in item if str(field).lower() in ENTRY_NAME_FIELDS)
            if (name := item.get(next(name_fields, None))) is not None:
                yield str(name), item


def _collapse_values(values: list[Any]) -> Any:
    if len(values) > 1:
        items = (item for value in values for item in (value if isinstance(value, LIST_TYPES) else [value]))
        values = list({str(item): item for item in items}.values())
    return values if len(values) > 1 else next(iter(values), None)
