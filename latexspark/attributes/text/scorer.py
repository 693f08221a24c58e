"""A linear model over candidate spans. Each weight is a part that all attributes share plus the attribute's own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import FloatArray, HashArray, IntArray
from latexspark.attributes.losses import LossFunction, fit_linear_model
from latexspark.attributes.text.span_features import DENSE_FEATURE_PRIORS, SpanFeatures

_PRIOR_WEIGHTS = np.array(list(DENSE_FEATURE_PRIORS.values()))


@dataclass(frozen=True)
class ScorerHyperparameters:
    """The scales are the standard deviations of the weights' priors."""

    shared_hashed_scale: float = 0.1
    own_hashed_scale: float = 0.15
    shared_dense_scale: float = 1.0
    own_dense_scale: float = 0.3
    max_iterations: int = 40
    min_stored_weight: float = 0.001


HYPERPARAMETERS = ScorerHyperparameters()


@dataclass(frozen=True, kw_only=True)
class SpanScorer:
    feature_hashes: HashArray
    hashed_weights: FloatArray  # shape (len(feature_hashes) + 1,); the last entry is 0, for unknown hashes
    dense_weights: FloatArray  # shape (attribute_count, len(DENSE_FEATURE_PRIORS))

    @cached_property
    def _features(self) -> HashIndex:
        return HashIndex(self.feature_hashes)

    def compute_logits(self, features: SpanFeatures, attribute_index: IntArray) -> FloatArray:
        feature_index = self._features.find_indices(_add_own_hashes(features.hashed_features, attribute_index))
        dense_logits = np.einsum("ij,ij->i", features.dense_features, self.dense_weights[attribute_index])
        return dense_logits + self.hashed_weights.take(feature_index).sum(1, dtype=np.float64)


def fit_span_scorer(
    features: SpanFeatures,
    attribute_index: IntArray,
    attribute_count: int,
    fold_index: IntArray,
    create_loss: Callable[[IntArray], LossFunction],
) -> tuple[SpanScorer, FloatArray]:
    """Return the mean of one scorer for each fold, and each row's logit from the scorer that excludes its fold.

    `create_loss` returns the loss function of the given rows.
    """
    settings, dense = HYPERPARAMETERS, features.dense_features
    hashes = _add_own_hashes(features.hashed_features, attribute_index)
    hashed_column, feature_hashes = pd.factorize(hashes.ravel())
    # The dense columns come first: the shared ones, and then those of each attribute.
    dense_count = dense.shape[1]
    dense_column = np.arange(dense_count) + dense_count * np.multiply.outer(attribute_index + 1, [0, 1])[:, :, None]
    first_hashed = dense_count * (attribute_count + 1)
    column = np.hstack(
        [dense_column.reshape(len(dense), 2 * dense_count), first_hashed + hashed_column.reshape(hashes.shape)]
    )
    scales = np.full(first_hashed + len(feature_hashes), settings.own_dense_scale)
    scales[:dense_count] = settings.shared_dense_scale
    shared_column, own_column = np.hsplit(column[:, 2 * dense_count :], 2)
    scales[shared_column], scales[own_column] = settings.shared_hashed_scale, settings.own_hashed_scale
    values = np.hstack([dense, dense, np.ones(hashes.shape, np.float32)]) * scales[column]
    row_start = column.shape[1] * np.arange(len(dense) + 1)
    design = sparse.csr_matrix((values.ravel(), column.ravel(), row_start), (len(dense), len(scales)))
    design.eliminate_zeros()

    prior_logits, folds = dense @ _PRIOR_WEIGHTS, np.unique(fold_index)
    held_out_logits, weights = prior_logits.copy(), np.zeros(len(scales))
    for fold in folds:
        is_held_out = fold_index == fold
        rows = np.flatnonzero(~is_held_out)
        fold_weights = fit_linear_model(design[rows], prior_logits[rows], create_loss(rows), settings.max_iterations)
        held_out_logits[is_held_out] += design[is_held_out] @ fold_weights
        weights += fold_weights * scales / len(folds)

    dense_weights, hashed_weights = weights[:first_hashed].reshape(-1, dense_count), weights[first_hashed:]
    is_stored = np.abs(hashed_weights) > settings.min_stored_weight
    scorer = SpanScorer(
        feature_hashes=feature_hashes[is_stored],
        hashed_weights=np.pad(hashed_weights[is_stored], (0, 1)).astype(np.float32),
        dense_weights=(_PRIOR_WEIGHTS + dense_weights[0] + dense_weights[1:]).astype(np.float32),
    )
    return scorer, held_out_logits


def _add_own_hashes(hashes: HashArray, attribute_index: IntArray) -> HashArray:
    return np.hstack([hashes, combine_hashes(hashes, attribute_index[:, None])])
