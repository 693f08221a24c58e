"""The cells that the product's own text contradicts, most confident first. `apply` never changes them."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.spark.output.tables import TableName, select_slice
from latexspark.spark.run.context import RunContext
from latexspark.spark.write_back.applied_cells import find_applied_cells
from latexspark.spark.write_back.cell_tables import CELL_KEY, open_cell_table
from latexspark.spark.write_back.products import join_products, read_output_table


def write_conflicts(run: RunContext) -> DataFrame:
    """Return the ranked table. It omits our own fills, and products whose text has changed since extraction."""
    cell_table, attributes = open_cell_table(run), list(run.attributes)
    extractions = select_slice(read_output_table(cell_table, "extractions"), None, attributes)
    extractions = extractions.where(F.col("status") == "conflicts").withColumnRenamed("text_hash", "read_text_hash")
    if (applied_cells := find_applied_cells(cell_table)) is not None:
        extractions = extractions.join(applied_cells, CELL_KEY, "left_anti")
    rows = join_products(cell_table.join_cells(extractions), cell_table)
    conflicts = rows.where((F.col("read_text_hash") == F.col("text_hash")) & ~F.col("cell.is_empty")).select(
        *CELL_KEY,
        F.concat_ws(" ", "cell.value", "cell.unit").alias("cell"),
        *("value", "unit", "text_value", "accepted", "confidence", "field", "evidence"),
    )
    ranking = [F.desc("accepted"), F.desc("confidence"), F.asc("key"), F.asc("attribute")]
    run.output.replace_slice(
        TableName.CONFLICTS, conflicts.orderBy(*ranking), run.catalog.keys, run.selection.attributes
    )
    return select_slice(run.output.read(TableName.CONFLICTS), run.catalog.keys, attributes).orderBy(*ranking)
