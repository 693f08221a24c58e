"""The list of attribute types, and the only dispatch on an attribute's type."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from babel import Locale

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.base import AttributeType
from latexspark.attributes.boolean.model import BooleanType
from latexspark.attributes.categorical.model import CategoricalType
from latexspark.attributes.multiple_values import CellSeparators
from latexspark.attributes.numeric.model import NumericType
from latexspark.attributes.text.model import TextType
from latexspark.attributes.values import CellFormats, FormattedCells, RawCells, ReasonArray, Values, create_null_array

ATTRIBUTE_TYPE_CLASSES: tuple[type[AttributeType[Any]], ...] = (NumericType, TextType, CategoricalType, BooleanType)


class AttributeTypes:
    """An instance of each type that `attributes` use. The methods of `AttributeType` here accept rows of any type."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        self.attributes = attributes
        self.separators = CellSeparators(attributes, aliases)
        instances = [type_class(attributes, aliases) for type_class in ATTRIBUTE_TYPE_CLASSES]
        # One instance remains without attributes, to give empty results their columns.
        self._instances = [instance for instance in instances if instance.own_mask.any()] or instances[:1]

    def __iter__(self) -> Iterator[AttributeType[Any]]:
        return iter(self._instances)

    def split_rows(self, attribute_index: IntArray) -> Iterator[tuple[AttributeType[Any], IntArray]]:
        """Yield each type with the indices of the rows that belong to it."""
        for attribute_type in self:
            yield attribute_type, np.flatnonzero(attribute_type.own_mask[attribute_index])

    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        """Return a row for each distinct value of each of `cells`, ordered by product and attribute."""
        row_index, text = self.separators.split_contents(cells.attribute_index, cells.text)
        return self.separators.drop_duplicates(self.parse_single_values(replace(cells[row_index], text=text), locale))

    def parse_single_values(self, cells: RawCells, locale: Locale) -> Values:
        """Return one row for each of `cells`, which are not split, ordered by product and attribute."""
        parts = [each.parse_values(cells[rows], locale) for each, rows in self.split_rows(cells.attribute_index)]
        return Values.concatenate_tables(parts).sort_by_cell()

    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        """Return one row for each cell of `values`, ordered by product and attribute."""
        parts = [
            attribute_type.format_values(values[rows], cell_formats[rows], locale)
            for attribute_type, rows in self.split_rows(values.attribute_index)
        ]
        return self.separators.join_contents(FormattedCells.concatenate_tables(parts).sort_by_cell())

    def match_values(self, actual: Values, expected: Values) -> BoolArray:
        is_match = np.zeros(len(actual), bool)
        for attribute_type, rows in self.split_rows(actual.attribute_index):
            is_match[rows] = attribute_type.match_values(actual[rows], expected[rows])
        return is_match

    def check_constraints(self, values: Values) -> ReasonArray:
        reasons = create_null_array(len(values))
        for attribute_type, rows in self.split_rows(values.attribute_index):
            reasons[rows] = attribute_type.check_constraints(values[rows])
        return reasons
