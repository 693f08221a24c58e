"""The keyphrases job: one pass counts the catalog's terms, and a second ranks each row's phrases."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StringType

from latexspark.errors import InputError
from latexspark.keyphrases.corpus import COMMONEST_FIRST, COUNTS, MAX_TERMS, Usage, add_up
from latexspark.keyphrases.finder import KeyphraseFinder, count_rows
from latexspark.keyphrases.language import load_language
from latexspark.keyphrases.rows import example_of, row_of, rows_of
from latexspark.progress import log, time_stage
from latexspark.spark.catalog.product_columns import build_text_hash_column
from latexspark.spark.catalog.reader import Selection, read_catalog
from latexspark.spark.catalog.sampling import sample_lowest_hashes
from latexspark.spark.output.tables import TableName
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.input_check import check_input
from latexspark.spark.run.run_log import RunMetrics, record_run
from latexspark.spark.runtime.arrow_batches import build_sort_columns, collect_table, map_batches
from latexspark.spark.stages.rejects import write_rejects
from latexspark.spark.stages.side_files import read_side_file

KEYPHRASES = pa.schema([("rank", pa.int32()), ("phrase", pa.string()), ("score", pa.float64())])

MAX_EXAMPLES = 5_000  # the ranking is trained on the driver
_MIN_SAMPLED_CORPUS = 100_000


def run_keyphrases(run: RunContext) -> RunMetrics:
    """Write OUT/keyphrases."""
    config = run.config.keyphrases
    examples = _read_examples(run, config.examples) if config.examples and config.learns else None
    with record_run(run, "keyphrases") as run_log:
        check_input(run, TableName.KEYPHRASES)
        _write_keyphrases(run, examples)
        run_log.add_metrics(RunMetrics(reject_counts=write_rejects(run, TableName.KEYPHRASE_REJECTS)))
    log.info("The keyphrases are in %s", run.output.describe_table(TableName.KEYPHRASES))
    return run_log.metrics


def _write_keyphrases(run: RunContext, examples: DataFrame | None) -> None:
    config, fields = run.config.keyphrases, run.config.catalog.text
    products = run.catalog.products.select("key", "texts", "language")
    languages = [row.language for row in products.select("language").distinct().collect()]
    for language in languages:
        load_language(language, config.pipelines)  # a missing pipeline stops the job before any work

    with time_stage("Counting phrases"):
        corpus = _read_corpus(run, languages)
        counts = _count_terms(run, corpus.union(examples.select(corpus.columns)) if examples else corpus)
    if examples:
        with time_stage("Learning the ranking"):
            labelled = [example_of(row_of(row.asDict(), fields), row["label"]) for row in examples.collect()]
            finder = KeyphraseFinder(config, counts, labelled)
    else:
        finder = KeyphraseFinder(config, counts, None)

    def rank_phrases(batch: pa.RecordBatch) -> pa.Table:
        rows = [
            {"row": row, "rank": rank, **keyphrase._asdict()}
            for row, keyphrases in enumerate(finder.find(rows_of(batch, fields)))
            for rank, keyphrase in enumerate(keyphrases, 1)
        ]
        return pa.Table.from_pylist(rows, KEYPHRASES.append(pa.field("row", pa.int64())))

    with time_stage("Ranking keyphrases"):
        run.output.replace_slice(
            TableName.KEYPHRASES, map_batches(products, rank_phrases, KEYPHRASES), run.catalog.keys, None
        )


def _read_corpus(run: RunContext, languages: list[str]) -> DataFrame:
    """Return the whole catalog, or with --sample a large sample, so that phrases do not depend on the selection."""
    sample = run.selection.sample
    selection = Selection(sample=sample and max(sample, _MIN_SAMPLED_CORPUS))
    catalog = (
        run.catalog if run.selection == selection else read_catalog(run.spark, run.config, selection, run.corrections)
    )
    codes = [language.partition("_")[0] for language in languages]
    return catalog.products.where(F.substring_index("language", "_", 1).isin(codes)).select("texts", "language")


def _count_terms(run: RunContext, corpus: DataFrame) -> pa.Table:
    """Return the most frequent terms, as `keyphrases.corpus.commonest` does in memory."""
    config, fields = run.config.keyphrases, run.config.catalog.text
    batch_counts = map_batches(
        corpus, lambda batch: add_up(count_rows(rows_of(batch, fields), config)), COUNTS, keyed=False
    )
    totals = batch_counts.groupBy("language", "term").agg(*(F.sum(name).alias(name) for name in Usage._fields))
    most_frequent = totals.where("rows > 1").orderBy(*build_sort_columns(COMMONEST_FIRST)).limit(MAX_TERMS)
    return collect_table(most_frequent.select(COUNTS.names), COUNTS)


def _read_examples(run: RunContext, location: str) -> DataFrame:
    """Return the `texts`, `language` and `label` of the examples that have keys."""
    name = run.config.keyphrases.keys
    examples = read_side_file(run, location, "keyphrases.examples", labels=(name, "keyphrases.keys"))
    keys_type = examples.schema["label"].dataType
    if not isinstance(keys_type.elementType if isinstance(keys_type, ArrayType) else keys_type, StringType):
        raise InputError(f"keyphrases.keys: '{name}' is {keys_type.simpleString()}, not strings or an array of them.")
    examples = examples.where(F.concat_ws("", "label").rlike(r"[^\s,;|]"))
    sample = sample_lowest_hashes(examples, build_text_hash_column(), MAX_EXAMPLES)
    return sample.orderBy(build_text_hash_column(), "label").limit(MAX_EXAMPLES)  # several rows may share a text
