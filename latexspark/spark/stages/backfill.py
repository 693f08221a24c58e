"""The main job, which runs each stage that is out of date, and its stages as commands. None changes the catalog."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from latexspark.attributes.serialization import SerializedModel, load_model
from latexspark.progress import log, time_stage
from latexspark.spark.catalog.reader import Selection
from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext, start_run
from latexspark.spark.run.input_check import check_input
from latexspark.spark.run.run_log import RunLog, RunMetrics, record_run
from latexspark.spark.stages.annotate import compute_annotations_provenance, write_annotations
from latexspark.spark.stages.evaluate import score_held_out
from latexspark.spark.stages.extract import find_current_model, write_extractions
from latexspark.spark.stages.mine_aliases import compute_aliases_provenance, read_aliases, write_aliases
from latexspark.spark.stages.rejects import count_rejects
from latexspark.spark.stages.report import merge_cell_rows, read_selected_extractions, update_report
from latexspark.spark.stages.train import TrainingResult, find_up_to_date_model, write_model
from latexspark.spark.stages.training_inputs import TrainingInputs

# The keys are columns of `runs.attributes`.
STATUS_CONDITIONS = {
    "can_fill": "accepted and status = 'missing'",
    "unsure": "not accepted and status = 'missing'",
    "agree": "accepted and status = 'agrees'",
    "conflict": "accepted and status = 'conflicts'",
}


def backfill(
    spark: SparkSession,
    config: str | Path,
    output: str | Path,
    *,
    where: str | None = None,
    attributes: Sequence[str] | None = None,
    sample: int | None = None,
    full: bool = False,
    accept_worse: bool = False,
    accept_shift: bool = False,
) -> DataFrame:
    """Run the main job in the caller's session, and return the `extractions` table."""
    selection = Selection(where, attributes, sample)
    with start_run(
        config, output, selection, spark, full=full, accept_worse=accept_worse, accept_shift=accept_shift
    ) as run:
        run_backfill(run)
        return run.output.read_table(TableName.EXTRACTIONS)


def run_backfill(run: RunContext) -> RunMetrics:
    pinned = TrainingResult(load_model(run.config.model)) if run.config.model else None
    with _record_checked_run(run, "backfill") as run_log:
        model, held_back_reason = pinned or _update_model(TrainingInputs(run))
        run_log.add_metrics(_measure_model(run, model, held_back_reason))
        run_log.add_metrics(write_extractions(run, model))
        run_log.add_metrics(_count_results(run))
        update_report(run, model)
    return run_log.metrics


def run_mine_aliases(run: RunContext) -> None:
    with _record_checked_run(run, "mine-aliases"):
        write_aliases(TrainingInputs(run))


def run_annotate(run: RunContext) -> None:
    with _record_checked_run(run, "annotate"):
        write_annotations(TrainingInputs(run), read_aliases(run.output))


def run_train(run: RunContext) -> RunMetrics:
    with _record_checked_run(run, "train") as run_log:
        run_log.add_metrics(_measure_model(run, *write_model(TrainingInputs(run), read_aliases(run.output))))
    return run_log.metrics


def run_extract(run: RunContext) -> RunMetrics:
    with _record_checked_run(run, "extract") as run_log:
        model = find_current_model(run)
        run_log.add_metrics(_measure_model(run, model))
        run_log.add_metrics(write_extractions(run, model))
        run_log.add_metrics(_count_results(run))
    return run_log.metrics


@contextmanager
def _record_checked_run(run: RunContext, command: str) -> Iterator[RunLog]:
    with record_run(run, command) as run_log:
        check_input(run, TableName.EXTRACTIONS)
        yield run_log


def _update_model(inputs: TrainingInputs) -> TrainingResult:
    run = inputs.run
    if run.full or run.output.read_provenance(TableName.ALIASES) != compute_aliases_provenance(inputs):
        write_aliases(inputs)
    aliases = read_aliases(run.output)
    if run.full or run.output.read_provenance(TableName.ANNOTATIONS) != compute_annotations_provenance(inputs, aliases):
        write_annotations(inputs, aliases)
    if not run.full and (result := find_up_to_date_model(inputs, aliases)):
        log.info("Nothing new to learn from: keeping the model %s.", result.model.metadata.model_id)
        return result
    return write_model(inputs, aliases)


def _measure_model(run: RunContext, model: SerializedModel, held_back_reason: str | None = None) -> RunMetrics:
    verifications = model.deserialize().verify_attributes(run.config)
    return RunMetrics(
        model_id=model.metadata.model_id,
        scores=score_held_out(run, model),
        skipped_attributes=model.metadata.skip_reasons,
        unverified_attributes={
            name: each.advice for name, each in verifications.items() if name in run.attributes and not each.is_verified
        },
        held_back_reason=held_back_reason,
    )


def _count_results(run: RunContext) -> RunMetrics:
    with time_stage("Counting"):
        extractions = merge_cell_rows(run, read_selected_extractions(run))
        aggregates = [F.count_if(F.expr(condition)) for condition in STATUS_CONDITIONS.values()]
        status_counts = {name: dict.fromkeys(STATUS_CONDITIONS, 0) for name in run.attributes}
        for name, *counts in extractions.groupBy("attribute").agg(*aggregates).collect():
            status_counts[name] = dict(zip(STATUS_CONDITIONS, counts, strict=True))
        return RunMetrics(status_counts=status_counts, reject_counts=count_rejects(run, TableName.REJECTS))
