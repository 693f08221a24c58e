"""Maps extracted values to the contents of their cells, for `apply`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.arrow import concatenate_results, convert_to_numpy
from latexspark.attributes.attribute import Alias, Attribute, find_attribute_indices
from latexspark.attributes.cell_template import format_plain_number, parse_cell_template
from latexspark.attributes.multiple_values import CellSeparators
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.values import CellFormats, Values
from latexspark.catalog.cells import VALUE_SEPARATOR
from latexspark.text.locales import find_locale, require_locale

FORMATTED_CELLS = pa.schema({"content": pa.string(), "unit_content": pa.string(), "format_error": pa.string()})


class ColumnFormat(NamedTuple):
    is_number: bool
    has_unit_cell: bool
    is_array: bool = False


class CellFormatter:
    """Maps a batch of `attribute`, `value`, `text_value`, `language` and `given_unit` to `FORMATTED_CELLS`.

    `given_unit` is the content of the unit's cell; `unit_content` is set only where that is empty.
    `decimal_separator` applies to numbers without a unit, where the file and not the row's locale determines it.
    The values of a `multiple` cell are joined by `VALUE_SEPARATOR` in `text_value`, and in the `content` of an array.
    `aliases` are the model's, which have the catalog's separators and its spellings of true and false.
    """

    def __init__(
        self,
        attributes: Sequence[Attribute],
        column_formats: Mapping[str, ColumnFormat],
        decimal_separator: str | None,
        aliases: Sequence[Alias] = (),
    ) -> None:
        formats = [column_formats[attribute.name] for attribute in attributes]
        for attribute, column_format in zip(attributes, formats, strict=True):
            parse_cell_template(attribute, column_format.has_unit_cell)  # reports a bad `format` on the driver
        self._is_number, self._has_unit_cell, is_array = np.array(formats, bool).T
        attributes = [
            _use_array_separator(each) if flag else each for each, flag in zip(attributes, is_array, strict=True)
        ]
        self._attribute_types, self._decimal_separator = AttributeTypes(attributes, aliases), decimal_separator
        self._input_separators = CellSeparators(list(map(_use_array_separator, attributes)), ())

    def __call__(self, rows: pa.RecordBatch) -> pa.Table:
        languages = pc.dictionary_encode(rows["language"].fill_null(""))
        tables = (
            self._format_rows(rows, np.flatnonzero(languages.indices.to_numpy() == language_index), language)
            for language_index, language in enumerate(languages.dictionary.to_pylist())
        )
        return concatenate_results(tables, FORMATTED_CELLS).sort_by("row")

    def _format_rows(self, rows: pa.RecordBatch, row_index: np.ndarray, language: str) -> pa.Table:
        rows = rows.take(row_index)
        attribute_index = find_attribute_indices(rows["attribute"].cast(pa.string()), self._attribute_types.attributes)
        cell_index, text = self._input_separators.split_contents(attribute_index, convert_to_numpy(rows["text_value"]))
        values = Values(
            product_index=cell_index,
            attribute_index=attribute_index[cell_index],
            number=convert_to_numpy(rows["value"])[cell_index],
            resolution=np.zeros(len(text)),
            text=text,
            is_valid=np.ones(len(text), bool),
        )
        cell_formats = CellFormats(
            is_number=self._is_number[attribute_index],
            has_unit_cell=self._has_unit_cell[attribute_index],
            unit=convert_to_numpy(rows["given_unit"]),
            decimal_separator=np.full(len(rows), self._decimal_separator, object),
        )
        locale = find_locale(language) or require_locale("en")
        cells = self._attribute_types.format_values(values, cell_formats[cell_index], locale)
        contents = [
            text if np.isnan(number) else format_plain_number(number)
            for text, number in zip(cells.text, cells.number.tolist(), strict=True)
        ]
        has_error = cells.format_error.astype(bool)
        return pa.table(
            {
                "row": row_index,
                "content": pa.array(np.array(contents, object), pa.string(), mask=has_error),
                "unit_content": pa.array(cells.unit, pa.string(), mask=has_error | cell_formats.unit.astype(bool)),
                "format_error": pa.array(cells.format_error, pa.string()),
            }
        )


def _use_array_separator(attribute: Attribute) -> Attribute:
    return attribute._replace(config=attribute.config.model_copy(update={"separator": VALUE_SEPARATOR}))
