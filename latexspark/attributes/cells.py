"""The cells and corrections of a batch as canonical values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
from babel import Locale

from latexspark.arrays.arrow import concatenate_results, convert_to_numpy, flatten_lists
from latexspark.arrays.types import FloatArray, IntArray, ObjectArray
from latexspark.attributes.attribute import (
    Alias,
    Attribute,
    build_name_array,
    find_attribute_indices,
    resolve_attributes,
)
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.schema import UNREADABLE_CELLS
from latexspark.attributes.values import RELATIVE_TOLERANCE, RawCells, Values, create_null_array
from latexspark.catalog.batch import ProductBatch, split_product_batches
from latexspark.config.attributes import CountConfig, QuantityConfig
from latexspark.text.locales import require_locale


def read_raw_cells(batch: ProductBatch, attributes: Sequence[Attribute]) -> RawCells:
    """Return the non-empty cells of `attributes`, ordered by product and attribute."""
    product_index, entries = flatten_lists(batch.products["cells"])
    cells = RawCells(
        product_index=product_index,
        attribute_index=find_attribute_indices(entries.field("attribute"), attributes),
        text=convert_to_numpy(entries.field("text")),
        number=convert_to_numpy(entries.field("number")),
        unit=convert_to_numpy(entries.field("unit")),
    )
    return cells[cells.attribute_index >= 0].sort_by_cell()


def read_cell_values(batch: ProductBatch, attribute_types: AttributeTypes) -> Values:
    return attribute_types.parse_values(read_raw_cells(batch, attribute_types.attributes), batch.locale)


def create_reference_values(
    attribute_types: AttributeTypes, attribute_index: IntArray, number: FloatArray, text: ObjectArray, locale: Locale
) -> Values:
    """Return the values of corrections or gold answers, whose `number` is already in the configured unit.

    `product_index` is the row index. Compare them with values whose own `resolution` is 0.
    """
    cells = RawCells(
        product_index=np.arange(len(number)),
        attribute_index=attribute_index,
        text=text,
        number=number,
        unit=create_null_array(len(number)),
    )
    # Parsing resolves synonyms, but would reject a number such as 0.
    return replace(
        attribute_types.parse_single_values(cells, locale),
        number=number,
        resolution=np.nan_to_num(2 * RELATIVE_TOLERANCE * np.abs(number)),
        is_valid=np.ones(len(number), bool),
    )


def read_corrections(batch: ProductBatch, attribute_types: AttributeTypes) -> Corrections:
    product_index, entries = flatten_lists(batch.products["corrections"])
    attribute_index = find_attribute_indices(entries.field("attribute"), attribute_types.attributes)
    rows = np.flatnonzero(attribute_index >= 0)
    separators = attribute_types.separators
    row_index, text = separators.split_contents(
        attribute_index[rows], convert_to_numpy(entries.field("text_value"))[rows]
    )
    rows = rows[row_index]
    number, is_right = (convert_to_numpy(entries.field(name))[rows] for name in ("value", "right"))
    values = create_reference_values(attribute_types, attribute_index[rows], number, text, batch.locale)
    return Corrections(
        **vars(replace(values, product_index=product_index[rows])),
        is_right=is_right,
        applies_to_group=convert_to_numpy(entries.field("group").fill_null(False))[rows],
        replaces_cell=is_right & ~separators.multiple_mask[values.attribute_index],
    ).sort_by_cell()


class UnreadableCellFinder:
    """Maps a batch of products to the rows of `rejects` for its cells that cannot be parsed."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        self._attribute_types = AttributeTypes(attributes, aliases)

    def __call__(self, products: pa.RecordBatch) -> pa.Table:
        return concatenate_results(map(self._find_cells, split_product_batches(products)), UNREADABLE_CELLS)

    def _find_cells(self, batch: ProductBatch) -> pa.Table:
        attributes = self._attribute_types.attributes
        cells = read_raw_cells(batch, attributes)
        values = self._attribute_types.parse_values(cells, batch.locale)
        cells = cells[np.isin(cells.cell_key, values.cell_key[~values.is_valid])]
        return pa.table(
            {
                "row": batch.row_index[cells.product_index],
                "attribute": build_name_array(attributes).take(cells.attribute_index),
                "reason": pa.repeat("unreadable_cell", len(cells)),
                "detail": cells.join_contents(),
            }
        )


def parse_cell(
    cell: str | float | None, unit: str | None = None, language: str = "en", unit_cell: str | None = None
) -> float | None:
    """Return the value of a catalog cell in `unit`, or None if it has no single value. Without `unit` it is a count.

    `unit_cell` is the content of the unit's own column.
    """
    is_text = isinstance(cell, str)
    cells = RawCells(
        product_index=np.zeros(1, np.int64),
        attribute_index=np.zeros(1, np.int64),
        text=np.array([cell if is_text else None], object),
        number=np.array([np.nan if is_text or cell is None else cell], float),
        unit=np.array([unit_cell], object),
    )
    values = _create_single_attribute_types(unit, language).parse_values(cells, require_locale(language))
    return float(values.number[0]) if values.is_valid[0] else None


@lru_cache(maxsize=64)
def _create_single_attribute_types(unit: str | None, language: str) -> AttributeTypes:
    return AttributeTypes(resolve_attributes({"cell": QuantityConfig(unit=unit) if unit else CountConfig()}, language))
