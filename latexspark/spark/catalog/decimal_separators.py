"""Bare numbers in text files. Their decimal separator is that of the saving program, not of the language."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from latexspark.catalog.decimal_separators import (
    GROUPING_PATTERNS,
    NUMBER_PATTERNS,
    SeparatorEvidence,
    select_separators,
)
from latexspark.config import JobConfig
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.sources import Source


def create_number_parser(
    cells: DataFrame, source: Source, source_config: SourceConfig, config: JobConfig, names: Sequence[str]
) -> Callable[[Column], Column]:
    """Return a function that parses a cell whose text is a bare number. `cells` has all of them, as `cell`."""
    numeric_names = [name for name in names if config.attributes[name].is_numeric]
    if not numeric_names or (source_config.decimal is None and source.decimal_separators is None):
        return lambda cell: cell
    separators = (
        dict.fromkeys(numeric_names, source_config.decimal)
        if source_config.decimal
        else _detect_separators(cells, source, config, numeric_names)
    )
    comma_names = [name for name, separator in separators.items() if separator == ","]

    def parse_cell(cell: Column) -> Column:
        point, comma = parse_number(cell["text"], "."), parse_number(cell["text"], ",")
        number = F.when(cell["attribute"].isin(comma_names), F.coalesce(comma, point)).otherwise(
            F.coalesce(point, comma)
        )
        as_number = cell.withField("number", number).withField("text", F.lit(None).cast("string"))
        return F.when(cell["attribute"].isin(numeric_names) & number.isNotNull(), as_number).otherwise(cell)

    return parse_cell


def parse_number(text: Column, separator: str) -> Column:
    plain = F.translate(F.regexp_replace(text, GROUPING_PATTERNS[separator], ""), separator, ".")
    return F.when(text.rlike(NUMBER_PATTERNS[separator]), plain.cast("double"))


def _detect_separators(cells: DataFrame, source: Source, config: JobConfig, numeric_names: list[str]) -> dict[str, str]:
    """Return the decimal separator of each attribute that has an ambiguous cell, such as `1.299`."""
    text = F.col("cell.text")
    point, comma = parse_number(text, "."), parse_number(text, ",")
    attributes = (
        cells.where(F.col("cell.attribute").isin(numeric_names))
        .groupBy("cell.attribute")
        .agg(
            F.max(point.isNotNull() & comma.isNull()).alias("."),
            F.max(comma.isNotNull() & point.isNull()).alias(","),
            F.max(F.when(point != comma, text)).alias("ambiguous_example"),
        )
        .collect()
    )
    evidence = {name: SeparatorEvidence(*columns) for name, *columns in attributes}
    separators = select_separators(evidence, source.decimal_separators or "", config.catalog)
    for name, separator in separators.items():
        if source.is_json and separator == "," and "." in (cell := str(evidence[name].ambiguous_cell)):
            raise InputError(
                f"'{cell}' in `{name}` could be a JSON number, or a string with a thousands separator. If all its "
                'cells are strings, set `decimal: ","` beside its `source`. Otherwise give all of them one type.'
            )
    return separators
