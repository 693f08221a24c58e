"""The comparisons job: trains a detector unless one is up to date, and runs it on the catalog's reviews."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from latexspark.comparisons.bundle import FORMAT, DetectorBundle, serialize_detector
from latexspark.comparisons.examples import read_examples
from latexspark.comparisons.finder import ComparisonFinder
from latexspark.comparisons.learning import expand, train_detector
from latexspark.comparisons.projection import Projection
from latexspark.comparisons.recipe import Recipe
from latexspark.comparisons.records import COMPARISON, SPAN
from latexspark.comparisons.reviews import Review, find_in
from latexspark.comparisons.sentences import MAX_SENTENCE_LENGTH
from latexspark.errors import InputError
from latexspark.progress import log, time_stage
from latexspark.spark.output.tables import TableName, check_output
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.run.input_check import check_input
from latexspark.spark.run.run_log import RunMetrics, record_run
from latexspark.spark.runtime.arrow_batches import map_batches
from latexspark.spark.stages.comparison_corpus import SparkCorpus
from latexspark.spark.stages.rejects import write_rejects
from latexspark.spark.stages.side_files import read_side_file
from latexspark.storage.files import location_exists
from latexspark.storage.paths import join_location

COMPARISONS = pa.schema(
    [("field", pa.string()), ("item", pa.int32()), *COMPARISON, ("confidence", pa.float64()), ("model_id", pa.string())]
)
PROJECTIONS = pa.schema(
    [
        ("text", pa.string()),
        ("comparisons", pa.list_(pa.struct(list(COMPARISON)))),
        ("unknown", pa.list_(SPAN)),
        ("seed", pa.string()),
        ("seed_predicate", SPAN),
        ("score", pa.float64()),
    ]
)
_REJECTS = pa.schema([("reason", pa.string()), ("detail", pa.string())])
_ROW = pa.field("row", pa.int64())


def run_comparisons(run: RunContext) -> RunMetrics:
    """Write OUT/comparisons."""
    config = run.config.comparisons
    check_output(run.output.location, [source for source in (config.examples, config.unlabeled) if source])
    with record_run(run, "comparisons") as run_log:
        check_input(run, TableName.COMPARISONS)
        finder = ComparisonFinder(_load_detector(run))
        run_log.add_metrics(RunMetrics(model_id=finder.model_id))
        products, language = run.catalog.products, finder.bundle.language
        reviews = products.where(_has_language(language)).select("key", "texts")
        with time_stage("Finding comparisons"):
            detections = map_batches(reviews, lambda batch: _find_comparisons(batch, finder), COMPARISONS)
            run.output.replace_slice(TableName.COMPARISONS, detections, run.catalog.keys, None)
        other_languages = products.where(~_has_language(language)).select("key", F.lit("other_language"), "language")
        counts = write_rejects(
            run, TableName.COMPARISON_REJECTS, other_languages, _reject_long_sentences(reviews, language)
        )
        run_log.add_metrics(RunMetrics(reject_counts=counts))
    log.info("The comparisons are in %s", run.output.describe_table(TableName.COMPARISONS))
    return run_log.metrics


def _load_detector(run: RunContext) -> DetectorBundle:
    pinned, models = run.config.model, run.output.get_location("models")
    # In a config that has attributes too, the pinned model may be the attribute model.
    if pinned and (not run.config.attributes or location_exists(join_location(pinned, FORMAT.manifest_name))):
        return DetectorBundle.load(pinned)
    if run.config.comparisons.examples:
        return _update_detector(run, run.config.comparisons.examples, models)
    if newest := FORMAT.find_newest_model(models):
        return DetectorBundle.load(newest)
    raise InputError("Name labelled sentences in `comparisons.examples`, or pin a detector with `model: PATH`.")


def _update_detector(run: RunContext, location: str, models: str) -> DetectorBundle:
    config, examples = run.config.comparisons, read_examples(location)
    recipe = Recipe.of(config, examples, run.config.catalog.language, run.config.training)
    corpus = SparkCorpus(run, _read_unlabeled(run, recipe.language), recipe)
    # The catalog's own reviews change every day, which is no reason to train again.
    inputs = compute_digest(__name__, examples, recipe, config.unlabeled and recipe.reads_corpus and corpus.fingerprint)
    if not run.full and (
        model_directory := FORMAT.find_newest_model(models, lambda manifest: manifest["inputs"] == inputs)
    ):
        log.info("Nothing new to learn from: keeping the detector %s.", model_directory)
        return DetectorBundle.load(model_directory)
    projections = expand(examples, corpus, recipe)
    if recipe.k or run.output.exists(TableName.PROJECTIONS):
        rows = [_format_projection(projection) for projection in projections]
        run.output.write(TableName.PROJECTIONS, run.spark.createDataFrame(rows, from_arrow_schema(PROJECTIONS)))
    with time_stage(f"Training the {recipe.detector} detector"):
        bundle = serialize_detector(train_detector(examples, projections, corpus, recipe), inputs)
        log.info("  %s", bundle.save(models))
    return bundle


def _read_unlabeled(run: RunContext, language: str) -> DataFrame:
    """Return the reviews of `comparisons.unlabeled`, or else those of the catalog."""
    reviews = run.catalog.products
    if location := run.config.comparisons.unlabeled:
        reviews = read_side_file(run, location, "comparisons.unlabeled", fallback_text=["text"])
    return reviews.where(_has_language(language)).select(F.explode("texts.text").alias("text"))


def _has_language(language: str) -> Column:
    return F.substring_index("language", "_", 1) == language


def _format_projection(projection: Projection) -> tuple[Any, ...]:
    seed, seed_predicate, score, (text, comparisons, unknown) = projection
    return text, [comparison[: len(COMPARISON)] for comparison in comparisons], unknown, seed, seed_predicate, score


def _flatten_texts(batch: pa.RecordBatch) -> Sequence[dict[str, Any]]:
    return [text | {"row": row} for row, texts in enumerate(batch["texts"].to_pylist()) for text in texts]


def _find_comparisons(batch: pa.RecordBatch, finder: ComparisonFinder) -> pa.Table:
    texts, language = _flatten_texts(batch), finder.bundle.language
    detections = find_in([Review(text["text"], language) for text in texts], finder.detector.detect)
    rows = [
        text | comparison._asdict() | {"model_id": finder.model_id}
        for text, comparisons in zip(texts, detections, strict=True)
        for comparison in comparisons
    ]
    return pa.Table.from_pylist(rows, COMPARISONS.append(_ROW))


def _reject_long_sentences(reviews: DataFrame, language: str) -> DataFrame:
    def find_rejects(batch: pa.RecordBatch) -> pa.Table:
        rows = [
            {
                "row": text["row"],
                "reason": "sentence_too_long",
                "detail": f"{text['field']} has one of {len(sentence.text)} characters: {sentence.text[:100]}",
            }
            for text in _flatten_texts(batch)
            for sentence in Review(text["text"], language).too_long
        ]
        return pa.Table.from_pylist(rows, _REJECTS.append(_ROW))

    has_long_text = F.exists("texts", lambda entry: F.octet_length(entry["text"]) > MAX_SENTENCE_LENGTH)
    return map_batches(reviews.where(has_long_text), find_rejects, _REJECTS)
