"""The one statement that changes a catalog."""

from collections.abc import Collection
from uuid import uuid4

from pyspark.sql import DataFrame

from latexspark.spark.runtime.delta import ROW_CHANGED_MESSAGE, RUN_ID_COLUMN, ConcurrentWriteError
from latexspark.spark.runtime.sql import quote_identifier, quote_literal
from latexspark.spark.write_back.cell_tables import (
    IS_DELETED,
    OLD_FINGERPRINT,
    CellTable,
    LongCellTable,
    list_top_level_columns,
    locate_cell_table,
)


def merge_changes(cell_table: CellTable, changes: DataFrame, attributes: Collection[str], run_id: str) -> None:
    """Make all `changes` in one commit. If any of their rows differs from `cell_table`'s version, make none."""
    catalog, paths, view = (
        locate_cell_table(cell_table.run),
        cell_table.list_paths(attributes),
        f"latexspark_{uuid4().hex}",
    )
    updated_columns = [quote_identifier(name) for name in list_top_level_columns(paths)]
    source_columns = [quote_identifier(name) for name in list_top_level_columns([*cell_table.row_key, *paths])]
    is_same_row = " AND ".join(
        f"{quote_identifier('t', *path.steps)} = {quote_identifier('s', *path.steps)}" for path in cell_table.row_key
    )
    statement = f"""
        MERGE INTO {catalog.sql} t USING {view} s ON {is_same_row} AND s.{RUN_ID_COLUMN} = {quote_literal(run_id)}
        WHEN MATCHED AND NOT ({cell_table.format_fingerprint("t")} <=> s.{OLD_FINGERPRINT})
            THEN UPDATE SET t.{updated_columns[0]} = raise_error({quote_literal(ROW_CHANGED_MESSAGE)})
    """
    update_clause = f"WHEN MATCHED THEN UPDATE SET {', '.join(f't.{name} = s.{name}' for name in updated_columns)}"
    if isinstance(cell_table, LongCellTable):
        statement += f"""WHEN MATCHED AND s.{IS_DELETED} THEN DELETE {update_clause}
            WHEN NOT MATCHED AND s.{OLD_FINGERPRINT} IS NULL
            THEN INSERT ({", ".join(source_columns)}) VALUES ({", ".join(f"s.{name}" for name in source_columns)})"""
    else:
        statement += update_clause
    run_column = f"{quote_literal(run_id)} AS {RUN_ID_COLUMN}"
    rows = cell_table.apply_changes(changes, attributes)
    rows.selectExpr(*source_columns, OLD_FINGERPRINT, IS_DELETED, run_column).createTempView(view)
    try:
        (metrics,) = catalog.execute_sql(statement)
    finally:
        catalog.spark.catalog.dropTempView(view)
    if not metrics.num_affected_rows:  # another writer deleted all of the rows
        raise ConcurrentWriteError(catalog)
