"""The `changes` table: what each run wrote to which cell, and what the cell held before.

Merged changes are logged beside the catalog, so that any output directory finds them.
"""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import cached_property

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from latexspark.catalog.column_names import fold_name
from latexspark.spark.output.id_columns import expand_key, fold_key
from latexspark.spark.runtime.delta import Commit, ConcurrentWriteError, DeltaTable, reset_default_collations
from latexspark.spark.runtime.sql import escape_regex, look_up, quote_literal
from latexspark.spark.write_back.cell_encoding import holds_change
from latexspark.spark.write_back.cell_tables import CellTable, locate_cell_table
from latexspark.spark.write_back.products import convert_key

CHANGE_COLUMNS = {
    "attribute": "string",
    "action": "string",
    "old_value": "string",
    "new_value": "string",
    "old_unit": "string",
    "new_unit": "string",
    "evidence": "string",
    "field": "string",
    "reason": "string",
    "confidence": "double",
    "model_id": "string",
    "text_hash": "string",
    "depth": "int",
    "unit_depth": "int",
    "undoes": "string",
    "column": "string",
    "run_id": "string",
    "catalog_version": "long",
    "state": "string",
}
_RENAMED_THROUGH_KEY = "latexspark.renamed_through"  # metadata of `column`: the last catalog rename that it reflects


class State(StrEnum):
    PENDING = "pending"
    APPLIED = "applied"
    ABANDONED = "abandoned"
    PROPOSED = "proposed"
    OBSERVED = "observed"  # not a change of ours: see observations.py


def has_state(*states: State) -> Column:
    return F.col("state").isin([state.value for state in states])


def select_changes(rows: DataFrame, **values: Column) -> DataFrame:
    """Return `key` and CHANGE_COLUMNS, taken from `values` or null, followed by any other `values`."""
    columns = {name: values.pop(name, F.lit(None)).cast(type_sql) for name, type_sql in CHANGE_COLUMNS.items()}
    return rows.select("key", *(value.alias(name) for name, value in (columns | values).items()))


def upgrade_changes(changes: DataFrame, cell_table: CellTable) -> DataFrame:
    """Return stored changes with the present ids, and with the columns that their release lacked."""
    stored_columns = {name: F.col(name) for name in changes.columns if name != "key"}
    return select_changes(convert_key(changes, cell_table, "changes"), **stored_columns)


def resolve_attributes(changes: DataFrame, cell_table: CellTable, logged_cells: Iterable[Row]) -> DataFrame:
    """Keep the changes to the run's attributes, under their present names.

    `logged_cells` are the distinct `column` and `attribute` pairs of `changes`. A change belongs to the attribute that
    fills its column. If the table has no such column any more, it belongs to the attribute of the same name.
    """
    by_label = {fold_name(label): name for name, label in cell_table.labels.items()}
    by_label |= {label: name for name, label in cell_table.labels.items()}
    attributes = {}
    for label, logged_name in logged_cells:
        if name := by_label.get(label) or by_label.get(fold_name(label)):
            attributes[label] = name
        elif logged_name in cell_table.labels and not cell_table.has_label(label):
            attributes.setdefault(label, logged_name)
    return changes.withColumn("attribute", look_up(attributes, F.col("column")).cast("string")).dropna(
        subset="attribute"
    )


def locate_change_log(catalog: DeltaTable) -> DeltaTable:
    return catalog.locate_companion("latexspark_changes")


