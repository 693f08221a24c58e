"""Histograms of the filled values and of the catalog's own values, over common bins."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from latexspark.arrays.types import FloatArray
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.values import RawCells
from latexspark.report.examples import format_value
from latexspark.report.statistics import ValueCounts
from latexspark.text.locales import find_locale, require_locale

_BIN_COUNT = 8
_MAX_LABEL_LENGTH = 12
_MIN_DISCRETE_FRACTION = 0.85  # of the values in the most common bins; memory sizes reach it, and weights do not
_BINNED_QUANTILES = [0.03, 0.97]


class Distribution(NamedTuple):
    labels: list[str]
    catalog_fractions: list[float]
    fill_fractions: list[float]


class WeightedNumbers(NamedTuple):
    numbers: FloatArray
    weights: FloatArray  # their sum is 1, unless there are none


def count_parsed_values(counts: ValueCounts, attribute_types: AttributeTypes, attribute_index: int) -> ValueCounts:
    """Return the values in the cells of a non-numeric attribute, so that `Yes` is `true` and a list is its items."""
    values = attribute_types.parse_values(_build_raw_cells(counts, attribute_index), require_locale("en"))
    rows = zip(values.product_index.tolist(), values.text, strict=True)
    return ValueCounts(counts.total, [counts.cells[row] | {"text": text} for row, text in rows if text])


def compute_text_distribution(catalog: ValueCounts, fills: ValueCounts) -> Distribution:
    series = [Counter[str](), Counter[str]()]
    for fractions, counts in zip(series, (catalog, fills), strict=True):
        for cell in counts.cells:
            fractions[format_value(cell["text"] or cell["number"]).casefold()] += cell["weight"] / counts.total
    values = [value for value, _ in (series[0] + series[1]).most_common(_BIN_COUNT)]
    labels = [value if len(value) <= _MAX_LABEL_LENGTH else value[: _MAX_LABEL_LENGTH - 1] + "…" for value in values]
    return Distribution(labels, *([float(fractions[value]) for value in values] for fractions in series))


def compute_number_distribution(
    catalog: ValueCounts, fills: ValueCounts, attribute_types: AttributeTypes, attribute_index: int, language: str
) -> Distribution:
    """`language` applies to the cells of `catalog` that have none."""
    series = [
        _weight_numbers(_parse_cells(catalog, attribute_types, attribute_index, language), catalog),
        _weight_numbers(np.array([cell["number"] for cell in fills.cells], float), fills),
    ]
    all_numbers, all_weights = np.concatenate(series, axis=1)
    if not len(all_numbers):
        return Distribution([], [], [])
    distinct_numbers, inverse_index = np.unique(all_numbers, return_inverse=True)
    fractions = np.bincount(inverse_index, all_weights) / all_weights.sum()
    most_common = np.sort(np.argsort(-fractions)[:_BIN_COUNT])
    if fractions[most_common].sum() >= _MIN_DISCRETE_FRACTION:
        return _count_values(series, distinct_numbers[most_common], len(most_common) < len(distinct_numbers))
    return _count_intervals(series, *distinct_numbers[np.searchsorted(fractions.cumsum(), _BINNED_QUANTILES)])


def _count_values(series: list[WeightedNumbers], values: FloatArray, has_other_values: bool) -> Distribution:
    bars = [
        [weights[numbers == value].sum() for value in values]
        + [weights[~np.isin(numbers, values)].sum()] * has_other_values
        for numbers, weights in series
    ]
    return Distribution([*map(format_value, values)] + ["other"] * has_other_values, *bars)


def _count_intervals(series: list[WeightedNumbers], low: float, high: float) -> Distribution:
    exact_edges = (np.geomspace if low > 0 and high > 10 * low else np.linspace)(low, high, _BIN_COUNT + 1)[1:-1]
    edges = sorted({float(f"{edge:.{2 if high > 2 * low else 3}g}") for edge in exact_edges})
    edge_labels = list(map(format_value, edges))
    labels = [f"<{edge_labels[0]}", *map("–".join, pairwise(edge_labels)), f"≥{edge_labels[-1]}"]
    bars = [np.bincount(np.digitize(numbers, edges), weights, len(labels)).tolist() for numbers, weights in series]
    return Distribution(labels, *bars)


def _parse_cells(
    counts: ValueCounts, attribute_types: AttributeTypes, attribute_index: int, language: str
) -> FloatArray:
    """Return the number in each cell of `counts`, in the configured unit; NaN if it has none."""
    cells = _build_raw_cells(counts, attribute_index)
    rows_by_language = defaultdict(list)
    for row_index, cell in enumerate(counts.cells):
        rows_by_language[cell["language"] or language].append(row_index)
    numbers = np.full(len(cells), np.nan)
    for name, rows in rows_by_language.items():
        values = attribute_types.parse_values(cells[np.array(rows)], find_locale(name) or require_locale(language))
        numbers[values.product_index[values.is_valid]] = values.number[values.is_valid]
    return numbers


def _build_raw_cells(counts: ValueCounts, attribute_index: int) -> RawCells:
    return RawCells(
        product_index=np.arange(len(counts.cells)),
        attribute_index=np.full(len(counts.cells), attribute_index),
        text=np.array([cell["text"] for cell in counts.cells], object),
        number=np.array([cell["number"] for cell in counts.cells], float),
        unit=np.array([cell["unit"] for cell in counts.cells], object),
    )


def _weight_numbers(numbers: FloatArray, counts: ValueCounts) -> WeightedNumbers:
    is_finite = np.isfinite(numbers)
    weights = np.array([cell["weight"] for cell in counts.cells], float)[is_finite]
    return WeightedNumbers(numbers[is_finite], weights / (weights.sum() or 1))
