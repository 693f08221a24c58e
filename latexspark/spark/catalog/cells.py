"""Locates an attribute's cell (a column, a nested or map entry, a long table's row), and reads its content."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import FloatType, NumericType, StringType, StructType

from latexspark.catalog.cells import VALUE_SEPARATOR, parse_placeholders
from latexspark.catalog.column_names import ColumnNotFoundError
from latexspark.config import JobConfig
from latexspark.config.catalog import ValuesConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import ColumnPath, resolve_path, resolve_scalar_path
from latexspark.spark.runtime.sql import NULL_STRING, escape_regex, format_struct, quote_literal


@dataclass(frozen=True)
class CellColumns:
    value: ColumnPath
    unit: ColumnPath | None

    def format_cell(self, attribute: str = "") -> str:
        """Return SQL for a `CELL` struct."""
        text, number = self.value.string_sql, "double(NULL)"
        if isinstance(self.value.type, NumericType):
            values = self.value.distinct_sql
            value = f"IF(size({values}) = 1, get({values}, 0), NULL)" if values else self.value.sql
            text = f"IF(size({values}) > 1, {text}, NULL)" if values else NULL_STRING
            # Through its shortest digits, as a float's 15.6 widens to 15.600000381.
            digits = f"string({value})" if isinstance(self.value.type, FloatType) else value
            number = f"nanvl(double({digits}), double(NULL))"
        unit = self.unit.string_sql if self.unit else NULL_STRING
        return format_struct({"attribute": quote_literal(attribute), "text": text, "number": number, "unit": unit})


def get_stored_name(config: JobConfig, name: str) -> str:
    """Return an attribute's column, or its name in a long table."""
    return config.attributes[name].column or name


def resolve_wide_cell(schema: StructType, config: JobConfig, name: str) -> CellColumns:
    """Return an attribute's cell in the product's own row."""
    config_key, unit_column = f"attributes.{name}", config.attributes[name].unit_column
    value = resolve_path(schema, get_stored_name(config, name), config_key)
    if not value.has_scalar_elements:
        raise InputError(
            f"{config_key}: '{get_stored_name(config, name)}' is of type {value.type.simpleString()}. "
            "Name the entry in it with `column: OUTER.INNER`, and any unit with `unit_column`."
        )
    return CellColumns(
        value, resolve_scalar_path(schema, unit_column, f"{config_key}.unit_column") if unit_column else None
    )


def resolve_long_cell(schema: StructType, values: ValuesConfig) -> CellColumns:
    """Return the cell in a long table's row. A `unit` column is read by default, so 2.2 lb is never 2.2 kg."""
    value = resolve_scalar_path(schema, values.value, "catalog.values.value")
    try:
        return CellColumns(value, resolve_scalar_path(schema, values.unit or "unit", "catalog.values.unit"))
    except ColumnNotFoundError:
        if values.unit:
            raise
        return CellColumns(value, None)


def is_filled(cell: Column, placeholders: Sequence[str]) -> Column:
    """Return False for a cell that is null, blank or a placeholder."""
    texts, numbers = parse_placeholders(placeholders)
    # Spark 4's first `lower` takes over a second to set up.
    pattern = "|".join(map(escape_regex, texts))
    return (cell["text"].isNotNull() & ~cell["text"].rlike(rf"(?iu)\A(?:{pattern})\z")) | (
        cell["number"].isNotNull() & ~cell["number"].isin(numbers)
    )


def merge_cells(cells: Column) -> Column:
    """Return one cell for an attribute's distinct rows, whose contents are joined if they differ."""

    def format_cell(cell: Column) -> Column:
        return F.concat_ws(" ", cell["text"], cell["number"].cast(StringType()), cell["unit"])

    joined_text = F.array_join(F.array_sort(F.transform(cells, format_cell)), VALUE_SEPARATOR)
    joined_cell = cells[0].withField("text", joined_text).withField("number", F.lit(None).cast("double"))
    return F.when(F.size(cells) == 1, cells[0]).otherwise(joined_cell.withField("unit", F.lit(None).cast("string")))
