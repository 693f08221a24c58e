"""The output directory of a job, and its Delta tables."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any
from uuid import uuid4

from pyspark.sql import Column, DataFrame, DataFrameWriter, SparkSession
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.spark.output.id_columns import describe_id_columns, expand_key, fold_key
from latexspark.spark.runtime.arrow_batches import is_connect
from latexspark.spark.runtime.delta import has_local_commit, is_delta_table, reset_default_collations
from latexspark.spark.runtime.errors import find_missing_connector, is_delta_missing, is_write_conflict
from latexspark.spark.runtime.settings import is_local_master
from latexspark.spark.runtime.sql import escape_glob, get_column, quote_table_name, quote_table_path
from latexspark.storage.files import delete_file, location_exists, read_bytes, write_bytes
from latexspark.storage.lease import hold_lease
from latexspark.storage.paths import (
    contains_location,
    is_uri,
    join_location,
    normalize_location,
    to_spark_uri,
)

Provenance = dict[str, Any]
"""What a table or a file was computed from."""

_PROVENANCE_KEY = "latexspark.stamp"  # in the last column's metadata, so that it is committed with the rows


class TableName(StrEnum):
    ALIASES = "aliases"
    ANNOTATIONS = "annotations"
    EXTRACTIONS = "extractions"
    REJECTS = "rejects"
    FINGERPRINTS = "fingerprints"
    RUNS = "runs"
    PLANNED_CHANGES = "planned_changes"
    CHANGES = "changes"
    CONFLICTS = "conflicts"
    KEYPHRASES = "keyphrases"
    KEYPHRASE_REJECTS = "keyphrase_rejects"
    COMPARISONS = "comparisons"
    COMPARISON_REJECTS = "comparison_rejects"
    PARSES = "parses"
    PROJECTIONS = "projections"


class OutputDirectory:
    """OUT. With a `schema` it holds only files, and the tables are named tables in that schema.

    It never writes a table over any of `inputs`, nor over a named table that it did not create.
    """

    def __init__(
        self, spark: SparkSession, location: str | Path, inputs: Sequence[str] = (), schema: str | None = None
    ) -> None:
        self.spark = spark
        self.location = normalize_location(location)
        self._inputs, self._schema = inputs, schema
        self._check_lease: Callable[[], None] | None = None

    def get_location(self, name: str) -> str:
        return join_location(self.location, name)

    def _get_spark_uri(self, name: str) -> str:
        return to_spark_uri(self.get_location(name))

    def describe_table(self, name: str) -> str:
        """Return a table's name or path, for a message."""
        return f"{self._schema}.{name}" if self._schema else self.get_location(name)

    def quote_table(self, name: str) -> str:
        return (
            quote_table_name(self.describe_table(name)) if self._schema else quote_table_path(self._get_spark_uri(name))
        )

    def exists(self, name: str) -> bool:
        if self._schema:
            return self.spark.catalog.tableExists(self.quote_table(name))
        return (
            is_delta_table(self.spark, self.get_location(name))
            if is_uri(self.location)
            else has_local_commit(self.get_location(name))
        )

    @contextmanager
    def hold_lease(self) -> Iterator[None]:
        """Exclude other runs for the block, or raise if one is running."""
        try:
            with hold_lease(self.location) as self._check_lease:
                yield
        finally:
            self._check_lease = None

    def check_reachable(self) -> None:
        """Refuse a session without Delta, or without a connector for OUT, now and not at the first write."""
        try:
            self.spark.read.format("delta").load(self._get_spark_uri("_probe")).schema  # noqa: B018 (Connect is lazy)
        except Exception as error:
            if is_delta_missing(error):
                raise InputError(
                    "This Spark session has no Delta Lake. Start it with Delta's jars, extension and catalog."
                ) from None
            if cause := find_missing_connector(error):
                raise InputError(f"Spark has no connector for {self.location}: {cause}.") from None
        if self._schema and not self.spark.catalog.databaseExists(quote_table_name(self._schema)):
            raise InputError(f"output_schema: there is no schema {self._schema}. Make it with CREATE SCHEMA.")
        if not self._schema and self._get_spark_uri("").startswith("file:") and not _is_local_mode(self.spark):
            self._check_shared_directory()
        try:
            location_exists(self.get_location("_probe"))
        except (InputError, OSError) as error:
            raise InputError(
                f"The driver cannot access OUT, where it writes the models: {error}\n"
                "On Spark Connect it needs credentials of its own. With Unity Catalog, give a path in a Volume."
            ) from None

    def _check_shared_directory(self) -> None:
        """Refuse a local OUT that an executor cannot read. Its table files would be left on the executors' disks."""
        directory = _find_existing_ancestor(self.location)  # a run that is refused must not create OUT
        probe_path = directory / f"latexspark-probe-{uuid4().hex}"
        try:
            write_bytes(probe_path, b"probe")
            try:
                self.spark.read.text(escape_glob(to_spark_uri(str(probe_path)))).collect()
            except Exception as error:
                if probe_path.name not in str(error):
                    raise
                raise InputError(
                    f"OUT is the local directory {self.location}, which Spark's executors cannot read. "
                    "Give a storage URI, such as hdfs:///shop/out, or a directory that every node mounts."
                ) from None
        finally:
            delete_file(probe_path)

    def read_table(self, name: str) -> DataFrame:
        """Return a table as users see it, with the id columns."""
        if not self.exists(name):
            container = self._schema or self.location
            raise InputError(f"There is no `{name}` table in {container}. Run the stage that writes it first.")
        if self._schema:
            return self.spark.read.table(self.quote_table(name))
        return self.spark.read.format("delta").load(self._get_spark_uri(name))

    def read(self, name: str) -> DataFrame:
        """Return a table with `key` in place of the id columns."""
        return fold_key(self.read_table(name))

    def read_provenance(self, name: str) -> Provenance:
        """Return what `write` was last given, which is empty if the table does not exist."""
        return (
            json.loads(self.read_table(name).schema[-1].metadata.get(_PROVENANCE_KEY, "{}"))
            if self.exists(name)
            else {}
        )

    def read_file_provenance(self, name: str) -> Provenance:
        """Return the provenance of a result that is not a table."""
        file = self.get_location(f"_state/{name}.json")
        return json.loads(read_bytes(file)) if location_exists(file) else {}

    def write_file_provenance(self, name: str, provenance: Provenance) -> None:
        write_bytes(self.get_location(f"_state/{name}.json"), json.dumps(provenance).encode())

    def write(self, name: str, frame: DataFrame, provenance: Provenance | None = None) -> None:
        writer = _attach_provenance(frame, provenance).write.mode("overwrite").option("overwriteSchema", True)
        # Rows are in the catalog's order, so statistics on the columns after the id would skip no file.
        self._commit(name, writer.option("delta.dataSkippingNumIndexedCols", 2))

    def append(self, name: str, frame: DataFrame) -> None:
        """An existing table keeps its provenance."""
        self._commit(name, _attach_provenance(frame, None).write.mode("append").option("mergeSchema", True))

    def replace_slice(
        self,
        name: str,
        frame: DataFrame,
        keys: DataFrame | None,
        attributes: Sequence[str] | None,
        provenance: Provenance | None = None,
    ) -> None:
        """In one commit, replace the rows of `keys` and `attributes` by `frame`. None means all."""
        keys = keys if "key" in frame.columns else None
        attributes = attributes if "attribute" in frame.columns else None
        if (keys is None and attributes is None) or not self.exists(name):
            return self.write(name, frame, provenance)
        stored_rows = self.read(name)
        if describe_id_columns(stored_rows) != describe_id_columns(frame):
            raise InputError(
                f"{self.describe_table(name)} has the id {describe_id_columns(stored_rows)}, and the catalog has "
                f"{describe_id_columns(frame)}. Run on the whole catalog, or into another OUT."
            )
        is_replaced = _has_attribute(attributes)
        if keys is None:
            kept = stored_rows.where(~is_replaced)
        else:
            selected_keys = keys.select(F.col("key").alias("selected_key"))
            kept = stored_rows.join(selected_keys, (F.col("key") == F.col("selected_key")) & is_replaced, "left_anti")
        return self.write(name, frame.unionByName(kept, allowMissingColumns=True), provenance)

    def require_lease(self) -> None:
        if self._check_lease:
            self._check_lease()

    def _commit(self, name: str, writer: DataFrameWriter) -> None:
        self.require_lease()
        if not self._schema:
            _check_no_overlap(self.get_location(name), self._inputs)
        elif self.exists(name) and not any(_PROVENANCE_KEY in field.metadata for field in self.read_table(name).schema):
            raise InputError(f"{self.describe_table(name)} was not made by latexspark. Choose another `output_schema`.")
        try:
            if self._schema:
                writer.format("delta").saveAsTable(self.quote_table(name))
            else:
                writer.format("delta").save(self._get_spark_uri(name))
        except Exception as error:
            if is_write_conflict(error):
                raise InputError(
                    f"Another writer changed {self.describe_table(name)}, and its rows stay. Run again."
                ) from None
            raise


