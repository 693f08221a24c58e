"""Converts a pandas frame to a product batch, by the same rules as the Spark reader."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import build_lists, flatten_lists
from latexspark.arrays.types import BoolArray, IntArray
from latexspark.catalog.cells import (
    convert_scalars,
    format_value,
    parse_placeholders,
    read_cell_contents,
    read_trimmed_strings,
)
from latexspark.catalog.column_paths import LIST_TYPES, find_column, require_column
from latexspark.catalog.schema import CELL, CORRECTION, PRODUCT, TEXT
from latexspark.config import CatalogConfig, JobConfig

CorrectionsById = Mapping[tuple[str, ...], Sequence[Mapping[str, Any]]]
"""The `CORRECTION` entries of each product, by its trimmed id strings."""

LONG_TABLE_UNIT_SUFFIX = "_unit"


def build_product_batch(
    frame: pd.DataFrame, config: JobConfig, corrections: CorrectionsById
) -> tuple[pa.RecordBatch, list[str]]:
    """Return a product for each row of `frame`, and the names of the attributes whose cells `frame` has.

    Only the text columns are required. `label_where` is not applied, since only training depends on it.
    """
    catalog, row_count = config.catalog, len(frame)
    family = read_optional_strings(frame, catalog.parent, "catalog.parent")
    cells = {name: entries for name in config.attributes if (entries := _build_cells(frame, config, name))}
    columns = [
        _merge_entries((build_texts(frame, name, family) for name in catalog.text), TEXT, row_count),
        read_languages(frame, catalog),
        read_optional_strings(frame, catalog.category, "catalog.category"),
        family,
        pa.repeat(True, row_count),
        _merge_entries(cells.values(), CELL, row_count),
        _build_corrections(frame, catalog, corrections),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=PRODUCT), list(cells)


def read_optional_strings(frame: pd.DataFrame, name: str | None, config_key: str) -> pa.Array:
    column = find_column(frame, name, config_key)
    return pa.nulls(len(frame), pa.string()) if column is None else read_trimmed_strings(column, config_key)


def read_languages(frame: pd.DataFrame, catalog: CatalogConfig) -> pa.Array:
    """Return the language of each row, with `es-mx` spelled `es_MX`."""
    encoded = read_optional_strings(frame, catalog.language_column, "catalog.language_column").dictionary_encode()
    parts = (name.replace("-", "_").partition("_") for name in encoded.dictionary.to_pylist())
    names = pa.array([language.lower() + separator + region.upper() for language, separator, region in parts], "string")
    return names.take(encoded.indices).fill_null(catalog.language)


def build_texts(frame: pd.DataFrame, field: str, family: pa.Array | None = None) -> tuple[IntArray, pa.StructArray]:
    """Return the row index and the `TEXT` entry of each non-empty text in the column `field`."""
    column = require_column(frame, field, "catalog.text")
    if (scalars := convert_scalars(column)) is not None:
        row_index, text, item = np.arange(len(frame)), scalars.cast(pa.string()), pa.nulls(len(frame), pa.int32())
    else:
        values = column.tolist()
        is_list = np.array([isinstance(value, LIST_TYPES) for value in values], bool)
        lists = [
            [format_value(item, "catalog.text", is_item=True) for item in (value if has_items else [value])]
            for value, has_items in zip(values, is_list, strict=True)
        ]
        row_index, text = flatten_lists(pa.array(lists, pa.list_(pa.string())))
        item_index = np.arange(len(row_index)) - np.searchsorted(row_index, row_index)
        item = pa.array(item_index, pa.int32(), mask=~is_list[row_index])
    kept = np.flatnonzero(pc.binary_length(text).fill_null(0))
    if len(kept) < len(text):
        row_index, text, item = row_index[kept], text.take(kept), item.take(kept)
    is_shared = np.zeros(len(kept), bool)
    if family is not None and family.null_count < len(family):
        is_shared = _find_shared_texts(row_index, text, family)
    arrays = [pa.repeat(field, len(kept)), item, text, is_shared]
    return row_index, pa.StructArray.from_arrays(arrays, fields=list(TEXT))


def _find_shared_texts(row_index: IntArray, text: pa.Array, family: pa.Array) -> BoolArray:
    """Return whether another row of the same family has each of `text`."""
    family_code = family.dictionary_encode().indices.fill_null(-1).to_numpy()[row_index]
    text_code = text.dictionary_encode().indices.to_numpy()
    row_counts = pd.Series(row_index).groupby([family_code, text_code]).transform("nunique")
    return (family_code >= 0) & (row_counts.to_numpy() > 1)


def _build_cells(frame: pd.DataFrame, config: JobConfig, name: str) -> tuple[IntArray, pa.StructArray] | None:
    """Return the row index and the `CELL` entry of each filled cell, or None if `frame` lacks their columns."""
    attribute, config_key = config.attributes[name], f"attributes.{name}"
    column_name, unit_column_name = attribute.column or name, attribute.unit_column
    column = find_column(frame, column_name, config_key)
    # Without its unit column, 2.2 lb would be read as 2.2 kg.
    if column is None or (unit_column_name and find_column(frame, unit_column_name, config_key) is None):
        return None
    if config.catalog.values:
        unit_column_name = column_name + LONG_TABLE_UNIT_SUFFIX
    text, number = read_cell_contents(column, parse_placeholders(config.catalog.placeholders), config_key)
    unit = read_optional_strings(frame, unit_column_name, f"{config_key}.unit_column")
    cells = pa.StructArray.from_arrays([pa.repeat(name, len(frame)), text, number, unit], fields=list(CELL))
    row_index = np.flatnonzero(pc.or_(text.is_valid(), number.is_valid()))
    return row_index, cells.take(row_index)


def _build_corrections(frame: pd.DataFrame, catalog: CatalogConfig, corrections: CorrectionsById) -> pa.Array:
    if not corrections:
        return _merge_entries([], CORRECTION, len(frame))
    ids = (read_trimmed_strings(require_column(frame, name, "catalog.id"), "catalog.id") for name in catalog.id)
    keys = zip(*(strings.to_pylist() for strings in ids), strict=True)
    return pa.array([corrections.get(key, []) for key in keys], pa.list_(CORRECTION))


def _merge_entries(parts: Iterable[tuple[IntArray, pa.Array]], entry_type: pa.DataType, row_count: int) -> pa.Array:
    row_indices, entries = zip((np.zeros(0, np.int64), pa.array([], entry_type)), *parts, strict=True)
    return build_lists(np.concatenate(row_indices), row_count, pa.concat_arrays(entries))
