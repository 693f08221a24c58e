"""Reads a catalog into pandas, with the products and rejects that the Spark reader gives."""

import numpy as np
import pandas as pd
import pyarrow as pa

from latexspark.catalog.cells import parse_placeholders, read_cell_contents
from latexspark.catalog.column_names import fold_name
from latexspark.catalog.column_paths import require_column
from latexspark.catalog.decimal_separators import parse_bare_numbers
from latexspark.catalog.long_table import pivot_long_table
from latexspark.catalog.pandas_reader import CorrectionsById, build_product_batch
from latexspark.catalog.sources import read_source
from latexspark.catalog.validation import validate_rows
from latexspark.config import JobConfig
from latexspark.config.job import ConfigSource, load_config
from latexspark.errors import InputError
from latexspark.progress import log

_REJECT_COLUMNS = ["attribute", "reason", "detail"]


def read_catalog(config: ConfigSource) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the products and the rejects of the catalog that `config`, a path or a mapping, describes.

    `products` has the source's columns. In the cells of numeric attributes, a text file's bare numbers are floats.
    A long table adds the columns `NAME` and `NAME_unit` for each attribute. No JVM is started.
    """
    config = load_config(config)
    catalog = config.catalog
    frame, parse_errors, file_separators = read_source(catalog, catalog.id)
    _check_catalog_columns(frame, config)
    invalid_rows = validate_rows(frame, catalog, parse_errors)
    id_columns = {
        f"id_{name}" if name.lower() in _REJECT_COLUMNS else name: require_column(frame, name)[invalid_rows.index]
        for name in catalog.id
    }
    rejects = pd.DataFrame({**id_columns, "attribute": None, **invalid_rows})
    if catalog.values and config.attributes:
        cell_columns, long_table_rejects = pivot_long_table(frame, config, catalog.values)
        for name in cell_columns:
            if _is_catalog_column(name, config):
                raise InputError(f"The long table's '{name}' would replace a column that `catalog` names. Rename one.")
        rejects = _append_rejects(rejects, long_table_rejects)
    else:
        cell_columns = _convert_bare_numbers(frame, config, file_separators)
    products = _replace_columns(frame, cell_columns).drop(index=invalid_rows.index)
    return products.reset_index(drop=True), rejects.reset_index(drop=True)


def build_training_batch(frame: pd.DataFrame, config: JobConfig, corrections: CorrectionsById) -> pa.RecordBatch:
    """Return the products of `frame` that `backfill` would train on. Every column in `config` must exist."""
    if config.catalog.label_where:
        raise InputError(
            f"catalog.label_where is Spark SQL, so training without Spark cannot evaluate "
            f"`{config.catalog.label_where}`. Run `backfill`; or empty the attribute cells of the rows that do not "
            "satisfy it, and remove the key."
        )
    _check_catalog_columns(frame, config)
    frame = _replace_columns(frame, _convert_bare_numbers(frame, config, None)).reset_index(drop=True)
    invalid_rows = validate_rows(frame, config.catalog)
    for reason, row_count in invalid_rows["reason"].value_counts().items():
        log.warning("Skipped %s rows: %s", f"{row_count:,}", reason)
    return build_product_batch(frame.drop(index=invalid_rows.index), config, corrections)[0]


def _check_catalog_columns(frame: pd.DataFrame, config: JobConfig) -> None:
    for key, name in _list_catalog_columns(config):
        require_column(frame, name, f"catalog.{key}", is_strict=True)


def _list_catalog_columns(config: JobConfig) -> list[tuple[str, str]]:
    """Return the key and the name of each column in the `catalog` section."""
    catalog = config.catalog
    optional = {"category": catalog.category, "parent": catalog.parent, "language_column": catalog.language_column}
    return [
        *(("id", name) for name in catalog.id),
        *(("text", name) for name in catalog.text),
        *((key, name) for key, name in optional.items() if name),
    ]


def _convert_bare_numbers(frame: pd.DataFrame, config: JobConfig, file_separators: str | None) -> dict[str, pd.Series]:
    """Check the columns of each attribute, and return those with bare numbers in strings, converted to floats."""
    placeholders = parse_placeholders(config.catalog.placeholders)
    columns, texts = {}, {}
    for name, attribute in config.attributes.items():
        config_key = f"attributes.{name}"
        columns[name] = require_column(frame, attribute.column or name, config_key, is_strict=True)
        if attribute.unit_column:
            require_column(frame, attribute.unit_column, f"{config_key}.unit_column", is_strict=True)
        text = read_cell_contents(columns[name], placeholders, config_key).text
        if attribute.is_numeric and not _is_catalog_column(attribute.column or name, config):
            texts[name] = text
    converted = {}
    decimal = None if config.catalog.values else config.catalog.decimal
    for name, numbers in parse_bare_numbers(texts, decimal, file_separators, config.catalog).items():
        if (is_number := ~np.isnan(numbers)).any():
            values = columns[name].to_numpy(object, copy=True)
            values[is_number] = numbers[is_number]
            # A column named by a whole dotted path takes precedence over the nested value.
            column_name = columns[name].name or config.attributes[name].column or name
            converted[column_name] = pd.Series(values, frame.index, dtype=object).infer_objects()
    return converted


def _is_catalog_column(name: str, config: JobConfig) -> bool:
    return any(fold_name(name) == fold_name(column_name) for _, column_name in _list_catalog_columns(config))


def _replace_columns(frame: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    return pd.DataFrame({**dict(frame.items()), **columns}, copy=False) if columns else frame


def _append_rejects(rejects: pd.DataFrame, more_rejects: pd.DataFrame) -> pd.DataFrame:
    """Append `more_rejects`, which have null ids, and keep the types of the id columns."""
    ids = rejects.drop(columns=_REJECT_COLUMNS).reset_index(drop=True).reindex(range(len(rejects) + len(more_rejects)))
    return ids.assign(**{name: [*rejects[name], *more_rejects[name]] for name in _REJECT_COLUMNS})
