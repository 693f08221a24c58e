"""The `runs` table: one row for each command, built from the metrics that its stages return."""

import errno
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from pyspark.sql import functions as F

from latexspark.attributes.metrics import MatchCounts
from latexspark.errors import InputError
from latexspark.progress import collect_stage_seconds, time_stage
from latexspark.redaction import redact_secrets
from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_package_digest
from latexspark.spark.runtime.errors import is_disk_full, summarize_error

_RUNS_SCHEMA = """
    run_id string, command string, started timestamp, finished timestamp, error string,
    config string, config_path string, selection string, input_version bigint, code_hash string,
    model_id string, held_back string,
    products bigint, redone bigint, changed bigint, rejects map<string, bigint>, seconds map<string, double>,
    attributes array<struct<
        attribute string, can_fill bigint, unsure bigint, agree bigint, conflict bigint,
        precision double, recall double, f1 double
    >>
"""


@dataclass(frozen=True, kw_only=True)
class RunMetrics:
    """The result of a stage. A field that the stage does not measure is None or empty."""

    input_version: int | None = None  # of a Delta catalog
    product_count: int | None = None
    model_id: str | None = None
    scores: Mapping[str, MatchCounts] = field(default_factory=dict)  # on held-out values, by attribute
    skipped_attributes: Mapping[str, str] = field(default_factory=dict)  # why the model did not learn each
    unverified_attributes: Mapping[str, str] = field(default_factory=dict)  # what would verify each
    held_back_reason: str | None = None  # why the newly trained model is not in use
    redone_count: int | None = None  # ids whose rows were recomputed or deleted
    changed_cell_count: int | None = None
    status_counts: Mapping[str, Mapping[str, int]] = field(
        default_factory=dict
    )  # by attribute, then by column of the summary
    reject_counts: Mapping[str, int] = field(default_factory=dict)  # by reason


class RunLog:
    """Accumulates stage results, so that the row of a failed run has those of its completed stages."""

    def __init__(self) -> None:
        self.metrics = RunMetrics()

    def add_metrics(self, metrics: RunMetrics) -> None:
        measured = {name: value for name, value in vars(metrics).items() if value not in (None, {})}
        self.metrics = replace(self.metrics, **measured)


@contextmanager
def record_run(run: RunContext, command: str, *, reads_catalog: bool = True) -> Iterator[RunLog]:
    """Hold the lease on the output directory, and append a row to `runs` whether or not the block raises."""
    start_time, run_log = datetime.now(UTC), RunLog()
    with collect_stage_seconds() as stage_seconds:
        if reads_catalog:  # before the lease, so that an unreadable catalog leaves no output directory
            with time_stage("Checking the catalog"):
                run_log.add_metrics(RunMetrics(input_version=run.catalog.version, product_count=run.catalog.size))

        def append_row(error_message: str | None) -> None:
            outcome = {"command": command, "error": error_message, "seconds": stage_seconds}
            _append_row(run, start_time, outcome | _format_metrics(run_log.metrics))

        with run.output.hold_lease():
            try:
                yield run_log
            except Exception as error:
                with suppress(Exception):  # the same fault may break this write, and `error` is the one to report
                    append_row(redact_secrets(str(error) if isinstance(error, InputError) else summarize_error(error)))
                if is_disk_full(error):
                    message = "The disk is full. Earlier tables and models are intact: free some space, and run again."
                    raise OSError(errno.ENOSPC, message) from error
                raise
            append_row(None)


def find_last_run(run: RunContext, commands: Sequence[str]) -> dict[str, Any] | None:
    """Return the newest `runs` row of any of `commands` that succeeded."""
    if not run.output.exists(TableName.RUNS):
        return None
    successes = run.output.read_table(TableName.RUNS).where(
        F.col("error").isNull() & F.col("command").isin(list(commands))
    )
    row = successes.orderBy(F.desc("started")).first()
    return row.asDict() if row else None


def _format_metrics(metrics: RunMetrics) -> dict[str, Any]:
    attributes = [
        {"attribute": name, "precision": score.precision, "recall": score.recall, "f1": score.f1}
        | dict(metrics.status_counts.get(name, {}))
        for name, score in metrics.scores.items()
    ]
    return {
        "input_version": metrics.input_version,
        "model_id": metrics.model_id,
        "held_back": metrics.held_back_reason,
        "products": metrics.product_count,
        "redone": metrics.redone_count,
        "changed": metrics.changed_cell_count,
        "rejects": metrics.reject_counts,
        "attributes": attributes,
    }


def _append_row(run: RunContext, start_time: datetime, outcome: dict[str, Any]) -> None:
    row = outcome | {
        "run_id": uuid4().hex,
        "started": start_time.isoformat(),
        "finished": datetime.now(UTC).isoformat(),
        "config": run.config.model_dump_json(),
        "config_path": run.config_path,
        "selection": json.dumps(asdict(run.selection)),
        "code_hash": compute_package_digest(),
    }
    # As a literal, the row needs no Python worker.
    parsed = F.from_json(F.lit(json.dumps(row)), _RUNS_SCHEMA, {"mode": "FAILFAST"})
    run.output.append(TableName.RUNS, run.spark.range(1, numPartitions=1).select(F.inline(F.array(parsed))))
