"""The distribution of each attribute's known values, on a logarithmic scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.values import Values

MIN_MAGNITUDE = 1e-9  # keeps logarithms finite

_BIN_COUNT = 1024
_BINS_PER_DECADE = 64
_BIN_OF_ONE = _BIN_COUNT * 0.4
_RANGE_QUANTILES = [0.01, 0.99]
_RANGE_MARGIN_FACTOR = 1.5
_OUTLIER_FACTOR = 5  # beyond the plausible range


@dataclass(frozen=True, kw_only=True)
class ValueHistogram:
    counts: FloatArray  # shape (attribute_count, _BIN_COUNT)
    plausible_range: FloatArray  # shape (2, attribute_count); a number without a unit must lie within it

    @cached_property
    def _cumulative_counts(self) -> FloatArray:
        return np.pad(self.counts.cumsum(1), ((0, 0), (1, 0)))

    def detect_outliers(self, values: Values) -> BoolArray:
        """Return whether each of `values` is far outside the known ones. Only a positive bound has a scale."""
        low, high = self.plausible_range[:, values.attribute_index]
        is_too_small = (low > 0) & (values.number > 0) & (values.number < low / _OUTLIER_FACTOR)
        return is_too_small | ((high > 0) & (values.number > high * _OUTLIER_FACTOR))

    def compute_frequencies(
        self, attribute_index: IntArray, number: FloatArray, bin_radius: IntArray | int, own_number: FloatArray | None
    ) -> FloatArray:
        """Return the fraction of known values within `bin_radius` of `number`, leaving out `own_number` unless NaN.

        A `bin_radius` of shape (radius_count, 1) gives a row for each radius.
        """
        bin_index, cumulative = _find_bins(number), self._cumulative_counts
        row_start = attribute_index * (_BIN_COUNT + 1)
        start, end = np.maximum(bin_index - bin_radius, 0), np.minimum(bin_index + bin_radius + 1, _BIN_COUNT)
        count = cumulative.take(row_start + end) - cumulative.take(row_start + start)
        if own_number is not None:
            count -= np.isfinite(own_number) & (np.abs(_find_bins(np.nan_to_num(own_number)) - bin_index) <= bin_radius)
        return np.maximum(count, 0) / np.maximum(cumulative[:, -1], 1)[attribute_index]


def build_value_histogram(values: Values, attribute_count: int) -> ValueHistogram:
    counts, plausible_range = np.zeros((attribute_count, _BIN_COUNT), np.float32), np.zeros((2, attribute_count))
    np.add.at(counts, (values.attribute_index, _find_bins(values.number)), 1)
    for index in np.unique(values.attribute_index):
        quantiles = np.quantile(values.number[values.attribute_index == index], _RANGE_QUANTILES, method="nearest")
        widened = np.concatenate([quantiles / _RANGE_MARGIN_FACTOR, quantiles * _RANGE_MARGIN_FACTOR])
        plausible_range[:, index] = widened.min(), widened.max()
    return ValueHistogram(counts=counts, plausible_range=plausible_range)


def _find_bins(numbers: FloatArray) -> IntArray:
    position = np.log10(np.abs(numbers).clip(MIN_MAGNITUDE)) * _BINS_PER_DECADE + _BIN_OF_ONE
    return position.clip(0, _BIN_COUNT - 1).astype(np.int64)
