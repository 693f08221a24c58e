"""The `sample` stage: a sheet of fills for a person to mark."""

from itertools import count
from typing import Any, NamedTuple

from pyspark.sql import Window
from pyspark.sql import functions as F

from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.verification import MIN_EVIDENCE_CONFIDENCE
from latexspark.errors import InputError
from latexspark.evaluation.correction_sheet import format_sheet
from latexspark.spark.run.context import RunContext
from latexspark.spark.stages.product_lookup import collect_examples
from latexspark.spark.stages.report import read_selected_extractions
from latexspark.storage.files import location_exists, write_bytes
from latexspark.storage.paths import normalize_location

_MAX_ROWS = 20_000


class SampleResult(NamedTuple):
    location: str
    row_count: int


def write_sample(run: RunContext, size: int, seed: int = 0, location: str | None = None) -> SampleResult:
    """Write up to `size` unmarked fills of each attribute to `location`, by default a new file in OUT."""
    if size * len(run.attributes) > _MAX_ROWS:
        raise InputError(f"A sheet has at most {_MAX_ROWS:,} rows. Lower --size, or name some --attributes.")
    if location is not None and location_exists(location):
        raise InputError(f"{location} exists, and may hold marks. Name another --file.")
    if not (rows := _sample_fills(run, size, seed)):
        raise InputError(
            f"{run.output.describe_table('extractions')} has no accepted, unmarked value for an empty cell."
        )
    with run.output.hold_lease():
        if location is None:
            candidates = (run.output.get_location(f"sample-{number}.csv") for number in count(1))
            location = next(candidate for candidate in candidates if not location_exists(candidate))
        write_bytes(location, format_sheet(run.config.catalog.id, rows))
    return SampleResult(normalize_location(location), len(rows))


def _sample_fills(run: RunContext, size: int, seed: int) -> list[dict[str, Any]]:
    products = run.catalog.products.select(
        "key", "category", "language", F.col("corrections.attribute").alias("marked")
    )
    # Marks on the values of an unverified attribute are what verifies it.
    is_unverified = (F.col("reason") == RejectionReason.UNVERIFIED.value) & (
        F.col("confidence") >= MIN_EVIDENCE_CONFIDENCE
    )
    fills = read_selected_extractions(run).where("status = 'missing'").where(F.col("accepted") | is_unverified)
    fills = fills.join(products, "key")
    fills = fills.where(~F.array_contains("marked", F.col("attribute")))
    stratum = Window.partitionBy("attribute", "category", "language")
    fills = fills.select(
        "*",
        F.count("*").over(stratum).alias("drawn_from"),
        F.row_number().over(stratum.orderBy(F.xxhash64(F.lit(seed), "key", "attribute"))).alias("stratum_rank"),
    )
    # Every category and language contributes one fill before any contributes a second.
    round_robin = Window.partitionBy("attribute").orderBy(
        "stratum_rank", F.xxhash64(F.lit(seed), "category", "language")
    )
    fills = fills.where(F.col("stratum_rank") <= size).withColumn("rank", F.row_number().over(round_robin))
    rows = [
        row | {"value": example.value, "evidence": str(example.excerpt), "title": example.title}
        for row, example in collect_examples(run, fills.where(F.col("rank") <= size))
    ]
    return sorted(rows, key=lambda row: (row["attribute"], row["rank"]))
