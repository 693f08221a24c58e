"""The `train` stage: on the driver, over a bounded sample of the annotations."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import functions as F

from latexspark.attributes.attribute import Alias
from latexspark.attributes.extraction import BatchExtractor
from latexspark.attributes.labels import CORRECTION_ORIGINS
from latexspark.attributes.pipeline import fit_model
from latexspark.attributes.schema import ANNOTATIONS
from latexspark.attributes.serialization import MODEL_FORMAT, SerializedModel, load_model
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.evaluation.regression_check import find_regressions
from latexspark.progress import log, time_stage
from latexspark.redaction import redact_secrets
from latexspark.spark.catalog.sampling import sample_stratified
from latexspark.spark.output.tables import TableName, select_slice
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.arrow_batches import collect_table
from latexspark.spark.stages.training_inputs import TrainingInputs


class TrainingResult(NamedTuple):
    model: SerializedModel  # the one in use from now on
    held_back_reason: str | None = None  # why that is not the newly trained one


def find_up_to_date_model(inputs: TrainingInputs, aliases: Sequence[Alias]) -> TrainingResult | None:
    """Return the result of the last training, if training again would repeat it."""
    run = inputs.run
    provenance, last = run.output.read_file_provenance("train"), _load_newest_model(run)
    digest = _compute_training_digest(inputs, aliases)
    if not last or (provenance.get("inputs"), provenance.get("model_id")) != (digest, last.metadata.model_id):
        return None
    if provenance["held_back"]:
        if run.accept_worse:
            return None
        _warn_held_back(provenance["held_back"])
    return TrainingResult(last, provenance["held_back"])


def write_model(inputs: TrainingInputs, aliases: Sequence[Alias]) -> TrainingResult:
    """Train and save a model. The previous one stays in use if the new one is clearly worse."""
    run = inputs.run
    with time_stage("Training"):
        last = None if run.accept_worse else _load_newest_model(run)
        annotations = select_slice(run.output.read(TableName.ANNOTATIONS), run.catalog.keys)
        size = run.config.training.max_products
        corrected = F.arrays_overlap("labels.origin", F.array(*map(F.lit, CORRECTION_ORIGINS)))
        sample = sample_stratified(annotations, F.col("labels.attribute"), size, corrected)
        # The limit depends on neither the catalog's row order nor its partitioning.
        order = F.xxhash64("texts", "language", "category", "labels")
        table = collect_table(sample.orderBy(~corrected, order).limit(2 * size).select(ANNOTATIONS.names), ANNOTATIONS)
        model = fit_model(table, inputs.attributes, aliases, run.config)
        run.output.require_lease()
        if last and (regressions := _describe_regressions(run, last, model)):
            model_directory = model.save(run.output.get_location(f"held_back/{model.metadata.model_id}"))
            details = "; ".join(regressions)
            reason = f"The new model {model_directory} is clearly worse than {last.metadata.model_id}: {details}."
            _warn_held_back(reason)
            result = TrainingResult(last, redact_secrets(reason))
        else:
            log.info("  saved %s", model.save(run.output.get_location(f"models/{model.metadata.model_id}")))
            result = TrainingResult(model)
        provenance = {"inputs": _compute_training_digest(inputs, aliases), "model_id": result.model.metadata.model_id}
        run.output.write_file_provenance("train", provenance | {"held_back": result.held_back_reason})
    return result


def _compute_training_digest(inputs: TrainingInputs, aliases: Sequence[Alias]) -> str:
    return compute_digest(__name__, inputs.digest, aliases, inputs.run.output.read_provenance(TableName.ANNOTATIONS))


def _load_newest_model(run: RunContext) -> SerializedModel | None:
    model_directory = MODEL_FORMAT.find_newest_model(run.output.get_location("models"))
    return load_model(model_directory) if model_directory else None


def _describe_regressions(run: RunContext, last: SerializedModel, new: SerializedModel) -> list[str]:
    try:
        BatchExtractor(last, run.config)
    except InputError:  # a unit or a type has changed, so the last model cannot stay
        return []
    # At the default threshold, since a high enough one would hide any regression.
    config = JobConfig.model_construct(catalog=run.config.catalog)
    before = {
        name: score
        for name, score in last.deserialize().count_held_out_matches(config).items()
        if name in run.attributes
    }
    return [
        f"F1 on {name or 'all attributes'} falls from {100 * previous_f1:.0f} to {100 * current_f1:.0f}"
        for name, previous_f1, current_f1 in find_regressions(before, new.deserialize().count_held_out_matches(config))
    ]


def _warn_held_back(reason: str) -> None:
    log.warning("%s The last one stays in use: look into the catalog's values, or pass --accept-worse.", reason)
