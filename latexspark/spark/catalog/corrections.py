"""Joins corrections to their products, through which they reach every stage."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from latexspark.catalog.schema import PRODUCT
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.evaluation.correction_sheet import Judgment, group_corrections, read_judgments
from latexspark.evaluation.value_matcher import ValueMatcher, ValuePair
from latexspark.progress import log

_JUDGMENTS_SCHEMA = pa.schema([("id", pa.list_(pa.string())), PRODUCT.field("corrections").with_name("judgments")])


def format_key(rows: DataFrame) -> Column:
    """Return the `key` of `rows` as an array of strings, which is how a CSV file has it whatever its types."""
    return F.array(*(F.trim(F.col("key")[name].cast("string")) for name in rows.select("key.*").columns))


def join_corrections(
    products: DataFrame, config: JobConfig, corrections: Sequence[Judgment] | None = None, *, check_ids: bool = False
) -> DataFrame:
    """Set the `corrections` column of `products`. If `corrections` is None, the files of `config` are read."""
    if not (judgments := group_corrections(read_judgments(config) if corrections is None else corrections, config)):
        return products
    joined = _join_judgments(products, judgments)
    if check_ids:
        known_ids = {tuple(row.id) for row in joined.where(F.col("id").isNotNull()).select("id").collect()}
        if unknown_ids := [", ".join(key) for key in judgments if key not in known_ids]:
            log.warning(
                "Corrections name %s ids that no product has, such as '%s'. Did a spreadsheet change them?",
                f"{len(unknown_ids):,}",
                unknown_ids[0],
            )
    return joined.withColumn("corrections", F.coalesce("judgments", "corrections")).select(products.columns)


def check_corrections_applied(
    extractions: DataFrame, config: JobConfig, corrections: Sequence[Judgment] | None = None
) -> None:
    """Raise InputError if `extractions` accepts a value that a later correction rejects."""
    if not (judgments := group_corrections(read_judgments(config) if corrections is None else corrections, config)):
        return
    joined = _join_judgments(extractions.where("accepted"), judgments)
    judged = [
        (
            row.id,
            judgment.right,
            ValuePair(row.attribute, row.text_value or row.value, judgment.text_value or judgment.value),
        )
        for row in joined.where(F.array_contains("judgments.attribute", F.col("attribute"))).collect()
        for judgment in row.judgments
        if judgment.attribute == row.attribute
    ]
    matches = ValueMatcher(config).find_matches(pair for _, _, pair in judged)
    for id_values, is_right, pair in judged:
        # A right value of a multi-valued attribute does not exclude its other values.
        is_exclusive = not config.attributes[pair.attribute].multiple
        if (is_right and is_exclusive and pair not in matches) or (not is_right and pair in matches):
            raise InputError(
                f"A correction rejects the {pair.attribute} of '{', '.join(id_values)}', which `extractions` still "
                "accepts. Run `backfill` or `extract` first."
            )


def _join_judgments(rows: DataFrame, judgments: Mapping[tuple[str, ...], object]) -> DataFrame:
    records = [(list(key), entries) for key, entries in judgments.items()]
    frame = rows.sparkSession.createDataFrame(records, from_arrow_schema(_JUDGMENTS_SCHEMA))
    return rows.join(F.broadcast(frame), format_key(rows) == F.col("id"), "left")