def select_slice(rows: DataFrame, keys: DataFrame | None, attributes: Sequence[str] | None = None) -> DataFrame:
    """Return the rows that `OutputDirectory.replace_slice` would replace."""
    rows = rows.where(_has_attribute(attributes))
    return rows if keys is None else rows.join(keys, "key", "left_semi")


def _has_attribute(attributes: Sequence[str] | None) -> Column:
    """A row without an attribute is about the whole product, and goes with any of its attributes."""
    attribute = F.col("attribute")
    return F.lit(True) if attributes is None else attribute.isNull() | attribute.isin(list(attributes))


def _attach_provenance(frame: DataFrame, provenance: Provenance | None) -> DataFrame:
    table = reset_default_collations(expand_key(frame))
    *others, last = table.schema
    last_column = get_column(last.name).alias(
        last.name, metadata=last.metadata | {_PROVENANCE_KEY: json.dumps(provenance or {})}
    )
    return table.select(*(get_column(field.name) for field in others), last_column)


def _is_local_mode(spark: SparkSession) -> bool:
    return not is_connect(spark) and is_local_master(str(spark.sparkContext.master))


def _find_existing_ancestor(location: str) -> Path:
    return next(path for path in (Path(location), *Path(location).parents) if path.exists())


def check_output(location: str | Path, inputs: Sequence[str]) -> None:
    """Refuse an OUT that cannot take tables, or whose tables would land on the catalog."""
    location = normalize_location(location)
    for name in (*TableName, "models", "held_back", "_state"):
        _check_no_overlap(join_location(location, name), inputs)
    if not is_uri(location):
        nearest = _find_existing_ancestor(location)
        if not nearest.is_dir():
            raise InputError(f"OUT must be a directory, and {nearest} is a file.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write OUT: no permission for {nearest}.")


def _check_no_overlap(target: str, inputs: Sequence[str]) -> None:
    for source in inputs:
        if contains_location(source, target) or contains_location(target, source):
            raise InputError(f"Writing {target} would change the catalog at {source}. Choose another OUT.")
