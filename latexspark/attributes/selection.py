"""Selects one value for each cell: its candidates compete with each other, and with a null class."""

from typing import NamedTuple

import numpy as np

from latexspark.arrays.ragged import RowGroups
from latexspark.arrays.types import FloatArray, IntArray

MAX_ABSOLUTE_LOGIT = 30.0  # keeps exp() and its sums finite
_MIN_PROBABILITY = 1e-6


class CellSoftmax(NamedTuple):
    candidate_probability: FloatArray  # shape (candidate_count,)
    null_probability: FloatArray  # shape (cell_count,); the text states no value


class Selection(NamedTuple):
    candidate_index: IntArray  # shape (cell_count,)
    value_probability: FloatArray  # that the text states this candidate's value, in any mention


def compute_logits(probability: FloatArray) -> FloatArray:
    probability = probability.astype(np.float64).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.log(probability / (1 - probability))


def compute_cell_softmax(logits: FloatArray, cell_groups: RowGroups) -> CellSoftmax:
    """Apply a softmax to `logits` within each of `cell_groups`, with a null class whose logit is 0."""
    odds = np.exp(logits.clip(-MAX_ABSOLUTE_LOGIT, MAX_ABSOLUTE_LOGIT).astype(np.float64))
    null_probability = 1 / (1 + cell_groups.sum_values(odds))
    return CellSoftmax(odds * null_probability[cell_groups.group_index], null_probability)


def select_best_candidates(
    logits: FloatArray, cell_groups: RowGroups, value_groups: RowGroups, mention_index: IntArray
) -> Selection:
    """Return the best candidate of each cell. `value_groups` are the candidates of a cell that have the same value.

    Attributes compete for a mention: a number that is certainly the width is not also the height.
    """
    value_index = value_groups.group_index
    probability = compute_cell_softmax(logits, cell_groups).candidate_probability
    # A value's whole probability goes to its best mention, and proportionally less to the others.
    relative_probability = probability / value_groups.max_values(probability)[value_index]
    claim_odds = np.exp(compute_logits(value_groups.sum_values(probability)[value_index] * relative_probability))
    rival_odds = (np.bincount(mention_index, claim_odds)[mention_index] - claim_odds).clip(0)

    probability = compute_cell_softmax(logits - np.log1p(rival_odds), cell_groups).candidate_probability
    value_probability = value_groups.sum_values(probability)[value_index]
    has_best_value = value_probability == cell_groups.max_values(value_probability)[cell_groups.group_index]
    best_index = cell_groups.find_argmax(np.where(has_best_value, probability, -1))
    return Selection(best_index, value_probability[best_index])
