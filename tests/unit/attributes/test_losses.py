from functools import partial

import numpy as np
import pytest
from scipy.optimize import check_grad

from latexspark.arrays.ragged import group_rows
from latexspark.attributes.losses import (
    PRIOR_NOISE_RATE,
    compute_cell_loss,
    compute_likelihood_ratios,
    compute_logistic_loss,
    estimate_noise_rates,
    fit_linear_model,
)

CELL_LOSS = partial(
    compute_cell_loss, cell_groups=group_rows(np.array([0, 0, 1])), likelihood_ratio=np.array([9, 0.1, 0.5])
)
LOGISTIC_LOSS = partial(compute_logistic_loss, target=np.array([True, False, True]), weight=np.array([1, 2, 0.5]))


@pytest.mark.parametrize("loss_function", [CELL_LOSS, LOGISTIC_LOSS])
def test_gradient_matches_finite_differences(loss_function):
    logits = np.array([0.3, -1.2, 2.0])
    assert check_grad(lambda x: loss_function(x)[0], lambda x: loss_function(x)[1], logits) < 1e-5


def test_noise_rate_comes_from_other_cells_with_the_same_content():
    is_contradicted = np.array([True, True, True, False, False, True])
    rates = estimate_noise_rates(np.array([1, 1, 1, 2, 2, 3], np.uint64), np.ones(6, bool), is_contradicted)
    assert rates[0] > 0.5 > PRIOR_NOISE_RATE > rates[3]
    assert rates[5] == pytest.approx(PRIOR_NOISE_RATE)


def test_a_match_on_a_rare_value_is_stronger_evidence():
    rare, frequent, mismatch = compute_likelihood_ratios(
        np.array([True, True, False]), np.full(3, 0.1), np.array([0.01, 0.5, 0.01])
    )
    assert rare > frequent > 1 > mismatch


def test_linear_model_is_ridge_regression_under_squared_loss():
    design, target = np.array([[1.0], [2.0]]), np.array([1.0, 2.0])
    weights = fit_linear_model(design, 0, lambda logits: (((logits - target) ** 2).sum() / 2, logits - target))
    assert weights == pytest.approx([5 / 6], abs=1e-3)
