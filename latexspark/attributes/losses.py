"""Losses for noisy cells, and a linear model fitted to them.

A cell does not say which mention states its value. It gives each candidate a likelihood ratio: how much more likely
the cell's content is if that candidate states the value than if nothing in the text does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # loads its 20 MB of optimizers only on first use, which is in training

from latexspark.arrays.ragged import RowGroups
from latexspark.arrays.types import BoolArray, FloatArray, HashArray
from latexspark.attributes.selection import compute_cell_softmax

PRIOR_NOISE_RATE = 0.08
_PRIOR_CELL_COUNT = 2
_MAX_NOISE_RATE = 0.95
_MIN_VALUE_FREQUENCY = 0.01

LossFunction = Callable[[FloatArray], tuple[float, FloatArray]]
"""Maps logits to a loss and its gradient."""


def estimate_noise_rates(content_hash: HashArray, is_testable: BoolArray, is_contradicted: BoolArray) -> FloatArray:
    """Return the probability that each cell is wrong, from the other cells with the same `content_hash`.

    A `3 MB` that no text ever confirms is a fault of the feed, and is no evidence against the `8GB` in the title.
    """
    _, content_index = np.unique(content_hash, return_inverse=True)
    tested_count, contradicted_count = (
        np.bincount(content_index, mask)[content_index] - mask for mask in (is_testable, is_contradicted)
    )
    noise_rate = (contradicted_count + _PRIOR_CELL_COUNT * PRIOR_NOISE_RATE) / (tested_count + _PRIOR_CELL_COUNT)
    return noise_rate.clip(PRIOR_NOISE_RATE / 2, _MAX_NOISE_RATE)


def compute_likelihood_ratios(is_match: BoolArray, noise_rate: FloatArray, value_frequency: FloatArray) -> FloatArray:
    """A match on a rare value is stronger evidence, since a frequent value also matches by coincidence."""
    return np.where(is_match, (1 - noise_rate) / (value_frequency + _MIN_VALUE_FREQUENCY) + noise_rate, noise_rate)


def compute_cell_loss(
    logits: FloatArray, cell_groups: RowGroups, likelihood_ratio: FloatArray
) -> tuple[float, FloatArray]:
    """Return the negative log-likelihood of the cells' contents, and its gradient."""
    probability, null_probability = compute_cell_softmax(logits, cell_groups)
    likelihood = null_probability + cell_groups.sum_values(probability * likelihood_ratio)
    return -np.log(likelihood).sum(), probability * (1 - likelihood_ratio / likelihood[cell_groups.group_index])


def compute_logistic_loss(logits: FloatArray, target: BoolArray, weight: FloatArray) -> tuple[float, FloatArray]:
    softplus = np.logaddexp(0, logits)
    return float(weight @ (softplus - target * logits)), weight * (np.exp(logits - softplus) - target)


def fit_linear_model(
    design: Any, offset: FloatArray | float, loss_function: LossFunction, max_iterations: int = 60
) -> FloatArray:
    """Return the weights for the dense or sparse matrix `design`, under a standard normal prior.

    The scale of a column is therefore the standard deviation of its prior.
    """

    def compute_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = loss_function(design @ weights + offset)
        return float(loss + weights @ weights / 2), design.T @ gradient + weights

    options = {"maxiter": max_iterations, "ftol": 1e-5}
    initial_weights = np.zeros(design.shape[1])
    return scipy.optimize.minimize(compute_objective, initial_weights, jac=True, method="L-BFGS-B", options=options).x