class ChangeLog:
    """The changes that were merged into one catalog, as of the version that `cell_table` reads."""

    def __init__(self, cell_table: CellTable) -> None:
        self._cell_table, self.catalog = cell_table, locate_cell_table(cell_table.run)
        self.table = locate_change_log(self.catalog)
        self.exists = cell_table.source.version is not None and self.table.exists()

    @cached_property
    def commits(self) -> list[Commit]:
        return [] if self._cell_table.source.version is None else self.catalog.list_commits()

    @property
    def is_catalog_recreated(self) -> bool:
        """Whether the history starts at version 0 and yet lacks our merges."""
        is_merged = any(commit.run_id for commit in self.commits)
        return bool(self._list_applied_runs()) and self.commits[0].version == 0 and not is_merged

    def read_all(self) -> DataFrame:
        """Return the rows about the run's attributes, in any state."""
        return resolve_attributes(self._read_upgraded(), self._cell_table, self._summary.cells)

    def read_effective(self) -> DataFrame:
        """Return the observations, and the changes that reached the catalog."""
        run_ids = [run.run_id for run in self._summary.runs if self._states[run.run_id] != State.APPLIED]
        return self.read_all().where(has_state(State.OBSERVED) | ~F.col("run_id").isin(run_ids))

    def list_applies(self) -> list[str]:
        """Return the ids of the `apply` runs that changed a cell, oldest first."""
        return [run.run_id for run in self._list_applied_runs() if not run.undoes]

    def list_unconfigured_columns(self, run_id: str) -> list[str]:
        """Return the columns that the run `run_id` changed, and that none of this run's attributes fills."""
        is_in_run = (F.col("run_id") == run_id) & ~has_state(State.OBSERVED)
        labels = self._read_upgraded().where(is_in_run).join(self.read_all(), "column", "left_anti")
        return sorted(row.column for row in labels.select("column").distinct().collect())

    def append_rows(self, changes: DataFrame, state: State) -> None:
        # A partition for each run, so that setting one run's state rewrites, and conflicts with, no other.
        rows = reset_default_collations(expand_key(changes.withColumn("state", F.lit(state.value))))
        self.table.write_rows(rows.write.mode("append").option("mergeSchema", True).partitionBy("run_id"))

    def set_state(self, run_id: str, state: State) -> None:
        with suppress(ConcurrentWriteError):  # a concurrent run is setting the same state
            self.table.execute_sql(
                f"UPDATE {self.table.sql} SET state = '{state}' "
                f"WHERE run_id = {quote_literal(run_id)} AND state != '{State.OBSERVED}'"
            )

    def prepare_for_writing(self) -> None:
        """Store the outcome of interrupted runs, and the catalog's present id columns and column names."""
        if not self.exists:
            return
        for run in self._summary.runs:
            if self._states[run.run_id] != run.state:
                self.set_state(run.run_id, self._states[run.run_id])
        stored, upgraded = fold_key(self.table.read_rows()), self._read_upgraded()
        if self._list_new_renames(stored) or stored.select("key.*").dtypes != upgraded.select("key.*").dtypes:
            metadata = {_RENAMED_THROUGH_KEY: self._cell_table.source.version}
            rows = reset_default_collations(expand_key(upgraded.withMetadata("column", metadata)))
            writer = rows.write.partitionBy("run_id")
            self.table.write_rows(
                writer.mode("overwrite").options(overwriteSchema=True, partitionOverwriteMode="static")
            )

    def _read_upgraded(self) -> DataFrame:
        stored, label = fold_key(self.table.read_rows()), F.col("column")
        for commit in self._list_new_renames(stored):
            old_prefix = rf"\A{escape_regex(str(commit.old_column_path))}(?=\.|\z)"
            pattern = F.when(F.col("catalog_version") < commit.version, old_prefix).otherwise("(?!)")
            label = F.regexp_replace(label, pattern, F.lit(escape_regex(str(commit.new_column_path))))
        return upgrade_changes(stored.withColumn("column", label), self._cell_table)

    def _list_new_renames(self, stored: DataFrame) -> list[Commit]:
        if self._cell_table.run.config.catalog.values:  # its labels are values, not column names
            return []
        first_version = stored.schema["column"].metadata.get(_RENAMED_THROUGH_KEY, -1) + 1
        versions = range(first_version, (self._cell_table.source.version or 0) + 1)
        return [commit for commit in self.commits if commit.old_column_path and commit.version in versions]

    def _list_applied_runs(self) -> list[Row]:
        return sorted(run for run in self._summary.runs if self._states[run.run_id] == State.APPLIED)

    @cached_property
    def _summary(self) -> Row:
        if not self.exists:
            return Row(runs=[], cells=[])
        run = F.when(~has_state(State.OBSERVED), F.struct("run_id", "state", "catalog_version", "undoes"))
        cell = F.struct("column", "attribute")
        return (
            self._read_upgraded().agg(F.collect_set(run).alias("runs"), F.collect_set(cell).alias("cells")).collect()[0]
        )

    @cached_property
    def _states(self) -> dict[str, State]:
        merged_run_ids, states = {commit.run_id for commit in self.commits}, {}
        for run in self._summary.runs:
            # An abandoned run is searched for again, since its merge may only have been slow.
            if run.state == State.APPLIED or run.run_id in merged_run_ids:
                states[run.run_id] = State.APPLIED
            elif run.state == State.PENDING and self.commits[0].version > run.catalog_version + 1:
                states[run.run_id] = self._infer_state(run.run_id)
            else:
                states[run.run_id] = State.ABANDONED
        return states

    def _infer_state(self, run_id: str) -> State:
        """A merge is atomic, so its cells hold mostly their new values if it was committed, and else their old ones."""
        cells = self._cell_table.join_cells(
            self.read_all().where((F.col("run_id") == run_id) & has_state(State.PENDING))
        )
        new_count, old_count = (
            F.count_if(
                holds_change(F.col("cell"), F.struct(F.col(value).alias("new_value"), F.col(unit).alias("new_unit")))
            )
            for value, unit in [("new_value", "new_unit"), ("old_value", "old_unit")]
        )
        balance, cell_count = cells.agg(new_count - old_count, F.count("*")).collect()[0]
        if not cell_count:  # that run changed only attributes that this one does not select
            return State.PENDING
        return State.APPLIED if balance > 0 else State.ABANDONED
