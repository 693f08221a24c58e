"""Compares single values from files and tables through their attribute types."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.cells import create_reference_values
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.values import RawCells, Values
from latexspark.config import JobConfig
from latexspark.text.locales import require_locale

Value = float | str
"""The content of the column `value`, in the configured unit, or of `text_value`."""


class ValuePair(NamedTuple):
    attribute: str
    actual: Value
    expected: Value


class ValueMatcher:
    def __init__(self, config: JobConfig) -> None:
        self._attribute_types = AttributeTypes(resolve_attributes(config.attributes, config.catalog.language))
        self._attribute_indices = {name: index for index, name in enumerate(config.attributes)}
        self._locale = require_locale(config.catalog.language)

    def find_matches(self, pairs: Iterable[ValuePair]) -> set[ValuePair]:
        """Return the `pairs` whose values match, by the rule that applies to corrections."""
        distinct_pairs = list(set(pairs))
        if not distinct_pairs:
            return set()
        names, actual_values, expected_values = zip(*distinct_pairs, strict=True)
        actual = replace(self._create_values(names, actual_values), resolution=np.zeros(len(names)))
        is_match = self._attribute_types.match_values(actual, self._create_values(names, expected_values))
        return {distinct_pairs[index] for index in np.flatnonzero(is_match)}

    def parse_number(self, attribute: str, content: Value, unit: str | None) -> float | None:
        """Return the cell `content` in the configured unit of `attribute`, or None if it is not one valid value."""
        cells = RawCells(
            product_index=np.zeros(1, np.int64),
            attribute_index=np.array([self._attribute_indices[attribute]]),
            unit=np.array([unit], object),
            **_split_values([content]),
        )
        values = self._attribute_types.parse_values(cells, self._locale)
        return float(values.number[0]) if values.is_valid[0] else None

    def _create_values(self, names: Sequence[str], values: Sequence[Value]) -> Values:
        attribute_index = np.array([self._attribute_indices[name] for name in names])
        columns = _split_values(values)
        return create_reference_values(
            self._attribute_types, attribute_index, columns["number"], columns["text"], self._locale
        )


def _split_values(values: Sequence[Value]) -> dict[str, np.ndarray]:
    return {
        "number": np.array([np.nan if isinstance(value, str) else value for value in values], float),
        "text": np.array([value if isinstance(value, str) else None for value in values], object),
    }
