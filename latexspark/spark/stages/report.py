"""The `report` stage, in four Spark actions: the value counts, the example rows, their texts, and a product sample."""

from collections.abc import Mapping
from itertools import groupby

import pyarrow as pa
from pyspark.sql import DataFrame, Row, Window
from pyspark.sql import functions as F

from latexspark.attributes.serialization import SerializedModel
from latexspark.catalog.cells import VALUE_SEPARATOR
from latexspark.catalog.schema import PRODUCT
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.progress import log, time_stage
from latexspark.redaction import redact_secrets
from latexspark.report.coverage import estimate_applicable_fractions
from latexspark.report.page import render_report
from latexspark.report.statistics import (
    CATALOG,
    CONFLICTS,
    FILLS,
    LOWEST_CONFIDENCE_FILLS,
    RANDOM_FILLS,
    ReportStatistics,
    ValueCounts,
)
from latexspark.spark.catalog.sampling import hash_to_fraction
from latexspark.spark.output.tables import Provenance, TableName, select_slice
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.digests import compute_digest
from latexspark.spark.runtime.arrow_batches import collect_table
from latexspark.spark.stages.extract import find_current_model
from latexspark.spark.stages.product_lookup import collect_examples
from latexspark.storage.files import get_file_version, write_bytes

_MAX_EXAMPLES_PER_KIND = 5  # for each attribute
_MAX_EXAMPLES_PER_PAGE = 3_000
_MAX_VALUES_PER_CHART = 500  # distinct ones
_MAX_VALUES_PER_PAGE = 50_000
_MAX_COVERAGE_SAMPLE_SIZE, _MAX_COVERAGE_CELL_COUNT = 2_000, 1_000_000
_CELL_COLUMNS = ["text", "number", "unit", "language"]


def run_report(run: RunContext) -> str:
    """Write the report of the pinned or newest model, and return its location."""
    model = find_current_model(run)
    with run.output.hold_lease():
        return _write_report(run, model, may_be_applied=True)


def update_report(run: RunContext, model: SerializedModel) -> None:
    """Write the report unless it is up to date. The caller holds the lease."""
    if run.output.read_file_provenance("report") != _compute_report_provenance(run):
        _write_report(run, model, may_be_applied=False)
        run.output.write_file_provenance("report", _compute_report_provenance(run))


def read_selected_extractions(run: RunContext) -> DataFrame:
    return select_slice(run.output.read(TableName.EXTRACTIONS), run.catalog.keys, list(run.attributes))


def merge_cell_rows(run: RunContext, rows: DataFrame) -> DataFrame:
    """Return extraction `rows` for counting cells: those of a `multiple` cell that have one outcome become one."""
    outcome = ["key", "attribute", "accepted", "status"]
    rows = rows.select(*outcome, "reason", "value", "text_value")
    if not (names := [name for name, config in run.attributes.items() if config.multiple]):
        return rows
    is_multiple, values = F.col("attribute").isin(names), F.sort_array(F.collect_list("text_value"))
    cells = rows.where(is_multiple).groupBy(outcome)
    merged = cells.agg(F.min("reason"), F.min("value"), F.array_join(values, VALUE_SEPARATOR))
    return rows.where(~is_multiple).union(merged)


def _compute_report_provenance(run: RunContext) -> Provenance:
    """The stamp covers the page too, which may have been deleted, or written for another selection."""
    files = [run.output.get_location("report.html"), *(str(file.source) for file in run.config.corrections)]
    versions = [get_file_version(file) for file in files]
    config = run.config.model_dump(mode="json")
    return {"inputs": compute_digest(__name__, run.output.read_provenance(TableName.EXTRACTIONS), config, versions)}


def _write_report(run: RunContext, model: SerializedModel, *, may_be_applied: bool) -> str:
    """With `may_be_applied`, cells that hold an extracted fill are not counted as the catalog's own."""
    if not run.attributes:
        raise InputError("The config has no `attributes:` to report on.")
    with time_stage("Writing the report"):
        extractions = read_selected_extractions(run)
        options = {"--where": run.selection.where, "--sample": run.selection.sample}
        statistics = ReportStatistics(
            selection_description=" ".join(f"{option} {value}" for option, value in options.items() if value)
        )
        statistics.value_counts = _count_values(run, merge_cell_rows(run, extractions), may_be_applied)
        statistics.product_count = statistics.value_counts.pop(("", CATALOG), ValueCounts(1, [])).total
        fill_counts = {name: statistics.get_value_counts(name, FILLS).total for name in run.attributes}
        examples = collect_examples(run, _select_examples(extractions, fill_counts))
        for row, example in sorted(examples, key=lambda pair: pair[0]["position"]):
            statistics.examples.setdefault((row["attribute"], row["kind"]), []).append(example)
        trained_model = model.deserialize()
        statistics.applicable_fractions = estimate_applicable_fractions(trained_model, _sample_products(run))
        page = render_report(statistics, trained_model, _redact_source(run.config), run.attributes)
        run.output.require_lease()
        write_bytes(location := run.output.get_location("report.html"), page.encode())
        log.info("  %s", location)
    return location


