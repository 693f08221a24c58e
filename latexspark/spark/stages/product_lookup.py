"""Fetches a few products to the driver, by id."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.catalog.schema import PRODUCT
from latexspark.errors import InputError
from latexspark.report.examples import Example, build_example
from latexspark.spark.catalog.corrections import format_key
from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.arrow_batches import collect_table


def find_product(run: RunContext, id_values: Sequence[str]) -> pa.RecordBatch:
    """Return the product whose id columns have `id_values`, as a batch of one row."""
    products = run.catalog.products
    has_id = format_key(products) == F.array(*(F.lit(value.strip()) for value in id_values))
    if len(matches := collect_table(products.where(has_id).select(PRODUCT.names), PRODUCT)):
        return matches.combine_chunks().to_batches()[0]
    if reject := run.catalog.rejects.where(has_id).first():
        raise InputError(f"The product '{', '.join(id_values)}' is rejected as {reject.reason}: {reject.detail}.")
    raise InputError(f"No product has the id '{', '.join(id_values)}'.")


def collect_examples(run: RunContext, extractions: DataFrame) -> list[tuple[dict[str, Any], Example]]:
    """Return each row of `extractions` with an excerpt of its product. A filter finds those, so no text is shuffled."""
    id_columns = [format_key(run.catalog.products).alias("id"), F.xxhash64("key").alias("key_hash")]
    rows = [row.asDict() for row in extractions.select("*", *id_columns).collect()]
    if not rows:
        return []
    # One SQL string, since each literal would be a call to the JVM.
    is_requested = F.expr("key_hash in ({}L)".format("L, ".join({str(row["key_hash"]) for row in rows})))
    matches = run.catalog.products.select("texts", "cells", *id_columns).where(is_requested).collect()
    products = {tuple(product.id): product.asDict(recursive=True) for product in matches}
    return [(row, build_example(row, products.get(tuple(row["id"])))) for row in rows]
