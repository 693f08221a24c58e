"""Reads a catalog of any shape as products and rejects."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type

from latexspark.catalog.cells import parse_placeholders
from latexspark.catalog.column_names import ColumnNotFoundError
from latexspark.catalog.schema import CELL
from latexspark.config import CatalogConfig, JobConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.evaluation.correction_sheet import Judgment
from latexspark.spark.catalog.cells import CellColumns, is_filled, resolve_wide_cell
from latexspark.spark.catalog.column_paths import check_entry_names
from latexspark.spark.catalog.corrections import join_corrections
from latexspark.spark.catalog.decimal_separators import create_number_parser
from latexspark.spark.catalog.long_table import LongTable
from latexspark.spark.catalog.product_columns import (
    ProductColumns,
    mark_shared_texts,
    parse_condition,
)
from latexspark.spark.catalog.sources import PARSE_ERROR_COLUMN, Source, read_source
from latexspark.spark.catalog.validation import RowValidation, validate_rows
from latexspark.spark.runtime.sql import format_array, quote_identifier

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    """The slice of a catalog that a run is narrowed to."""

    where: str | None = None
    attributes: Sequence[str] | None = None
    sample: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", None if self.attributes is None else tuple(self.attributes))
        if self.sample is not None and not 0 < self.sample < 2**31:
            raise InputError(f"--sample takes a number of products from 1 to {2**31 - 1}, not {self.sample}.")
        if self.attributes is not None and not self.attributes:
            raise InputError("--attributes names no attribute.")

    @property
    def is_whole(self) -> bool:
        return self == Selection()

    @property
    def has_every_product(self) -> bool:
        return self.where is None and self.sample is None

    def filter_attributes(self, attributes: Mapping[str, T]) -> dict[str, T]:
        for name in self.attributes or ():
            if name not in attributes:
                raise InputError(f"--attributes: the config has no '{name}'. {did_you_mean(name, attributes)}")
        selected_names = set(self.attributes or attributes)
        return {name: value for name, value in attributes.items() if name in selected_names}


@dataclass(frozen=True)
class Catalog:
    products: DataFrame  # `key` and PRODUCT, with the cells of the selected attributes
    rejects: DataFrame  # key, attribute, reason, detail
    frame: DataFrame  # the raw rows of `products`
    keys: DataFrame | None  # for replace_slice: the slice's keys, rejected ones too; None if it has all
    size: int  # the ids in the slice
    version: int | None  # of a Delta catalog


@dataclass(frozen=True)
class ProductRows:
    """The raw rows of a catalog, validated and selected."""

    product_columns: ProductColumns
    validation: RowValidation
    is_selected: Column

    @property
    def selected_rows(self) -> DataFrame:
        return self.validation.rows.where(self.validation.reason.isNull() & self.is_selected)


def select_product_rows(source: Source, catalog: CatalogConfig, selection: Selection) -> ProductRows:
    product_columns = ProductColumns(source.frame, catalog)
    is_selected = F.lit(True) if selection.where is None else parse_condition(source.frame, selection.where, "--where")
    validation = validate_rows(source, product_columns, None if selection.has_every_product else is_selected, catalog)
    if not validation.size:
        raise InputError(f"--where: no product meets `{selection.where}`.")
    rows = ProductRows(product_columns, validation, is_selected)
    if selection.sample is None or selection.sample >= validation.size:
        return rows
    return ProductRows(
        product_columns,
        validation,
        is_selected & _build_sample_filter(rows.selected_rows, product_columns.key, selection.sample),
    )


def read_catalog(
    spark: SparkSession,
    config: JobConfig,
    selection: Selection | None = None,
    corrections: Sequence[Judgment] | None = None,
) -> Catalog:
    """If `corrections` is None, the files of `config` are read."""
    catalog, selection = config.catalog, selection or Selection()
    names = list(selection.filter_attributes(config.attributes))
    source = read_source(spark, catalog, catalog.id)
    schema = source.frame.schema
    cell_columns = {} if catalog.values else {name: resolve_wide_cell(schema, config, name) for name in names}
    check_entry_names(source.frame, (columns.value for columns in cell_columns.values()))
    long_table = LongTable(spark, config, catalog.values, names) if catalog.values and names else None

    rows, has_every_product = select_product_rows(source, catalog, selection), selection.has_every_product
    product_columns, validation, selected = rows.product_columns, rows.validation, rows.is_selected
    frame = rows.selected_rows.selectExpr(
        *(quote_identifier(name) for name in schema.names if name != PARSE_ERROR_COLUMN)
    )

    products = frame.select(*product_columns.build_columns(_build_parsed_cells(cell_columns, source, config)))
    if catalog.parent:
        valid_rows = validation.rows.where(validation.reason.isNull())
        products = mark_shared_texts(
            products, valid_rows.select(product_columns.family.alias("family"), product_columns.texts.alias("texts"))
        )
    rejects = validation.rows.where(selected & validation.reason.isNotNull()).select(
        product_columns.key.alias("key"),
        F.lit(None).cast("string").alias("attribute"),
        validation.reason.alias("reason"),
        validation.detail.alias("detail"),
    )
    keys = source.frame.where(selected).select(product_columns.key.alias("key"))
    if long_table:
        products = long_table.attach_cells(products)
        if has_every_product:  # a row that belongs to no product belongs to no slice
            rejects = rejects.union(long_table.list_rejects(keys))
    products = join_corrections(products, config, corrections, check_ids=has_every_product)
    size = min(validation.size, selection.sample or validation.size)
    return Catalog(products, rejects, frame, None if has_every_product else keys, size, source.version)


def convert_to_products(frame: DataFrame, config: JobConfig) -> tuple[DataFrame, list[str]]:
    """Return a caller's rows as unvalidated products, and the attributes whose cells they have."""
    product_columns, schema = ProductColumns(frame, config.catalog, is_lenient=True), frame.schema
    cell_columns = {}
    for name in config.attributes:
        with suppress(ColumnNotFoundError):
            cell_columns[name] = resolve_wide_cell(schema, config, name)
    products = join_corrections(
        frame.select(*product_columns.build_columns(_build_cells(cell_columns, config.catalog.placeholders))), config
    )
    return mark_shared_texts(products, products) if config.catalog.parent else products, list(cell_columns)


