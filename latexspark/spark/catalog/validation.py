"""Separates valid products from rejected rows, in one pass over the ids."""

from dataclasses import dataclass

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from latexspark.catalog.validation import (
    MAX_LANGUAGE_COUNT,
    MAX_PARSE_ERROR_LENGTH,
    MAX_TEXT_PREVIEW_LENGTH,
    RejectReason,
    find_unknown_languages,
)
from latexspark.config.catalog import CatalogConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.product_columns import ProductColumns
from latexspark.spark.catalog.sources import Source
from latexspark.spark.runtime.errors import is_data_exception, reraise_input_errors, summarize_error

_MAX_BROADCAST_IDS = 100_000
_DUPLICATE_KEY, _COPY_COUNT = "_latexspark_repeated", "_latexspark_copies"


@dataclass(frozen=True)
class RowValidation:
    rows: DataFrame  # the source's rows, with the columns that `reason` and `detail` refer to
    reason: Column  # null for a valid row
    detail: Column
    size: int  # the distinct ids among the selected rows


def validate_rows(
    source: Source, layout: ProductColumns, selected: Column | None, catalog: CatalogConfig
) -> RowValidation:
    """Ids are compared across the whole catalog, so a row's validity does not depend on `selected` (None: all)."""
    is_identified = source.parse_error.isNull() & ~layout.has_null_id
    # A whole-catalog run checks text lengths now, so that stages that need no text do not read it.
    may_be_long = layout.length_error.isNotNull() if selected is None else F.lit(True)
    groups = _count_rows_by_language(
        source.frame, layout, is_identified, F.lit(True) if selected is None else selected, may_be_long
    )
    languages = [row for row in groups if row.identified]
    unknown_languages = find_unknown_languages([row.language for row in languages], catalog)

    rows, copy_count = source.frame, F.lit(None).cast("long")
    if duplicate_count := sum(row.duplicates for row in languages):  # most catalogs have none, and need no join
        duplicates = (
            rows.where(is_identified).groupBy(layout.key.alias(_DUPLICATE_KEY)).agg(F.count("*").alias(_COPY_COUNT))
        )
        duplicates = duplicates.where(F.col(_COPY_COUNT) > 1)
        duplicates = F.broadcast(duplicates) if duplicate_count <= _MAX_BROADCAST_IDS else duplicates
        rows, copy_count = rows.join(duplicates, layout.key == F.col(_DUPLICATE_KEY), "left"), F.col(_COPY_COUNT)

    details = {
        RejectReason.MALFORMED_ROW: F.substring(source.parse_error, 1, MAX_PARSE_ERROR_LENGTH),
        RejectReason.NULL_ID: F.when(
            layout.has_null_id, F.substring(F.array_join(layout.texts["text"], " "), 1, MAX_TEXT_PREVIEW_LENGTH)
        ),
        RejectReason.DUPLICATE_ID: F.concat(copy_count.cast("string"), F.lit(" rows have this id")),
        RejectReason.TEXT_TOO_LONG: layout.length_error,
        RejectReason.UNKNOWN_LANGUAGE: F.when(layout.language.isin(unknown_languages), layout.language),
    }
    reason = F.coalesce(*(F.when(detail.isNotNull(), name.value) for name, detail in details.items()))
    if not (duplicate_count or unknown_languages or any(row.may_be_long or not row.identified for row in groups)):
        reason = F.lit(None).cast("string")
    return RowValidation(rows, reason, F.coalesce(*details.values()), sum(row.selected for row in languages))


def _count_rows_by_language(
    rows: DataFrame, layout: ProductColumns, is_identified: Column, selected: Column, may_be_long: Column
) -> list[Row]:
    """Return a row for each language, and one for rows without an id. A bad cast in the user's SQL fails here."""
    ids = [value.alias(f"id{index}") for index, value in enumerate(layout.id_values)]
    by_id = rows.groupBy(is_identified.alias("identified"), *ids).agg(
        F.count("*").alias("copy_count"),
        # max() of a string forces a sort aggregation in place of a hash aggregation.
        (F.max(layout.language) if layout.has_language_column else layout.language).alias("language"),
        F.max(F.when(is_identified, selected)).alias("selected"),
        F.max(F.when(is_identified, layout.is_trusted)).alias("trusted"),
        F.max(may_be_long).alias("may_be_long"),
    )
    counts = by_id.groupBy("identified", F.when(F.col("identified"), F.col("language")).alias("language")).agg(
        F.count_if(F.col("copy_count") > 1).alias("duplicates"),
        F.count_if("selected").alias("selected"),
        F.max("may_be_long").alias("may_be_long"),
        F.max("trusted"),
    )
    try:
        with reraise_input_errors():
            return counts.coalesce(1).limit(MAX_LANGUAGE_COUNT + 2).collect()
    except PySparkException as error:
        if not is_data_exception(error):
            raise
        raise InputError(f"--where or catalog.label_where fails on a row. {summarize_error(error)}") from None
