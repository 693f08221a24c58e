"""A linear model over candidates. It prunes most numbers before the tagger, and gives the rest their base logits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.losses import compute_cell_loss, compute_logistic_loss, fit_linear_model
from latexspark.attributes.numeric.features import DENSE_FEATURE_PRIORS, Features
from latexspark.attributes.numeric.kernels import add_weights
from latexspark.attributes.values import CellRows

# A weight is the sum of a part that all attributes share and an attribute's own part. These are the standard
# deviations of their priors.
_SHARED_HASHED_SCALE, _OWN_HASHED_SCALE = 0.4, 0.7
_SHARED_DENSE_SCALE, _OWN_DENSE_SCALE = 1.0, 0.7
_MIN_STORED_WEIGHT = 0.002
_PRIOR_WEIGHTS = np.array(list(DENSE_FEATURE_PRIORS.values()))


@dataclass(frozen=True, kw_only=True)
class Scorer:
    feature_hashes: HashArray
    hashed_weights: FloatArray  # shape (len(feature_hashes) + 1,); the last entry is 0, for unknown hashes
    dense_weights: FloatArray  # shape (attribute_count, len(DENSE_FEATURE_PRIORS))

    @cached_property
    def _features(self) -> HashIndex:
        return HashIndex(self.feature_hashes)

    @cached_property
    def _weights(self) -> FloatArray:
        return np.array(self.hashed_weights, np.float32)  # a stored array is read-only, which is another kernel type

    def compute_logits(self, features: Features, attribute_index: IntArray) -> FloatArray:
        dense_weights = self.dense_weights.T.take(attribute_index, axis=1)
        logits = np.einsum("ji,ji->i", features.dense_features.T, dense_weights).astype(np.float64)
        multiplier = _compute_multipliers(attribute_index)
        add_weights(*self._features.table, self._weights, features.hashed_features, multiplier, logits)
        return logits


@dataclass(frozen=True, kw_only=True)
class ScorerTargets(CellRows):
    """One row for each training candidate."""

    likelihood_ratio: FloatArray
    is_match: BoolArray
    sample_weight: FloatArray  # of `is_match`, as a label of this mention alone


def fit_scorer(
    features: Features, targets: ScorerTargets, fold_index: IntArray, attribute_count: int
) -> tuple[Scorer, FloatArray]:
    """Return the scorer, and each candidate's logit from a scorer that was fitted without its fold."""
    design, feature_hashes, hashed_scales = _build_design(features, targets.attribute_index, attribute_count)
    prior_logits = features.dense_features @ _PRIOR_WEIGHTS

    def fit_weights(rows: IntArray) -> FloatArray:
        subset = targets[rows]
        cell_groups = group_rows(subset.product_index, subset.attribute_index)

        def compute_loss(logits: FloatArray) -> tuple[float, FloatArray]:
            cell_loss, cell_gradient = compute_cell_loss(logits, cell_groups, subset.likelihood_ratio)
            # Without this term, a mention in the description is not learned when the title has one too.
            mention_loss, mention_gradient = compute_logistic_loss(logits, subset.is_match, subset.sample_weight)
            return cell_loss + mention_loss, cell_gradient + mention_gradient

        return fit_linear_model(design[rows], prior_logits[rows], compute_loss)

    held_out_logits = prior_logits.copy()
    for fold in np.unique(fold_index):
        held_out_logits[fold_index == fold] += design[fold_index == fold] @ fit_weights(
            np.flatnonzero(fold_index != fold)
        )

    boundaries = [len(feature_hashes), len(feature_hashes) + len(_PRIOR_WEIGHTS)]
    hashed_weights, shared_weights, own_weights = np.split(fit_weights(np.arange(len(targets))), boundaries)
    dense_weights = _PRIOR_WEIGHTS + _SHARED_DENSE_SCALE * shared_weights
    dense_weights = dense_weights + _OWN_DENSE_SCALE * own_weights.reshape(attribute_count, -1)
    hashed_weights = hashed_weights * hashed_scales
    is_stored = np.abs(hashed_weights) > _MIN_STORED_WEIGHT
    scorer = Scorer(
        feature_hashes=feature_hashes[is_stored],
        hashed_weights=np.pad(hashed_weights[is_stored], (0, 1)).astype(np.float32),
        dense_weights=dense_weights.astype(np.float32),
    )
    return scorer, held_out_logits


def _compute_multipliers(attribute_index: IntArray) -> HashArray:
    """Return the factor that gives an attribute its own copy of a hash. An odd factor is a bijection that keeps 0."""
    return 2 * attribute_index.astype(np.uint64) + np.uint64(3)


def _build_design(
    features: Features, attribute_index: IntArray, attribute_count: int
) -> tuple[sparse.csr_matrix, HashArray, FloatArray]:
    """Return the matrix of hashed, shared dense and own dense columns; and the hash and scale of the first kind."""
    row_count, dense_count = features.dense_features.shape
    own_hashes = features.hashed_features * _compute_multipliers(attribute_index)[:, None]
    blocks, hashes, scales = [], [], []
    row, _ = np.nonzero(features.hashed_features)
    for block_hashes, scale in ((features.hashed_features, _SHARED_HASHED_SCALE), (own_hashes, _OWN_HASHED_SCALE)):
        column, distinct = pd.factorize(block_hashes[block_hashes != 0])
        blocks.append(sparse.csr_matrix((np.full(len(row), scale), (row, column)), (row_count, len(distinct))))
        hashes.append(distinct)
        scales.append(np.full(len(distinct), scale))
    dense = sparse.coo_matrix(features.dense_features)
    own_coordinates = (dense.row, attribute_index[dense.row] * dense_count + dense.col)
    own = sparse.csr_matrix(
        (_OWN_DENSE_SCALE * dense.data, own_coordinates), (row_count, attribute_count * dense_count)
    )
    design = sparse.hstack([*blocks, _SHARED_DENSE_SCALE * dense, own], "csr")
    return design, np.concatenate(hashes), np.concatenate(scales)
