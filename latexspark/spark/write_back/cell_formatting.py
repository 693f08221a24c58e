"""Turns extracted values into the contents that their cells would have."""

import re
from collections.abc import Iterable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, BooleanType, DataType, NumericType

from latexspark.attributes.attribute import Alias, resolve_attributes
from latexspark.attributes.formatting import FORMATTED_CELLS, CellFormatter, ColumnFormat
from latexspark.attributes.serialization import find_model
from latexspark.catalog.cells import VALUE_SEPARATOR
from latexspark.errors import InputError
from latexspark.spark.catalog.cells import is_filled
from latexspark.spark.catalog.column_paths import ColumnPath
from latexspark.spark.run.context import RunContext
from latexspark.spark.runtime.arrow_batches import map_batches
from latexspark.spark.runtime.sql import quote_literal
from latexspark.spark.write_back.cell_encoding import encode_if_lossless, find_length_limit, get_element_type
from latexspark.spark.write_back.cell_tables import CellTable, LongCellTable

_SEPARATOR_SQL = quote_literal(re.escape(VALUE_SEPARATOR))


def add_new_contents(rows: DataFrame, cell_table: CellTable) -> DataFrame:
    """Add `new_value` and `new_unit` for each row's `extraction`. If the former is null, `format_error` may say why."""
    cell_columns = [cell_table.cell_columns[name] for name in cell_table.labels]
    elements = f"IF(extraction.text_values IS NULL, array(formatted_value), split(formatted_value, {_SEPARATOR_SQL}))"
    new_value = _encode_for_paths("formatted_value", elements, (each.value for each in cell_columns), cell_table)
    new_unit = _encode_for_paths(
        "formatted_unit", "array(formatted_unit)", (each.unit for each in cell_columns), cell_table
    )

    as_cell = F.struct(F.col("formatted_value").alias("text"), F.lit(None).cast("double").alias("number"))
    is_boolean = cell_table.get_property(isinstance(each.value.type, BooleanType) for each in cell_columns)
    fits = is_boolean | is_filled(as_cell, cell_table.run.config.catalog.placeholders)  # false is not a placeholder 0
    fits &= (F.col("formatted_unit").isNull() | new_unit.isNotNull()) & ~_needs_several_rows(cell_table)
    return _format_values(rows, cell_table).withColumns({"new_value": F.when(fits, new_value), "new_unit": new_unit})


def _needs_several_rows(cell_table: CellTable) -> Column:
    """A long table or an array of entries with no separator of its own repeats the row for each value. We write one."""
    is_long_table = isinstance(cell_table, LongCellTable)
    may_repeat_rows = cell_table.get_property(
        attribute.separator is None and (is_long_table or bool(cell_table.cell_columns[name].value.matches_sql))
        for name, attribute in cell_table.run.attributes.items()
    )
    has_several_values = (F.size("extraction.text_values") > 1).eqNullSafe(True)
    return may_repeat_rows & has_several_values & F.col("formatted_value").contains(VALUE_SEPARATOR)


def _read_model_aliases(run: RunContext) -> list[Alias]:
    """The aliases have the catalog's separators, and its spellings of true and false."""
    try:
        aliases = find_model(run.config, run.output.location).metadata.aliases
    except InputError:
        if run.config.model:
            raise
        return []  # `extractions` was copied without its model
    attributes = run.attributes
    return [alias for alias in aliases if alias.attribute in attributes]


def _format_values(rows: DataFrame, cell_table: CellTable) -> DataFrame:
    """Add `formatted_value`, `formatted_unit` and `format_error`."""
    catalog, attributes = cell_table.run.config.catalog, cell_table.run.attributes
    column_formats = {
        name: ColumnFormat(
            is_number=isinstance(get_element_type(columns.value.type), NumericType | BooleanType),
            has_unit_cell=columns.unit is not None,
            is_array=not columns.value.is_scalar,
        )
        for name, columns in cell_table.cell_columns.items()
    }
    decimal_separators = (catalog.values or catalog).decimal or cell_table.source.decimal_separators
    formatter = CellFormatter(
        resolve_attributes(attributes, catalog.language),
        column_formats,
        decimal_separators and decimal_separators[0],
        _read_model_aliases(cell_table.run),
    )
    input_columns = ["attribute", "extraction.value", "extraction.text_value", "language", "cell.given_unit"]
    # `map_batches` passes `key` through, so it carries the whole row.
    results = map_batches(rows.select(F.struct(*rows.columns).alias("key"), *input_columns), formatter, FORMATTED_CELLS)
    return results.toDF("key", "formatted_value", "formatted_unit", "format_error").select(
        "key.*", "formatted_value", "formatted_unit", "format_error"
    )


def _encode_for_paths(
    column_name: str, array_sql: str, paths: Iterable[ColumnPath | None], cell_table: CellTable
) -> Column:
    """Return the encoded `column_name`, or for an array column its elements `array_sql`.

    `paths` has an element for each attribute. The expression has a case for each distinct column type.
    """
    case_indices: dict[tuple[DataType, int | None], int] = {}
    attribute_cases = [
        case_indices.setdefault((path.type, find_length_limit(path, cell_table.schema)), len(case_indices))
        if path
        else -1
        for path in paths
    ]
    case_index = cell_table.get_property(attribute_cases)
    content = F.when(F.lit(False), F.lit(None).cast("string"))
    for (data_type, length_limit), index in case_indices.items():
        elements_sql = array_sql if isinstance(data_type, ArrayType) else f"array({column_name})"
        content = content.when(case_index == index, encode_if_lossless(elements_sql, data_type, length_limit))
    return content
