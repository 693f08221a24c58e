"""Reads Delta, Parquet, CSV, TSV or JSON Lines into a pandas frame of raw rows."""

import glob
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import dataset, fs

from latexspark.catalog.cells import convert_scalars
from latexspark.catalog.decimal_separators import get_file_separators
from latexspark.catalog.delimited import PARSE_ERROR_COLUMN, merge_schemas, open_delimited, read_lines
from latexspark.catalog.file_formats import JSON_ENCODING_HINT, check_json_lines, check_source_exists, detect_format
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.storage.files import location_exists, open_filesystem
from latexspark.storage.paths import is_uri, join_location

# By default pandas converts an integer column with a null to floats, which corrupts ids.
_NULLABLE_DTYPES = {pa.int64(): pd.Int64Dtype(), pa.int32(): pd.Int32Dtype(), pa.uint64(): pd.UInt64Dtype()}


class SourceRows(NamedTuple):
    frame: pd.DataFrame
    parse_errors: pa.Array  # null for a row that was parsed
    file_separators: str | None = None  # the decimal separators that this format uses; None if numbers are typed


def read_source(source: SourceConfig, id_columns: Sequence[str]) -> SourceRows:
    if (location := source.source) is None:
        raise InputError(f"Reading the table {source.table} needs Spark. Give the path of its files as `source`.")
    check_source_exists(location)
    try:
        frame, file_separators = _read_frame(location, source, id_columns)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {location}: {error}") from None
    if PARSE_ERROR_COLUMN not in frame:
        return SourceRows(frame, pa.nulls(len(frame), pa.string()), file_separators)
    parse_errors = pa.array(frame.pop(PARSE_ERROR_COLUMN).tolist(), pa.string(), from_pandas=True)
    return SourceRows(frame, parse_errors, file_separators)


def _read_frame(location: str, source: SourceConfig, id_columns: Sequence[str]) -> tuple[pd.DataFrame, str | None]:
    if location_exists(join_location(location, "_delta_log")):
        return _convert_table(_read_delta(location)), None
    files = _list_files(location)
    file_format = detect_format(source, files)
    if file_format == "csv":
        delimited_files = [open_delimited(file, source, id_columns) for file in files]
        schema = merge_schemas(delimited_files)
        batches = [batch for file in delimited_files for batch in file.read_batches(schema)]
        file_separators = get_file_separators(delimited_files[0].row_format.delimiter)
        return _convert_table(pa.Table.from_batches(batches, schema)), file_separators
    if file_format == "jsonl":
        return _read_json_lines(files), "."
    filesystem, base_path = open_filesystem(location)
    paths = [open_filesystem(file)[1] for file in files]
    parquet = dataset.dataset(paths, filesystem=filesystem, partitioning="hive", partition_base_dir=base_path)
    return _convert_table(parquet.to_table()), None


def _list_files(location: str) -> list[str]:
    """Return the files that Spark reads for a file, a directory with its partitions, or a local pattern."""
    if not is_uri(location) and not Path(location).exists():
        matches = sorted(glob.glob(location))  # noqa: PTH207
        return [file for match in matches if not _is_hidden(Path(match).name) for file in _list_files(match)]
    filesystem, path = open_filesystem(location)
    if filesystem.get_file_info(path).is_file:
        return [location]
    files = []
    for entry in sorted(filesystem.get_file_info(fs.FileSelector(path)), key=lambda entry: entry.base_name):
        if not _is_hidden(entry.base_name) and (entry.is_file or "=" in entry.base_name):
            child = join_location(location, entry.base_name)
            files += [child] if entry.is_file else _list_files(child)
    return files


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _read_delta(location: str) -> pa.Table:
    from deltalake import DeltaTable, QueryBuilder
    from deltalake.exceptions import DeltaError

    try:
        # Unlike `to_pyarrow_table`, a query supports deletion vectors and column mapping.
        table = DeltaTable(location)
        rows = QueryBuilder().register("products", table).execute("SELECT * FROM products").read_all()
        return pa.table(rows, schema=pa.schema(table.schema().to_arrow()))  # the query returns string views
    except DeltaError as error:
        raise InputError(f"Cannot read the Delta table {location}: {error}") from None


def _read_json_lines(files: Sequence[str]) -> pd.DataFrame:
    check_json_lines(files[0])
    frame = pd.DataFrame([row for file in files for row in _parse_json_lines(file)], dtype=object)
    for name in frame.columns:
        if (scalars := convert_scalars(frame[name])) is not None:
            frame[name] = _convert_table(pa.table({name: scalars}))[name]
    return frame


def _parse_json_lines(file: str) -> Iterator[dict[str, Any]]:
    for line in filter(str.strip, read_lines(file, "utf-8", JSON_ENCODING_HINT)):
        try:
            content = json.loads(line)
        except ValueError:
            content = None
        rows = content if isinstance(content, list) else [content]
        yield from rows if all(isinstance(row, dict) for row in rows) else [{PARSE_ERROR_COLUMN: line.rstrip("\r\n")}]


def _convert_table(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=_NULLABLE_DTYPES.get, integer_object_nulls=True, ignore_metadata=True)
