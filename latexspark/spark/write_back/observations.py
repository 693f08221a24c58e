"""Finds the fills that the catalog has lost or regained since the last run, and attributes each loss.

The result is stored in the change log, since the catalog's history expires and a later reload would hide the cause.
"""

import re

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.spark.catalog.sources import Source
from latexspark.spark.runtime.sql import union_all
from latexspark.spark.write_back.cell_encoding import holds_change
from latexspark.spark.write_back.cell_tables import CELL_KEY, NO_ROW_DEPTH, CellTable, LongCellTable, open_cell_table
from latexspark.spark.write_back.change_log import CHANGE_COLUMNS, ChangeLog, State, has_state, select_changes
from latexspark.spark.write_back.loss_causes import LoadHistory, Observation, is_load_commit

_UNREADABLE_VERSION_PATTERN = (
    r"FILE_NOT_EXIST|FileNotFoundException|VersionNotFound|VERSION_NOT_FOUND|TRUNCATED_TRANSACTION_LOG|TIME_TRAVEL"
)
_NO_VERSION = -1
_PRESENT_VERSION = 2**62  # sorts after every examined version, and stands in for a catalog without versions


def summarize_changes(changes: DataFrame) -> DataFrame:
    """Return, for each cell: our `last` change, our `first` since it was last empty, and the `loss` of the last."""
    change, is_observation, run_id = F.struct(*CHANGE_COLUMNS), has_state(State.OBSERVED), F.col("run_id")
    cells = changes.groupBy(CELL_KEY).agg(
        F.max_by(change, F.when(~is_observation, run_id)).alias("last"),
        F.max_by(change, F.when(F.col("action") == "fill", run_id)).alias("first"),
        F.max(F.when(is_observation, F.struct("run_id", "action"))).alias("observation"),
        F.max(F.when(F.col("undoes").isNull(), F.struct("run_id", "catalog_version"))).alias("last_check"),
    )
    is_lost = (F.col("observation.run_id") > F.col("last.run_id")) & (
        F.col("observation.action") != Observation.RESTORED.value
    )
    return cells.withColumn("loss", F.when(is_lost, F.col("observation.action"))).drop("observation")


def is_own_fill() -> Column:
    """Return whether `cell` holds a value of ours, for rows of `summarize_changes` that are joined to their cells."""
    cell, last = F.col("cell"), F.col("last")
    is_retyped = F.col("loss").eqNullSafe(Observation.CLEARED.value)  # a person removed it, so a person put it back
    is_original = last["new_value"].eqNullSafe(F.col("first.old_value"))  # a placeholder that the config has dropped
    return last.isNotNull() & ~cell["is_empty"] & ~is_retyped & ~is_original & holds_change(cell, last)


def needs_observation() -> Column:
    """Return whether a fill has been lost or regained without a record, for the same rows as `is_own_fill`."""
    return _is_tracked() & (holds_change(F.col("cell"), F.col("last")) == F.col("loss").isNotNull())


def _is_tracked() -> Column:
    return F.col("last.action").isin("fill", "update") & ~F.col("loss").eqNullSafe(Observation.CLEARED.value)


def find_observations(
    cell_table: CellTable, change_log: ChangeLog, summaries: DataFrame, checked_version: int | None
) -> DataFrame:
    """Return a change log row for each cell that `needs_observation`.

    `summaries` are rows of `summarize_changes`, and `checked_version` is the version that they were last checked at.
    """
    commits, version = change_log.commits, cell_table.source.version
    if version is None or checked_version is None or checked_version > version or change_log.is_catalog_recreated:
        return _attribute_losses(cell_table, summaries, LoadHistory(load_commits=[], is_complete=False), {})
    is_long_table = isinstance(cell_table, LongCellTable)
    load_commits = [
        commit
        for commit in commits
        if checked_version < commit.version <= version and is_load_commit(commit, is_long_table=is_long_table)
    ]
    history = LoadHistory(load_commits=load_commits, is_complete=commits[0].version <= checked_version + 1)
    try:
        past_tables = {
            past_version: open_cell_table(cell_table.run, Source(change_log.catalog.read_rows(past_version)))
            for past_version in history.list_examined_versions()
            if past_version < version
        }
        return _attribute_losses(cell_table, summaries, history, past_tables)
    except Exception as error:  # the columns had other names then, or VACUUM has deleted the files
        if not isinstance(error, InputError) and not re.search(_UNREADABLE_VERSION_PATTERN, str(error)):
            raise
        return _attribute_losses(cell_table, summaries, LoadHistory(load_commits=load_commits, is_complete=False), {})


def _attribute_losses(
    cell_table: CellTable, summaries: DataFrame, history: LoadHistory, past_tables: dict[int, CellTable]
) -> DataFrame:
    fills = _find_last_held_versions(cell_table, summaries.where(_is_tracked()), past_tables)
    held_version, is_absent, was_lost = F.col("held_version"), F.col("is_absent"), F.col("loss").isNotNull()
    groups = fills.where(~was_lost).groupBy(held_version, is_absent, "planned_version").count().collect()

    is_held = held_version == _PRESENT_VERSION
    action = F.when(was_lost | is_held, F.when(was_lost & is_held, Observation.RESTORED.value))
    for version, are_absent in {(group.held_version, group.is_absent) for group in groups}:
        if version == _PRESENT_VERSION:
            continue
        existing_groups = [group for group in groups if version == _NO_VERSION or group.planned_version < version]
        cause = history.find_cause(
            after_version=None if version == _NO_VERSION else version,
            until_version=min((later for later in past_tables if later > version), default=cell_table.source.version),
            lost_count=sum(group["count"] for group in existing_groups if group.held_version == version),
            held_count=sum(group["count"] for group in existing_groups if group.held_version >= version),
            is_absent=are_absent,
        )
        action = action.when((held_version == version) & (is_absent == are_absent), cause.value)
    return select_observations(fills, action).dropna(subset="action")


def select_observations(cells: DataFrame, action: Column, **values: Column) -> DataFrame:
    return select_changes(
        cells, attribute=F.col("attribute"), action=action, state=F.lit(State.OBSERVED.value), **values
    )


def _find_last_held_versions(
    cell_table: CellTable, summaries: DataFrame, past_tables: dict[int, CellTable]
) -> DataFrame:
    """Return each fill's `held_version`, the newest that holds it, and whether its product `is_absent` now."""
    planned_version = F.coalesce("last.catalog_version", F.lit(_NO_VERSION)).alias("planned_version")
    fills = summaries.select(*CELL_KEY, "loss", planned_version, "last.new_value", "last.new_unit")

    def get_held_version(version: int) -> Column:
        # Up to `planned_version`, the same value was an earlier fill.
        is_held = holds_change(F.col("cell"), F.struct("new_value", "new_unit")) & (F.col("planned_version") < version)
        return F.when(is_held, F.lit(version).cast("long")).otherwise(_NO_VERSION)

    has_no_product = (F.col("cell.depth") == NO_ROW_DEPTH) & F.lit(not isinstance(cell_table, LongCellTable))
    cells = union_all(
        table.join_cells(fills).select(
            *CELL_KEY,
            "loss",
            "planned_version",
            get_held_version(version).alias("held_version"),
            (has_no_product & F.lit(version == _PRESENT_VERSION)).alias("is_absent"),
        )
        for version, table in (past_tables | {_PRESENT_VERSION: cell_table}).items()
    )
    return cells.groupBy(*CELL_KEY, "loss", "planned_version").agg(
        *(F.max(name).alias(name) for name in ("held_version", "is_absent"))
    )
