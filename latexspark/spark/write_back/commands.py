"""`apply` and `undo`: plan from one version of the catalog, log the plan, and only then change the catalog."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from latexspark.errors import InputError, did_you_mean
from latexspark.progress import log, time_stage
from latexspark.spark.catalog.corrections import check_corrections_applied
from latexspark.spark.catalog.reader import Selection
from latexspark.spark.output.id_columns import expand_key
from latexspark.spark.output.tables import TableName, select_slice
from latexspark.spark.run.context import RunContext, start_run
from latexspark.spark.run.extraction_provenance import check_rules_unchanged
from latexspark.spark.run.run_log import RunLog, RunMetrics, record_run
from latexspark.spark.runtime.session_flags import disable_flag
from latexspark.spark.runtime.sql import look_up, union_all
from latexspark.spark.write_back.cell_tables import check_distinct_cells, open_cell_table
from latexspark.spark.write_back.change_log import ChangeLog, State, select_changes
from latexspark.spark.write_back.copy import check_copy_location, write_copy
from latexspark.spark.write_back.loss_causes import Observation
from latexspark.spark.write_back.merge import merge_changes
from latexspark.spark.write_back.observations import find_observations, select_observations, summarize_changes
from latexspark.spark.write_back.plan import UNDONE, join_cell_states, plan_apply, plan_undo, skip_constraint_violations
from latexspark.spark.write_back.products import read_output_table
from latexspark.spark.write_back.proposals import Proposals, open_proposals, write_proposals
from latexspark.spark.write_back.shift_checks import AttributeStatistics, check_withdrawals, collect_statistics
from latexspark.storage.paths import normalize_location

_CONSTRAINT_PROPAGATION_KEY = "spark.sql.constraintPropagation.enabled"


@dataclass(frozen=True, kw_only=True)
class ApplyOptions:
    dry_run: bool = False
    max_changes: int | None = None
    changes_only: bool = False
    to: str | Path | None = None
    refill: bool = False  # also fill the cells that were lost in bulk, by an unknown cause
    force_refill: bool = False  # also fill the cells that a person cleared or undid
    only_writer: bool = False

    def __post_init__(self) -> None:
        if self.changes_only and self.to:
            raise InputError("Give --changes-only or --to, not both: --to writes `changes` too.")

    @property
    def overridden_skips(self) -> list[str]:
        bulk_losses = [Observation.EMPTIED.value] if self.refill or self.force_refill else []
        return bulk_losses + ([Observation.CLEARED.value, UNDONE] if self.force_refill else [])


@dataclass(frozen=True)
class StoredPlan:
    rows: DataFrame
    counts: list[Row]  # attribute, action, reason, skipped, cell_count

    @property
    def changes(self) -> DataFrame:
        return self.rows.where(F.col("skipped").isNull()).drop("skipped")

    @property
    def change_count(self) -> int:
        return sum(row.cell_count for row in self.counts if not row.skipped)

    @property
    def changed_attributes(self) -> list[str]:
        return sorted({row.attribute for row in self.counts if not row.skipped})

    def count_withdrawals_by_reason(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for row in (row for row in self.counts if row.action == "withdraw" and not row.skipped):
            counts[row.reason] += row.cell_count
        return counts


class WriteBack:
    """One `apply` or `undo`, on a single version of the catalog."""

    def __init__(self, run: RunContext, run_log: RunLog) -> None:
        if not run.attributes:
            raise InputError("The config has no `attributes:` to fill.")
        self.run_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{token_hex(2)}"
        self._run, self._run_log, self._cell_table = run, run_log, open_cell_table(run)
        self._version = self._cell_table.source.version  # None unless it is a Delta table
        self.change_log = ChangeLog(self._cell_table)
        run_log.add_metrics(RunMetrics(input_version=self._version, changed_cell_count=0))
        check_distinct_cells(self._cell_table.labels)

    def apply_extractions(self, options: ApplyOptions) -> StoredPlan:
        merges = not (options.changes_only or options.to or (options.dry_run and self._version is None))
        if copy_location := options.to and normalize_location(options.to):
            check_copy_location(self._run, copy_location)
        extractions = self._read_extractions()
        writes_log = merges and not options.dry_run
        if writes_log:
            self._prepare_merge(options.only_writer)
        proposals = None if merges else open_proposals(self._cell_table)

        with time_stage("Checking the cells"):
            changes = self._read_changes(extractions, proposals)
            statistics = collect_statistics(join_cell_states(self._cell_table, extractions, summarize_changes(changes)))
            observations = self._find_observations(changes, statistics)
            if observations is not None and writes_log:
                self.change_log.append_rows(observations, State.OBSERVED)
                changes = self.change_log.read_effective()
            elif observations is not None:
                changes = changes.unionByName(observations)
        own_fill_count = sum(entry.own_fill_count for entry in statistics)
        plan = self._store_plan(
            plan_apply(
                self._cell_table,
                join_cell_states(self._cell_table, extractions, summarize_changes(changes)),
                has_own_fills=own_fill_count > 0,
                overridden_skips=options.overridden_skips,
                shifted_attributes=self._report_unit_shifts(statistics),
            )
        )
        self._check_plan(plan, options, own_fill_count)

        if writes_log:
            self._commit_plan(plan)
        elif not options.dry_run:
            write_proposals(self._run, plan.changes, proposals, observations)
            if copy_location:
                write_copy(self._cell_table, plan.changes, plan.changed_attributes, str(copy_location))
        return plan

    def undo_apply(self, run_id: str | None, *, dry_run: bool, only_writer: bool) -> StoredPlan:
        if not (run_ids := self.change_log.list_applies()):
            raise InputError(f"There is nothing to undo: no `apply` has changed {self.change_log.catalog}.")
        if (run_id := run_id or run_ids[-1]) not in run_ids:
            raise InputError(f"--run: no `apply` with the id {run_id} changed a cell. {did_you_mean(run_id, run_ids)}")
        if self._run.selection.attributes is None and (labels := self.change_log.list_unconfigured_columns(run_id)):
            raise InputError(
                f"That `apply` changed {', '.join(labels)}, which the config no longer fills. "
                "Put it back in the config, or undo the rest with --attributes."
            )
        if not dry_run:
            self._prepare_merge(only_writer)
        plan = self._store_plan(plan_undo(self._cell_table, self.change_log.read_effective(), run_id))
        if dry_run:
            return plan
        if any(row.reason for row in plan.counts):  # else the next `apply` would repair a reload with these fills
            lost_fills = plan.rows.dropna(subset="reason")
            observations = select_observations(lost_fills, F.lit(Observation.CLEARED.value), undoes=F.col("undoes"))
            self.change_log.append_rows(self._add_run_columns(observations), State.OBSERVED)
        self._commit_plan(plan)
        return plan

    def _read_extractions(self) -> DataFrame:
        extractions = select_slice(
            read_output_table(self._cell_table, "extractions"), None, list(self._cell_table.labels)
        )
        check_rules_unchanged(self._run)
        check_corrections_applied(extractions, self._run.config, self._run.corrections)
        return extractions

    def _read_changes(self, extractions: DataFrame, proposals: Proposals | None) -> DataFrame:
        logs = [self.change_log.read_effective()] if self.change_log.exists else []
        logs += [proposals.read_effective()] if proposals else []
        return union_all(logs) if logs else select_changes(extractions.limit(0))

    def _find_observations(self, changes: DataFrame, statistics: Sequence[AttributeStatistics]) -> DataFrame | None:
        if not (versions := [entry.checked_version for entry in statistics if entry.unobserved_count]):
            return None
        checked_version = min((version for version in versions if version is not None), default=None)
        summaries = summarize_changes(changes)
        return self._add_run_columns(find_observations(self._cell_table, self.change_log, summaries, checked_version))

    def _report_unit_shifts(self, statistics: Sequence[AttributeStatistics]) -> list[str]:
        shifts = [entry for entry in statistics if entry.has_unit_shift and not self._run.accept_shift]
        for entry in shifts:
            log.warning("%s", entry.describe_unit_shift(self._run.config.attributes[entry.attribute].unit))
        return [entry.attribute for entry in shifts]

    def _check_plan(self, plan: StoredPlan, options: ApplyOptions, own_fill_count: int) -> None:
        plan_title = self._run.output.describe_table(TableName.PLANNED_CHANGES)
        if options.max_changes is not None and plan.change_count > options.max_changes:
            raise InputError(
                f"This would change {plan.change_count:,} cells, and --max-changes is {options.max_changes:,}. "
                f"Nothing was changed; the plan is in {plan_title}."
            )
        if not (options.dry_run or self._run.accept_shift):
            check_withdrawals(plan.count_withdrawals_by_reason(), own_fill_count, plan_title)
        if emptied_count := sum(row.cell_count for row in plan.counts if row.skipped == Observation.EMPTIED):
            log.warning(
                "%s fills were removed in bulk, and the catalog's history does not show whether by a reload or by a "
                "person. They stay empty until `apply --refill`.",
                f"{emptied_count:,}",
            )

    def _prepare_merge(self, only_writer: bool) -> None:
        if self._version is None:
            raise InputError(
                f"{self.change_log.catalog} is not a Delta table, so it cannot be changed in one commit. "
                "--changes-only lists the changes, and --to PATH writes a filled copy."
            )
        if not only_writer:
            self.change_log.catalog.check_log_store()
        self.change_log.prepare_for_writing()

    def _commit_plan(self, plan: StoredPlan) -> None:
        if not plan.change_count:
            return
        with time_stage("Changing cells"):
            self.change_log.append_rows(plan.changes, State.PENDING)
            try:
                merge_changes(self._cell_table, plan.changes, plan.changed_attributes, self.run_id)
            except InputError:
                self.change_log.set_state(self.run_id, State.ABANDONED)
                raise
            self.change_log.set_state(self.run_id, State.APPLIED)
        self._run_log.add_metrics(RunMetrics(changed_cell_count=plan.change_count))

    def _add_run_columns(self, changes: DataFrame) -> DataFrame:
        label, version = look_up(self._cell_table.labels, F.col("attribute")), F.lit(self._version).cast("long")
        return changes.withColumns({"run_id": F.lit(self.run_id), "catalog_version": version, "column": label})

    def _store_plan(self, rows: DataFrame) -> StoredPlan:
        """Every later step reads the plan from a table, so that all of them see the same one."""
        with time_stage("Planning"):
            plan = self._write_plan(self._add_run_columns(rows))
            needs_check = plan.change_count and self._version is not None
            if needs_check and (constraints := self.change_log.catalog.list_check_constraints()):
                rows = skip_constraint_violations(plan.rows, self._cell_table, constraints, plan.changed_attributes)
                return self._write_plan(rows)
            return plan

    def _write_plan(self, rows: DataFrame) -> StoredPlan:
        self._run.output.write(TableName.PLANNED_CHANGES, rows.drop("state"))
        stored_rows = self._run.output.read(TableName.PLANNED_CHANGES).where(F.col("run_id") == self.run_id)
        counts = stored_rows.groupBy("attribute", "action", "reason", "skipped").agg(F.count("*").alias("cell_count"))
        return StoredPlan(stored_rows, counts.collect())


@contextmanager
def start_write_back(run: RunContext, command: str) -> Iterator[WriteBack]:
    with record_run(run, command, reads_catalog=False) as run_log, _disable_constraint_propagation(run.spark):
        yield WriteBack(run, run_log)


def _disable_constraint_propagation(spark: SparkSession) -> AbstractContextManager[None]:
    """That optimization takes time quadratic in the number of columns that a merge writes."""
    return disable_flag(spark, _CONSTRAINT_PROPAGATION_KEY)


def apply(
    spark: SparkSession,
    config: str | Path,
    output: str | Path,
    *,
    where: str | None = None,
    attributes: Sequence[str] | None = None,
    sample: int | None = None,
    accept_shift: bool = False,
    **options: Any,
) -> DataFrame:
    """Merge the accepted values of `output` into the catalog's empty cells, and return the plan with its skipped cells.

    `options` are the fields of `ApplyOptions`: `dry_run`, `max_changes`, `changes_only`, `to`, `refill`,
    `force_refill` and `only_writer`.
    """
    apply_options = ApplyOptions(**options)
    with (
        start_run(config, output, Selection(where, attributes, sample), spark, accept_shift=accept_shift) as run,
        start_write_back(run, "apply") as write_back,
    ):
        return expand_key(write_back.apply_extractions(apply_options).rows)


def undo(
    spark: SparkSession,
    config: str | Path,
    output: str | Path,
    *,
    where: str | None = None,
    attributes: Sequence[str] | None = None,
    sample: int | None = None,
    run_id: str | None = None,
    dry_run: bool = False,
    only_writer: bool = False,
) -> DataFrame:
    """Restore the cells that one `apply` changed, by default the last, and return the plan with its skipped cells."""
    with (
        start_run(config, output, Selection(where, attributes, sample), spark) as run,
        start_write_back(run, "undo") as write_back,
    ):
        return expand_key(write_back.undo_apply(run_id, dry_run=dry_run, only_writer=only_writer).rows)
