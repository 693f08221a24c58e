"""A Delta table, given by its path or its name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriter, Row, SparkSession
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.spark.runtime.arrow_batches import is_connect
from latexspark.spark.runtime.errors import is_constraint_violation, is_write_conflict, summarize_error
from latexspark.spark.runtime.sql import get_column, quote_table_name, quote_table_path
from latexspark.storage.paths import is_uri, join_location, resolve_spark_source

ROW_CHANGED_MESSAGE = "latexspark: a row changed after the plan was made"
RUN_ID_COLUMN = "_latexspark_run"  # compared with the run id in a merge's condition, which the history records

_RUN_ID_PATTERN = rf"{RUN_ID_COLUMN}.*?(\d{{8}}-\d{{6}}-\d{{6}}-[0-9a-f]{{4}})"


class ConcurrentWriteError(InputError):
    def __init__(self, table: object) -> None:
        super().__init__(f"Another writer changed {table} meanwhile. This run changed no cell: run it again.")


class Commit(NamedTuple):
    version: int
    operation: str
    mode: str | None  # of a WRITE
    has_predicate: bool
    run_id: str | None  # of a merge by `apply` or `undo`
    old_column_path: str | None  # of a RENAME COLUMN
    new_column_path: str | None
    written_row_count: int


@dataclass(frozen=True)
class DeltaTable:
    spark: SparkSession
    path: str | None
    name: str | None = None

    def __str__(self) -> str:
        return str(self.path or self.name)

    @property
    def sql(self) -> str:
        return quote_table_path(self.path) if self.path else quote_table_name(str(self.name))

    def locate_companion(self, suffix: str) -> "DeltaTable":
        """Return a table stored with this one. In its directory, the leading `_` hides it from readers and VACUUM."""
        if self.path:
            return DeltaTable(self.spark, join_location(self.path, f"_{suffix}"))
        return DeltaTable(self.spark, None, f"{self.sql[:-1]}_{suffix}`")

    def exists(self) -> bool:
        return is_delta_table(self.spark, self.path) if self.path else self.spark.catalog.tableExists(self.sql)

    def read_rows(self, version: int | None = None) -> DataFrame:
        reader = self.spark.read if version is None else self.spark.read.option("versionAsOf", version)
        return reader.format("delta").load(resolve_spark_source(self.path)) if self.path else reader.table(self.sql)

    def write_rows(self, writer: DataFrameWriter) -> None:
        writer = writer.format("delta")
        with self._translate_errors():
            writer.save(resolve_spark_source(self.path)) if self.path else writer.saveAsTable(self.sql)

    def execute_sql(self, statement: str) -> list[Row]:
        with self._translate_errors():
            return self.spark.sql(statement).collect()

    def list_commits(self) -> list[Commit]:
        """Return the commits that the Delta log still has, oldest first."""
        parameters = F.col("operationParameters")
        commits = self.spark.sql(f"DESCRIBE HISTORY {self.sql}").select(
            "version",
            F.upper(F.coalesce("operation", F.lit(""))),
            parameters["mode"],
            (~parameters["predicate"].rlike(r'^\[?"?(true)?"?\]?$')).eqNullSafe(True),
            F.nullif(F.regexp_extract(parameters["predicate"], _RUN_ID_PATTERN, 1), F.lit("")),
            F.translate(parameters["oldColumnPath"], "`", ""),
            F.translate(parameters["newColumnPath"], "`", ""),
            F.expr("coalesce(try_cast(operationMetrics['numOutputRows'] AS bigint), 0)"),
        )
        return sorted(map(Commit._make, commits.collect()))

    def list_check_constraints(self) -> list[str]:
        properties = self._detail.properties
        return [condition for key, condition in properties.items() if key.startswith("delta.constraints.")]

    def check_log_store(self) -> None:
        check_log_store(self.spark, self._detail.location)

    @cached_property
    def _detail(self) -> Row:
        return self.execute_sql(f"DESCRIBE DETAIL {self.sql}")[0]

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Delta's exceptions have no common class in Python
            if is_write_conflict(error) or ROW_CHANGED_MESSAGE in str(error):
                raise ConcurrentWriteError(self) from None
            if is_constraint_violation(error):
                raise InputError(f"{self} refuses the changes, and is as it was. {summarize_error(error)}") from None
            raise


def check_log_store(spark: SparkSession, location: str) -> None:
    """Delta's default log store for S3 lets two drivers write the same version, and one commit is then lost."""
    scheme = location.partition(":")[0]
    if scheme not in ("s3", "s3a", "s3n") or "DATABRICKS_RUNTIME_VERSION" in os.environ:
        return
    key = f"spark.delta.logStore.{scheme}.impl"
    log_store = spark.conf.get(key, None) or spark.conf.get("spark.delta.logStore.class", None)
    if not log_store or log_store.endswith("S3SingleDriverLogStore"):
        raise InputError(
            f"{location} is on S3, where Delta's default log store can lose a commit if two programs write at once. "
            f"Pass --only-writer if nothing else writes to it during this run, or set {key} to a multi-cluster "
            "log store in every writer."
        )


def is_delta_table(spark: SparkSession, location: str) -> bool:
    if not is_uri(location) and Path(location).parent.is_dir():
        return has_local_commit(location)
    try:
        return bool(spark.read.format("delta").load(location).columns)
    except AnalysisException:
        return False


def has_local_commit(table_path: str) -> bool:
    return any(Path(table_path, "_delta_log").glob("*.json"))


def reset_default_collations(table: DataFrame) -> DataFrame:
    """A Connect client's strings reach the Delta log as `string collate UTF8_BINARY`, which other readers refuse.

    The server parses a type given as DDL, and leaves its default collation implicit.
    """
    if not is_connect(table.sparkSession):
        return table
    columns = (
        get_column(field.name).cast(field.dataType.simpleString()).alias(field.name, metadata=field.metadata)
        for field in table.schema
    )
    return table.select(*columns)
