"""Opens a table, or files of any supported format, as a frame of raw rows."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from latexspark.catalog.decimal_separators import get_file_separators
from latexspark.catalog.delimited import PARSE_ERROR_COLUMN, DelimitedFile, merge_schemas, open_delimited
from latexspark.catalog.file_formats import check_json_lines, check_source_exists, detect_format
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import resolve_path
from latexspark.spark.runtime.arrow_batches import count_cores
from latexspark.spark.runtime.delta import is_delta_table
from latexspark.spark.runtime.errors import summarize_error
from latexspark.spark.runtime.file_streams import map_files, read_file_head
from latexspark.spark.runtime.session_flags import disable_flag
from latexspark.spark.runtime.sql import escape_glob, quote_table_name, quote_table_path
from latexspark.storage.paths import normalize_location, resolve_spark_source

_HEAD_LINE_COUNT = 1000
_TIME_TRAVEL_LIMIT_KEY = "spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration"


@dataclass(frozen=True)
class Source:
    frame: DataFrame
    # None where numbers are stored as numbers. Else the separators that files of this format may use.
    decimal_separators: str | None = None
    is_json: bool = False  # Spark reads the numbers of a JSON column that also has strings as strings
    version: int | None = None  # of a Delta table. `frame` stays at it, whatever is committed meanwhile

    @property
    def parse_error(self) -> Column:
        """Why the row could not be parsed, or null."""
        return F.col(PARSE_ERROR_COLUMN) if PARSE_ERROR_COLUMN in self.frame.columns else F.lit(None).cast("string")


def read_source(spark: SparkSession, source_config: SourceConfig, id_columns: Sequence[str]) -> Source:
    try:
        source = _open_source(spark, source_config, id_columns)
        source.frame.schema  # noqa: B018 (Connect opens nothing until it is asked)
        return source
    except InputError:
        raise
    except Exception as error:  # Spark has no specific class for a file that it cannot open
        if source_config.source:
            check_source_exists(source_config.source)
        raise InputError(
            f"Cannot read {source_config.source or source_config.table}: {summarize_error(error)}"
        ) from None


def allow_pinned_versions(spark: SparkSession) -> AbstractContextManager[None]:
    """Keep each `Source.version` readable in the block, however old its commit is.

    Spark Connect resolves a frame again for each action. After a newer commit, Delta refuses a version that is older
    than its file retention period, although the files of a version that was just the latest are all retained.
    """
    return disable_flag(spark, _TIME_TRAVEL_LIMIT_KEY)


def _open_source(spark: SparkSession, source_config: SourceConfig, id_columns: Sequence[str]) -> Source:
    if source_config.source is None:
        return _read_named_table(spark, quote_table_name(str(source_config.table)))
    if is_delta_table(spark, source_config.source):
        version = _get_latest_version(spark, quote_table_path(source_config.source))
        reader = spark.read.format("delta").option("versionAsOf", version)
        return Source(reader.load(resolve_spark_source(source_config.source)), version=version)

    uri = resolve_spark_source(source_config.source)
    pattern = escape_glob(uri) if Path(source_config.source).exists() else uri
    input_files = spark.read.format("binaryFile").load(pattern).inputFiles()
    files = sorted(normalize_location(file) if file.startswith("file:") else unquote(file) for file in input_files)
    file_format = detect_format(source_config, files)
    if file_format == "csv":
        return _read_csv(spark, [_open_csv(spark, file, source_config, id_columns) for file in files], id_columns)
    if file_format == "jsonl":
        with read_file_head(spark, files[0], _HEAD_LINE_COUNT):
            check_json_lines(files[0])
        return Source(spark.read.json(pattern, columnNameOfCorruptRecord=PARSE_ERROR_COLUMN), ".", is_json=True)
    return Source(spark.read.parquet(pattern))


def _read_named_table(spark: SparkSession, sql_name: str) -> Source:
    try:
        version = _get_latest_version(spark, sql_name)
        frame = spark.read.option("versionAsOf", version).table(sql_name)
        frame.schema  # noqa: B018 (Connect is lazy)
    except AnalysisException:  # a view, another format, or a table with a row filter or a column mask
        return Source(spark.read.table(sql_name))
    return Source(frame, version=version)


def _get_latest_version(spark: SparkSession, sql_name: str) -> int:
    return spark.sql(f"DESCRIBE HISTORY {sql_name} LIMIT 1").collect()[0].version


def _open_csv(
    spark: SparkSession, location: str, source_config: SourceConfig, id_columns: Sequence[str]
) -> DelimitedFile:
    with read_file_head(spark, location, source_config.header_row + _HEAD_LINE_COUNT):
        return open_delimited(location, source_config, id_columns)


def _read_csv(spark: SparkSession, files: list[DelimitedFile], id_columns: Sequence[str]) -> Source:
    """One task a file, since a line break may be inside quotes. Files are matched by header, not by position."""
    schema = merge_schemas(files)

    def parse_file(file_index: int) -> Iterator[pa.RecordBatch]:
        return files[file_index].read_batches(schema)

    frame = map_files(spark, [file.location for file in files], parse_file, schema)
    if len(files) < count_cores(spark):
        frame = frame.repartition(
            count_cores(spark), *(resolve_path(frame.schema, name, "id").value for name in id_columns)
        )
    # Spark sizes this frame by the list of files, and would broadcast it in a join.
    frame = frame.hint("merge")
    return Source(frame, get_file_separators(files[0].row_format.delimiter))
