"""Combines a base logit and the tagger's change to it into one calibrated logit."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.losses import LossFunction, compute_cell_loss, fit_linear_model
from latexspark.attributes.values import CellRows

# Each has an entry for the base logit, the logit delta and the intercept.
_PRIOR_MEAN = np.array([1, 0.5, 0])
_PRIOR_STANDARD_DEVIATION = np.array([0.2, 0.3, 0.5])
_MIN_WEIGHTS = np.array([0.3, 0, -np.inf])
_WITHOUT_DELTA = np.array([1, 0, 1])

_MIN_LOG_LIKELIHOOD_GAIN = 1.0  # Akaike's penalty for one more parameter


@dataclass(frozen=True)
class Calibration:
    weights: FloatArray  # shape (attribute_count, 3)

    @property
    def tagger_enabled_mask(self) -> BoolArray:
        """Shape (attribute_count,): the logit delta has a weight, so it must be computed."""
        return self.weights[:, 1] > 0

    def calibrate_logits(self, logits: FloatArray, logit_delta: FloatArray, attribute_index: IntArray) -> FloatArray:
        return (_build_design(logits, logit_delta) * self.weights[attribute_index]).sum(1)


def fit_calibration(
    rows: CellRows, logits: FloatArray, logit_delta: FloatArray, likelihood_ratio: FloatArray, attribute_count: int
) -> Calibration:
    """Fit each attribute's weights to held-out candidates `rows`. With few rows, they stay near the prior.

    A `logit_delta` that does not clearly improve the likelihood of an attribute's cells gets a weight of 0.
    """
    weights, design = np.tile(_PRIOR_MEAN * _WITHOUT_DELTA, (attribute_count, 1)), _build_design(logits, logit_delta)
    for attribute_index in np.unique(rows.attribute_index):
        mask = rows.attribute_index == attribute_index
        cell_groups, own_design = group_rows(rows.product_index[mask]), design[mask]
        loss_function = partial(compute_cell_loss, cell_groups=cell_groups, likelihood_ratio=likelihood_ratio[mask])
        with_delta = _fit_weights(own_design, loss_function)
        without_delta = _fit_weights(own_design * _WITHOUT_DELTA, loss_function) * _WITHOUT_DELTA
        gain = loss_function(own_design @ without_delta)[0] - loss_function(own_design @ with_delta)[0]
        weights[attribute_index] = with_delta if gain > _MIN_LOG_LIKELIHOOD_GAIN else without_delta
    return Calibration(weights)


def _fit_weights(design: FloatArray, loss_function: LossFunction) -> FloatArray:
    standardized = fit_linear_model(design * _PRIOR_STANDARD_DEVIATION, design @ _PRIOR_MEAN, loss_function)
    return np.maximum(_PRIOR_MEAN + _PRIOR_STANDARD_DEVIATION * standardized, _MIN_WEIGHTS)


def _build_design(logits: FloatArray, logit_delta: FloatArray) -> FloatArray:
    return np.column_stack([logits, logit_delta, np.ones(len(logits))])
