"""The cells that hold what we wrote. They say nothing about a product that our own model did not."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.sql import union_all
from latexspark.spark.write_back.cell_encoding import match_contents
from latexspark.spark.write_back.cell_tables import CELL_KEY, CellTable, locate_cell_table, open_cell_table
from latexspark.spark.write_back.change_log import ChangeLog, locate_change_log
from latexspark.spark.write_back.proposals import PROPOSALS_TABLE, open_proposals


def remove_applied_cells(run: RunContext, products: DataFrame) -> DataFrame:
    """Return `products` without the cells that still hold what we wrote."""
    catalog = locate_cell_table(run)
    has_changes = run.output.exists(PROPOSALS_TABLE) or (catalog.exists() and locate_change_log(catalog).exists())
    if not has_changes or (applied_cells := find_applied_cells(open_cell_table(run))) is None:
        return products
    applied_attributes = applied_cells.groupBy("key").agg(F.collect_list("attribute").alias("applied_attributes"))
    other_cells = F.filter(
        "cells", lambda cell: ~F.array_contains("applied_attributes", cell["attribute"]).eqNullSafe(True)
    )
    return products.join(applied_attributes, "key", "left").withColumn("cells", other_cells).select(products.columns)


def find_applied_cells(cell_table: CellTable) -> DataFrame | None:
    """Return their `key` and `attribute`. A change counts in any state, since a lost label does no harm."""
    change_log, proposals = ChangeLog(cell_table), open_proposals(cell_table)
    logs = ([change_log.read_all()] if change_log.exists else []) + ([proposals.read_all()] if proposals else [])
    if not logs:
        return None
    cells = cell_table.join_cells(union_all(logs).select(*CELL_KEY, "new_value"))
    is_applied = match_contents(F.col("cell.value"), F.col("new_value")) & ~F.col("cell.is_empty")
    return cells.where(is_applied).select(CELL_KEY)