def _sample_products(run: RunContext) -> pa.RecordBatch:
    size = min(_MAX_COVERAGE_SAMPLE_SIZE, _MAX_COVERAGE_CELL_COUNT // len(run.attributes))
    products = run.catalog.products.where(hash_to_fraction("key") < size / max(run.catalog.size, 1))
    table = collect_table(products.select(PRODUCT.names), PRODUCT).combine_chunks()
    return next(iter(table.to_batches()), pa.RecordBatch.from_pylist([], PRODUCT))


def _redact_source(config: JobConfig) -> JobConfig:
    """The page's title has the end of `catalog.source`, which is no longer recognizable as a URI."""
    source = config.catalog.source and redact_secrets(config.catalog.source)
    return config.model_copy(update={"catalog": config.catalog.model_copy(update={"source": source})})


def _count_values(run: RunContext, rows: DataFrame, may_be_applied: bool) -> dict[tuple[str, str], ValueCounts]:
    """Return counts by attribute and kind. The entry of the attribute "" counts the products."""
    is_fill = F.col("accepted") & (F.col("status") == FILLS)
    products = run.catalog.products
    null_cell = F.array(F.lit(None)).cast(products.schema["cells"].dataType)
    cells = products.select("key", "language", F.explode(F.concat(null_cell, "cells")).alias("cell"))
    cells = cells.select("key", "language", "cell.*").fillna("", "attribute")
    if may_be_applied:
        cells = cells.join(rows.where(is_fill), ["key", "attribute"], "left_anti")
    extracted = rows.where(F.col("accepted") | (F.col("status") == FILLS)).select(
        "attribute",
        F.when(F.col("accepted"), F.col("status")).otherwise(F.col("reason")).alias("kind"),
        F.when(is_fill, F.col("text_value")).alias("text"),
        F.when(is_fill, F.col("value")).alias("number"),
    )
    values = cells.drop("key").withColumn("kind", F.lit(CATALOG)).unionByName(extracted, allowMissingColumns=True)
    counts = values.withColumn("text", F.substring("text", 1, 200)).groupBy("attribute", "kind", *_CELL_COLUMNS).count()

    # Priority sampling (Duffield, Lund and Thorup): common values keep their counts, and rare ones are reweighted.
    size = min(_MAX_VALUES_PER_CHART, _MAX_VALUES_PER_PAGE // len(run.attributes))
    priority = F.col("count") / (1 - hash_to_fraction(*_CELL_COLUMNS))
    window = Window.partitionBy("attribute", "kind")
    ranked = counts.withColumn("priority", priority).select(
        "*",
        F.sum("count").over(window).alias("total"),
        F.row_number().over(window.orderBy(F.desc("priority"))).alias("position"),
    )

    def get_group(row: Row) -> tuple[str, str]:
        return row.attribute, row.kind or ""

    top_rows = sorted(
        ranked.where(F.col("position") <= size + 1).collect(), key=lambda row: (get_group(row), row.position)
    )
    return {name: _weight_values(list(values), size) for name, values in groupby(top_rows, get_group)}


def _weight_values(values: list[Row], size: int) -> ValueCounts:
    min_weight = values[size].priority if len(values) > size else 0
    return ValueCounts(
        values[0].total, [row.asDict() | {"weight": max(row["count"], min_weight)} for row in values[:size]]
    )


def _select_examples(rows: DataFrame, fill_counts: Mapping[str, int]) -> DataFrame:
    kind, confidence, row_hash = F.col("kind"), F.col("confidence"), F.xxhash64("key", "attribute")
    kinds = F.when(F.col("status") == FILLS, F.array(F.lit(RANDOM_FILLS), F.lit(LOWEST_CONFIDENCE_FILLS)))
    kinds = kinds.when(F.col("status") == CONFLICTS, F.array(F.lit(CONFLICTS)))
    rows = rows.where("accepted").withColumn("kind", F.explode(kinds))
    # For an attribute with very many fills, 1% of them is enough to sample from, and faster to sort.
    frequent = [name for name, count in fill_counts.items() if count > 1_000 * _MAX_EXAMPLES_PER_KIND]
    rows = rows.where((kind != RANDOM_FILLS) | ~F.col("attribute").isin(frequent) | (row_hash % 100 == 0))
    rank = F.when(kind == LOWEST_CONFIDENCE_FILLS, confidence).when(kind == CONFLICTS, -confidence)
    position = F.row_number().over(Window.partitionBy("attribute", "kind").orderBy(rank, row_hash))
    limit = min(_MAX_EXAMPLES_PER_KIND, max(_MAX_EXAMPLES_PER_PAGE // 3 // len(fill_counts), 1))
    return rows.withColumn("position", position).where(F.col("position") <= limit)
