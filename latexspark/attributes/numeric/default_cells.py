"""Detects cells that hold a form's default value, such as 1, and so say nothing about their product."""

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.attributes.labels import Labels, LabelSource
from latexspark.attributes.numeric.candidates import Candidates
from latexspark.attributes.values import RELATIVE_TOLERANCE

_MIN_DEFAULT_FRACTION = 0.25
_MIN_CELL_COUNT = 10  # with the value, and with others
_MAX_MENTION_RATE_RATIO = 1.25


def detect_default_cells(labels: Labels, candidates: Candidates, label_index: IntArray) -> BoolArray:
    """Return which of `labels` are defaults. `label_index` is the label of each of `candidates`, or -1.

    An attribute's most frequent value is a default if the text mentions it about as often where the cell has another
    value: either boilerplate mentions it everywhere, or the text never does.
    """
    is_testable = (label_index >= 0) & candidates.has_unit
    label_index, number = label_index[is_testable], candidates.number[is_testable]
    is_default = np.zeros(len(labels), bool)
    for attribute_index in np.unique(labels.attribute_index[label_index]):
        rows = np.flatnonzero(labels.attribute_index[label_index] == attribute_index)
        cells, cell_index = np.unique(label_index[rows], return_inverse=True)
        values, counts = np.unique(labels.number[cells], return_counts=True)
        mode, count = values[counts.argmax()], counts.max()
        if min(count, len(cells) - count) < _MIN_CELL_COUNT or count < _MIN_DEFAULT_FRACTION * len(cells):
            continue
        is_mentioned = np.bincount(cell_index, np.isclose(number[rows], mode, rtol=RELATIVE_TOLERANCE)) > 0
        has_mode = labels.number[cells] == mode
        if is_mentioned[has_mode].mean() <= _MAX_MENTION_RATE_RATIO * is_mentioned[~has_mode].mean():
            is_default |= (labels.attribute_index == attribute_index) & (labels.number == mode)
    return is_default & (labels.source == LabelSource.CELL)
