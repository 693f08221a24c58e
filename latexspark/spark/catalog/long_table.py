"""Cells from a long table of (id, attribute, value, unit) rows."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from latexspark.catalog.column_names import fold_name
from latexspark.catalog.long_table import MAX_ATTRIBUTE_NAME_COUNT, match_attribute_names
from latexspark.catalog.validation import RejectReason
from latexspark.config import JobConfig
from latexspark.config.catalog import ValuesConfig
from latexspark.spark.catalog.cells import is_filled, merge_cells, resolve_long_cell
from latexspark.spark.catalog.column_paths import resolve_scalar_path, trim_to_null
from latexspark.spark.catalog.decimal_separators import create_number_parser
from latexspark.spark.catalog.sources import read_source
from latexspark.spark.runtime.sql import look_up


class LongTableColumns:
    """Which product and attribute each row of a long table is about."""

    def __init__(self, frame: DataFrame, config: JobConfig, values: ValuesConfig, names: Sequence[str]) -> None:
        self._id_names, schema = config.catalog.id, frame.schema
        self.ids = [resolve_scalar_path(schema, name, "catalog.values.id") for name in values.id or self._id_names]
        self.name = resolve_scalar_path(schema, values.attribute, "catalog.values.attribute")
        self.cell_columns = resolve_long_cell(schema, values)
        stored_name = trim_to_null(self.name.value)
        distinct_names = frame.select(stored_name).dropna().distinct().limit(MAX_ATTRIBUTE_NAME_COUNT + 1)
        stored_names = [name for (name,) in distinct_names.collect()]
        self.folded_names = set(map(fold_name, stored_names))
        self.spellings = match_attribute_names(stored_names, config, names)
        self.attribute = look_up(self.spellings, stored_name)
        self.owner = self._cast_ids([path.value for path in self.ids])

    def build_owner(self, key: Column) -> Column:
        return self._cast_ids([key[name] for name in self._id_names])

    def _cast_ids(self, ids: Sequence[Column]) -> Column:
        """Return an id as strings, since one table may be a CSV file and the other not."""
        return F.struct(*(value.cast("string").alias(name) for name, value in zip(self._id_names, ids, strict=True)))


class LongTable:
    def __init__(self, spark: SparkSession, config: JobConfig, values: ValuesConfig, names: Sequence[str]) -> None:
        source = read_source(spark, values, values.id or config.catalog.id)
        columns = LongTableColumns(source.frame, config, values, names)
        self._owner_of_key = columns.build_owner(F.col("key"))
        cell = F.expr(columns.cell_columns.format_cell()).withField("attribute", columns.attribute)
        rows = source.frame.select(
            columns.owner.alias("owner"), cell.alias("cell"), source.parse_error.alias("parse_error")
        )
        self._malformed_rows = rows.where(F.col("parse_error").isNotNull())
        is_selected = F.col("parse_error").isNull() & F.col("cell.attribute").isNotNull()
        cells = rows.where(is_selected & is_filled(F.col("cell"), config.catalog.placeholders))
        cells = cells.withColumn("cell", create_number_parser(cells, source, values, config, names)(F.col("cell")))
        self._cells = cells.where(is_filled(F.col("cell"), config.catalog.placeholders))

    def attach_cells(self, products: DataFrame) -> DataFrame:
        """Put the long table's cells in the products' `cells`."""
        cell_lists = (
            self._cells.groupBy("owner", "cell.attribute")
            .agg(merge_cells(F.collect_set("cell")).alias("cell"))
            .groupBy("owner")
            .agg(F.sort_array(F.collect_list("cell")).alias("long_cells"))
        )
        joined = products.join(cell_lists, self._owner_of_key == F.col("owner"), "left")
        return joined.withColumn("cells", F.coalesce("long_cells", "cells")).select(products.columns)

    def list_rejects(self, all_keys: DataFrame) -> DataFrame:
        """Return the rows that are malformed or have no product. Their id is in `detail`, as it may not fit `key`."""
        key = F.struct(
            *(F.lit(None).cast(field.dataType).alias(field.name) for field in all_keys.select("key.*").schema)
        )
        orphans = self._cells.join(all_keys, self._owner_of_key == F.col("owner"), "left_anti")
        detail = F.concat(F.lit("no product has the id "), F.to_json("owner"))
        return orphans.select(key.alias("key"), "cell.attribute", F.lit("unknown_id"), detail).union(
            self._malformed_rows.select(key, F.lit(None), F.lit(RejectReason.MALFORMED_ROW.value), "parse_error")
        )
