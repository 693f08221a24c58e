"""Reads the cells of a long table of (id, attribute, value, unit) rows."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import convert_to_numpy
from latexspark.catalog.cells import VALUE_SEPARATOR, parse_placeholders, read_cell_contents, read_trimmed_strings
from latexspark.catalog.column_names import fold_name
from latexspark.catalog.column_paths import require_column
from latexspark.catalog.decimal_separators import parse_bare_numbers
from latexspark.catalog.pandas_reader import LONG_TABLE_UNIT_SUFFIX, read_optional_strings
from latexspark.catalog.sources import SourceRows, read_source
from latexspark.catalog.validation import RejectReason, read_ids
from latexspark.config import JobConfig
from latexspark.config.catalog import ValuesConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.progress import log

MAX_ATTRIBUTE_NAME_COUNT = 100_000


class _Cell(NamedTuple):
    value: str | float
    unit: str | None


def match_attribute_names(table_names: Collection[str], config: JobConfig, names: Sequence[str]) -> dict[str, str]:
    """Return the attribute among `names` for each of the long table's distinct `table_names` that has one."""
    if len(table_names) > MAX_ATTRIBUTE_NAME_COUNT:
        raise InputError(
            f"catalog.values.attribute: the column has over {MAX_ATTRIBUTE_NAME_COUNT:,} names. Is it the right one?"
        )
    attribute_by_folded_name: dict[str, str] = {}
    folded_table_names = set(map(fold_name, table_names))
    messages = []
    for name in names:
        column_name = config.attributes[name].column or name
        if config.attributes[name].unit_column:
            raise InputError(f"attributes.{name}: with a long table, name the unit's column in `catalog.values.unit`.")
        if (other_name := attribute_by_folded_name.setdefault(fold_name(column_name), name)) != name:
            raise InputError(
                f"attributes.{name} and attributes.{other_name} both read the long table's '{column_name}'."
            )
        if fold_name(column_name) not in folded_table_names:
            hint = did_you_mean(column_name, table_names)
            messages.append(f"attributes.{name}: the long table has no row for '{column_name}'. {hint}")
    if len(messages) == len(names):
        raise InputError(messages[0])
    for message in messages:  # equivalent to an empty column, unless it is a misspelling
        log.warning(message)
    matches = {table_name: attribute_by_folded_name.get(fold_name(table_name)) for table_name in table_names}
    return {table_name: name for table_name, name in matches.items() if name is not None}


def pivot_long_table(
    frame: pd.DataFrame, config: JobConfig, values: ValuesConfig
) -> tuple[dict[str, pd.Series], pd.DataFrame]:
    """Return a value column and a unit column for each attribute, aligned with `frame`, and the table's rejects."""
    source = read_source(values, values.id or config.catalog.id)
    product_ids = list(read_ids(frame, config.catalog.id, "catalog.id").itertuples(index=False, name=None))
    known_ids = {product_id for product_id in product_ids if None not in product_id}
    cells: dict[str, dict[tuple[str, ...], set[_Cell]]] = {name: defaultdict(set) for name in config.attributes}
    rejects = [(None, RejectReason.MALFORMED_ROW.value, error) for error in source.parse_errors.drop_null().to_pylist()]
    for product_id, name, cell in _read_cells(source, config, values):
        cells[name][product_id].add(cell)
        if product_id not in known_ids:
            parts = {key: part for key, part in zip(config.catalog.id, product_id, strict=True) if part is not None}
            detail = f"no product has the id {json.dumps(parts, separators=(',', ':'), ensure_ascii=False)}"
            rejects.append((name, RejectReason.UNKNOWN_ID.value, detail))  # type: ignore[arg-type]
    columns = {}
    for name, attribute in config.attributes.items():
        merged = [_merge_cells(cells[name].get(product_id, set())) for product_id in product_ids]
        for suffix, column in zip(("", LONG_TABLE_UNIT_SUFFIX), zip(*merged, strict=True), strict=True):
            columns[(attribute.column or name) + suffix] = pd.Series(column, frame.index, dtype=object)
    return columns, pd.DataFrame(rejects, columns=["attribute", "reason", "detail"])


def _read_cells(
    source: SourceRows, config: JobConfig, values: ValuesConfig
) -> list[tuple[tuple[str, ...], str, _Cell]]:
    """Return the product id, the attribute and the cell of each filled row of a configured attribute."""
    frame = source.frame
    ids = read_ids(frame, values.id or config.catalog.id, "catalog.values.id")
    name_column = require_column(frame, values.attribute, "catalog.values.attribute")
    table_names = read_trimmed_strings(name_column, "catalog.values.attribute")
    matches = match_attribute_names(pc.unique(table_names).drop_null().to_pylist(), config, list(config.attributes))
    name_index = pc.index_in(table_names, pa.array(list(matches), pa.string()))
    names = convert_to_numpy(pa.array(list(matches.values()), pa.string()).take(name_index))
    if values.unit:
        require_column(frame, values.unit, "catalog.values.unit")
    # A column named `unit` is read by default, so that 2.2 lb is never 2.2 kg.
    units = convert_to_numpy(read_optional_strings(frame, values.unit or "unit", "catalog.values.unit"))
    value_column = require_column(frame, values.value, "catalog.values.value")
    text, number = read_cell_contents(value_column, parse_placeholders(config.catalog.placeholders), "catalog.values")

    contents = np.where(convert_to_numpy(number.is_valid()), convert_to_numpy(number), convert_to_numpy(text))
    rows = np.flatnonzero(pd.notna(contents) & pd.notna(names) & convert_to_numpy(source.parse_errors.is_null()))
    numeric_rows = {
        name: rows[positions]
        for name, positions in pd.Series(rows).groupby(names[rows]).indices.items()
        if config.attributes[name].is_numeric
    }
    texts = {name: text.take(row_index) for name, row_index in numeric_rows.items()}
    for name, numbers in parse_bare_numbers(texts, values.decimal, source.file_separators, config.catalog).items():
        contents[numeric_rows[name][~np.isnan(numbers)]] = numbers[~np.isnan(numbers)]
    product_ids = ids.iloc[rows].itertuples(index=False, name=None)
    return list(zip(product_ids, names[rows], map(_Cell, contents[rows], units[rows]), strict=True))


def _merge_cells(cells: set[_Cell]) -> tuple[str | float | None, str | None]:
    """Return one value and unit. Differing `cells` are listed, so that the result is neither empty nor a value."""
    if len(cells) <= 1:
        return next(iter(cells), (None, None))
    return VALUE_SEPARATOR.join(sorted(f"{value} {unit}" if unit else str(value) for value, unit in cells)), None
