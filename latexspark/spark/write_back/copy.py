"""A filled copy of the table that holds the cells."""

import re
from collections.abc import Collection
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from latexspark.errors import InputError
from latexspark.progress import log
from latexspark.spark.catalog.sources import PARSE_ERROR_COLUMN
from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.errors import summarize_error
from latexspark.spark.runtime.sql import quote_identifier
from latexspark.spark.write_back.cell_tables import IS_DELETED, CellTable
from latexspark.storage.paths import contains_location, is_uri, to_spark_uri

_CSV_OPTIONS = {
    "header": "true",
    "escape": '"',
    "ignoreLeadingWhiteSpace": "false",
    "ignoreTrailingWhiteSpace": "false",
}
_FORMATS_BY_SUFFIX = {
    "csv": ("csv", _CSV_OPTIONS),
    "tsv": ("csv", _CSV_OPTIONS | {"sep": "\t"}),
    "jsonl": ("json", {}),
    "parquet": ("parquet", {}),
}


def check_copy_location(run: RunContext, location: str) -> None:
    for source_config in (run.config.catalog, run.config.catalog.values):
        if source_config and source_config.source and contains_location(source_config.source, location):
            raise InputError(f"--to: {location} is the catalog, or lies in it.")
    if not is_uri(location) and Path(location).exists():  # for a URI, Spark refuses when it writes
        raise InputError(f"--to: {location} exists, and a copy never replaces anything. Give a new path.")


def write_copy(cell_table: CellTable, changes: DataFrame, attributes: Collection[str], location: str) -> None:
    column_names = [name for name in cell_table.schema.names if name != PARSE_ERROR_COLUMN]
    rows = cell_table.apply_changes(changes, attributes, keeps_other_rows=True).where(~F.col(IS_DELETED))
    needs_column_mapping = re.search(r"[ ,;{}()\n\t=]", "".join(column_names))
    delta_options = {"delta.columnMapping.mode": "name"} if needs_column_mapping else {}
    format_name, options = _FORMATS_BY_SUFFIX.get(location.rpartition(".")[2].lower(), ("delta", delta_options))
    try:
        writer = rows.selectExpr(*map(quote_identifier, column_names)).write.format(format_name).options(**options)
        writer.mode("errorifexists").save(to_spark_uri(location))
    except AnalysisException as error:
        raise InputError(f"--to: cannot write {location}. {summarize_error(error)}") from None
    if PARSE_ERROR_COLUMN in cell_table.schema.names and (
        malformed_count := _count_malformed_rows(cell_table.source.frame)
    ):
        log.warning("The copy lacks %d malformed rows, which are listed in `rejects`.", malformed_count)


def _count_malformed_rows(rows: DataFrame) -> int:
    """Spark finds a JSON line malformed only in the columns that a query reads, so this query reads all of them."""
    return rows.agg(F.count(F.when(F.col(PARSE_ERROR_COLUMN).isNotNull(), F.struct("*")))).collect()[0][0]
