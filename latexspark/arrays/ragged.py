"""Vectorized operations on groups of consecutive rows."""

from dataclasses import dataclass

import numpy as np

from latexspark.arrays.types import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, kw_only=True)
class RowGroups:
    """A partition of rows into groups of consecutive rows. Each reduction returns one entry for each group."""

    start_index: IntArray  # shape (group_count,); the first row of each group
    group_index: IntArray  # shape (row_count,)

    def __len__(self) -> int:
        return len(self.start_index)

    def sum_values(self, values: np.ndarray) -> FloatArray:
        return np.bincount(self.group_index, values, len(self))

    def max_values(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.start_index)

    def min_values(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, self.start_index)

    def find_argmax(self, values: np.ndarray) -> IntArray:
        """Return the index of the first row that has the maximum of its group."""
        is_maximum = values == self.max_values(values)[self.group_index]
        return self.min_values(np.where(is_maximum, np.arange(len(values)), len(values)))


def split_rows(start_mask: BoolArray) -> RowGroups:
    """Return the groups that start at the rows in `start_mask`, which must include the first row."""
    return RowGroups(start_index=np.flatnonzero(start_mask), group_index=np.cumsum(start_mask) - 1)


def group_rows(*columns: np.ndarray) -> RowGroups:
    """Return the groups of consecutive rows that are equal in all `columns`."""
    return split_rows(detect_changes(*columns))


def detect_changes(*columns: np.ndarray) -> BoolArray:
    """Return, for each row, whether it differs from the previous row in any of `columns`. The first row does."""
    is_changed = np.zeros(len(columns[0]), bool)
    is_changed[:1] = True
    for column in columns:
        is_changed[1:] |= column[1:] != column[:-1]
    return is_changed


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(start, start + length)` for each pair."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
