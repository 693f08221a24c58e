"""Linear one-vs-rest classifiers over documents, with sparse weights so that thousands of classes stay small."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from latexspark.arrays.types import FloatArray, IntArray
from latexspark.attributes.categorical import kernels

NO_EVIDENCE_SCORE = -1.0
"""Every class has this score on an empty text. There is no learned intercept, so a base rate scores nothing."""

_COST = 1.0
_SMOOTHING_COUNT = 10
_MIN_DIVERGENCE, _SCALE_EXPONENT = 0.005, 0.5
_EPOCH_COUNT = 6
_COLUMN_CHUNK_SIZE = 64  # the weights of this many classes are dense at one time
_MIN_WEIGHT = 0.04
_MAX_DENSE_SIZE, _MIN_DENSITY = 1 << 20, 0.05


def get_csr_arrays(matrix: sparse.csr_matrix) -> kernels.CsrArrays:
    return matrix.indptr, matrix.indices, matrix.data


def fit_weights(
    documents: sparse.csr_matrix, is_positive: sparse.csr_matrix, offsets: FloatArray, cost: float
) -> sparse.csc_matrix:
    """Return weights of shape (feature_count, class_count), given `is_positive` of shape (row_count, class_count).

    `offsets` are the fixed scores of an empty document. A higher `cost` regularizes less.
    """
    row_count, feature_count = documents.shape
    is_used = np.bincount(documents.indices, minlength=feature_count) > 0
    used_features, compact_index = np.flatnonzero(is_used), (np.cumsum(is_used) - 1).astype(np.int32)
    compact = (documents.indptr, compact_index[documents.indices], documents.data)
    random = np.random.default_rng(0)
    row_order = np.concatenate([random.permutation(row_count) for _ in range(_EPOCH_COUNT)])
    chunks = []
    for start in range(0, is_positive.shape[1], _COLUMN_CHUNK_SIZE):
        targets = is_positive[:, start : start + _COLUMN_CHUNK_SIZE].toarray().astype(bool, order="C")
        column_count = targets.shape[1]
        weights, duals = np.zeros((len(used_features), column_count), np.float32), np.zeros(targets.shape, np.float32)
        scratch = np.empty(column_count, np.float32), np.empty(column_count, np.int64)
        kernels.run_coordinate_descent(compact, targets, row_order, offsets[start:], cost, weights, duals, *scratch)
        row, column = np.nonzero(np.abs(weights) >= _MIN_WEIGHT)
        chunks.append(
            sparse.csc_matrix((weights[row, column], (used_features[row], column)), (feature_count, column_count))
        )
    return sparse.hstack(chunks, "csc")


def fit_class_weights(documents: sparse.csr_matrix, is_positive: sparse.csr_matrix) -> sparse.csc_matrix:
    """Like `fit_weights`, with a weaker penalty on the features that tell the classes apart (Wang and Manning 2012)."""
    scales = _compute_feature_scales(documents, is_positive)
    scaled = documents.copy()
    scaled.data *= scales[scaled.indices]
    weights = fit_weights(scaled, is_positive, np.full(is_positive.shape[1], NO_EVIDENCE_SCORE), _COST)
    weights.data *= scales[weights.indices]
    return weights


def _compute_feature_scales(documents: sparse.csr_matrix, is_positive: sparse.csr_matrix) -> FloatArray:
    """Return a scale that grows with the divergence of each feature's class distribution from the overall one."""
    is_present, targets = documents.astype(bool).astype(np.float32), is_positive.astype(np.float32)
    class_rates = np.bincount(targets.indices, minlength=targets.shape[1]) / max(targets.nnz, 1)
    counts = (is_present.T @ targets).tocoo()
    totals = np.bincount(counts.row, counts.data, documents.shape[1]) + _SMOOTHING_COUNT
    rates = (counts.data + _SMOOTHING_COUNT * class_rates[counts.col]) / totals[counts.row]
    # The Bhattacharyya coefficient is 1 for equal distributions. An unseen class keeps its share of the smoothing.
    unseen_factor = np.sqrt(_SMOOTHING_COUNT / totals)
    corrections = np.sqrt(rates * class_rates[counts.col]) - unseen_factor[counts.row] * class_rates[counts.col]
    coefficient = unseen_factor + np.bincount(counts.row, corrections, len(totals))
    scales = (_MIN_DIVERGENCE + (1 - coefficient).clip(0)) ** _SCALE_EXPONENT
    mean_squared_norm = ((documents.data * scales[documents.indices]) ** 2).sum() / max(documents.shape[0], 1)
    return (scales / np.sqrt(mean_squared_norm or 1)).astype(np.float32)


@dataclass(frozen=True)
class LinearWeights:
    matrix: sparse.csr_matrix  # shape (feature_count, column_count); frequent features come first

    @cached_property
    def _kernel_arguments(self) -> tuple[kernels.CsrArrays, FloatArray]:
        """The sparse arrays, and a dense copy of the first rows, whose vector operations are several times faster."""
        column_count = self.matrix.shape[1]
        entry_counts = self.matrix.indptr[: _MAX_DENSE_SIZE // column_count + 1]
        dense_row_count = np.flatnonzero(entry_counts >= _MIN_DENSITY * column_count * np.arange(len(entry_counts)))[-1]
        return get_csr_arrays(self.matrix), self.matrix[:dense_row_count].toarray()

    def compute_scores(self, documents: sparse.csr_matrix, offset: FloatArray | float) -> FloatArray:
        """Return the dense matrix `documents @ matrix + offset`."""
        scores = np.full((documents.shape[0], self.matrix.shape[1]), offset, np.float32)
        kernels.multiply_matrices(get_csr_arrays(documents), *self._kernel_arguments, scores)
        return scores

    def find_heaviest_entries(
        self, documents: sparse.csr_matrix, row_index: IntArray, column_index: IntArray, count: int
    ) -> IntArray:
        """Return the `count` entries of each row that add most to its column's score, heaviest first, or -1."""
        entries, scores = np.full((len(row_index), count), -1), np.zeros((len(row_index), count), np.float32)
        kernels.find_top_entries(
            get_csr_arrays(documents), *self._kernel_arguments, row_index, column_index, entries, scores
        )
        return entries
