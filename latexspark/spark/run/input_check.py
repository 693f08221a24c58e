"""Compares a run's input with the results that it would replace, before anything is written.

The baseline is the results table itself, so the check needs no state of its own and holds for any selection.
"""

import json
from collections.abc import Mapping
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.progress import time_stage
from latexspark.redaction import redact_secrets
from latexspark.spark.catalog.corrections import format_key
from latexspark.spark.catalog.product_columns import build_text_hash_column
from latexspark.spark.catalog.sampling import hash_to_fraction
from latexspark.spark.output.tables import select_slice
from latexspark.spark.run.context import RunContext
from latexspark.spark.run.input_shift import ProductCounts, describe_losses, has_same_products, is_attribute_removal
from latexspark.spark.run.run_log import find_last_run

MAX_CHECKED_PRODUCTS = 20_000  # a larger catalog is sampled by id, so that little is shuffled

_WRITERS = {"extractions": ["backfill", "extract"], "keyphrases": ["keyphrases"], "comparisons": ["comparisons"]}


def check_input(run: RunContext, table: str) -> None:
    """Raise InputError if `table` belongs to another job, or if the input has lost much of what `table` came from."""
    if run.accept_shift or not run.output.exists(table):
        return
    with time_stage("Comparing with the last run"):
        results = _select_replaced_rows(run, table)
        if "attribute" in results.columns:
            _check_attributes(run, table, results)
        counts, counts_by_field = _count_products(run, results)
        if not has_same_products(counts):
            _check_catalog_location(run, table, has_text_hashes="text_hash" in results.columns)
        if losses := describe_losses(counts, counts_by_field):
            raise InputError(
                f"The catalog has shifted since {run.output.describe_table(table)} was written: {'; '.join(losses)}. "
                "No result was replaced. Repair the catalog, or pass --accept-shift if the change is intended."
            )


def _select_replaced_rows(run: RunContext, table: str) -> DataFrame:
    """Ids are compared as strings, since their column may have been renamed or widened."""
    rows = run.output.read(table)
    rows = select_slice(rows, None, run.selection.attributes if "attribute" in rows.columns else None)
    rows = rows.withColumn("id", format_key(rows))
    if (keys := run.catalog.keys) is None:
        return rows
    return rows.join(keys.select(format_key(keys).alias("id")), "id", "left_semi")


def _check_attributes(run: RunContext, table: str, results: DataFrame) -> None:
    stored = {row.attribute for row in results.select("attribute").distinct().collect()}
    if dropped := sorted(stored - run.config.attributes.keys()):
        last_run = find_last_run(run, _WRITERS[table]) or {}
        is_same_file = last_run.get("config_path") == run.config_path
        if not is_attribute_removal(stored, run.config.attributes, is_same_file=is_same_file):
            raise _create_ownership_error(run, table, f"{', '.join(dropped[:20])}, which this config does not have")


def _check_catalog_location(run: RunContext, table: str, *, has_text_hashes: bool) -> None:
    if not (last_run := find_last_run(run, _WRITERS[table])):
        return
    # Without hashes, only the config file tells a new export of the same catalog from another catalog.
    if not has_text_hashes and last_run.get("config_path") == run.config_path:
        return
    previous = _get_location(json.loads(last_run["config"])["catalog"])
    if previous != _get_location(run.config.catalog.model_dump()):
        raise _create_ownership_error(run, table, f"another catalog, {previous}")


def _get_location(catalog_config: Mapping[str, Any]) -> str:
    return redact_secrets(catalog_config["source"] or catalog_config["table"])


def _create_ownership_error(run: RunContext, table: str, owner: str) -> InputError:
    return InputError(
        f"{run.output.describe_table(table)} has the results of {owner}. No result was replaced. "
        "Give each config its own OUT, or pass --accept-shift to delete those results."
    )


def _count_products(run: RunContext, results: DataFrame) -> tuple[ProductCounts, dict[str, ProductCounts]]:
    """Return the counts of all products that have `results`, and the counts for each text field."""
    # A table without these columns is about all of a product's text.
    defaults = {"field": F.lit(None).cast("string"), "end": F.lit(1), "text_hash": F.lit(None).cast("string")}
    results = results.withColumns({name: value for name, value in defaults.items() if name not in results.columns})
    products = run.catalog.products.select(
        format_key(run.catalog.products).alias("id"),
        build_text_hash_column().alias("present_hash"),
        F.transform("texts", lambda entry: entry.withField("text", F.length(entry["text"]))).alias("lengths"),
    )
    is_checked = hash_to_fraction("id") < MAX_CHECKED_PRODUCTS / run.catalog.size
    pairs = results.where(is_checked).join(products.where(is_checked), "id", "left")

    entries = F.filter("lengths", lambda entry: F.col("field").isNull() | (entry["field"] == F.col("field")))
    length = F.aggregate(entries, F.lit(0), lambda total, entry: total + entry["text"])
    conditions = {
        "total_count": F.lit(True),
        "missing_count": F.col("present_hash").isNull(),
        # Catches a placeholder or a truncation too. The factor of 2 tolerates an edit that moves the mention.
        "blanked_count": 2 * length < F.col("end"),
        "edited_count": ~F.col("text_hash").eqNullSafe(F.col("present_hash")) & F.col("present_hash").isNotNull(),
    }
    # Null stands for the totals. A field that the config no longer names counts only towards those.
    scope = F.when(F.col("field").isNull(), "all fields").when(
        F.col("field").isin(run.config.catalog.text), F.concat(F.lit("`"), "field", F.lit("`"))
    )
    flags = pairs.select(
        "id",
        F.explode(F.array_distinct(F.array(F.lit(None), scope))).alias("scope"),
        *(condition.alias(name) for name, condition in conditions.items()),
    )
    by_product = flags.groupBy("scope", "id").agg(*(F.max(name).alias(name) for name in conditions))
    rows = by_product.groupBy("scope").agg(*(F.count_if(name).alias(name) for name in conditions)).collect()
    counts = {row.scope: ProductCounts(**{name: row[name] for name in conditions}) for row in rows}
    return counts.pop(None, ProductCounts(total_count=0)), counts