def _build_cells(cell_columns: Mapping[str, CellColumns], placeholders: Sequence[str]) -> Column:
    if not cell_columns:
        return F.array().cast(f"array<{from_arrow_type(CELL).simpleString()}>")
    cells = (
        f"IF({columns.value.matches_sql or columns.value.sql} IS NULL, NULL, {columns.format_cell(name)})"
        for name, columns in cell_columns.items()
    )
    return F.filter(F.expr(format_array(cells)), lambda cell: is_filled(cell, placeholders))


def _build_parsed_cells(cell_columns: Mapping[str, CellColumns], source: Source, config: JobConfig) -> Column:
    cells = _build_cells(cell_columns, config.catalog.placeholders)
    cell_rows = source.frame.select(F.explode(cells).alias("cell"))
    cells = F.transform(cells, create_number_parser(cell_rows, source, config.catalog, config, list(cell_columns)))
    if not parse_placeholders(config.catalog.placeholders).numbers:
        return cells
    # The text `999.0` is the placeholder 999 only once it is a number.
    return F.filter(cells, lambda cell: is_filled(cell, config.catalog.placeholders))


def _build_sample_filter(rows: DataFrame, key: Column, size: int) -> Column:
    """Select the rows whose ids hash lowest. A filter shuffles no text, and is the same in every stage."""
    rank = F.xxhash64(key.cast("string"))
    max_rank = rows.select(rank.alias("rank")).orderBy("rank").limit(size).agg(F.max("rank")).collect()[0][0]
    return rank <= max_rank
