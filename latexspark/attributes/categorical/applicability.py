"""Estimates how often products like this one have an attribute's cell filled: never, if jeans and a neckline."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from latexspark.arrays.types import BoolArray, FloatArray
from latexspark.attributes.categorical.classifier import LinearWeights, fit_weights
from latexspark.attributes.values import CellRows

# The empty cells in training are the ones to be filled, so the model must not be able to memorize them.
_COST = 0.3
_MIN_DOCUMENT_COUNT = 10
_MIN_TYPICAL_RATE = 0.01


@dataclass(frozen=True, kw_only=True)
class FillRateModel:
    weights: LinearWeights  # a column for each attribute
    # Shape (attribute_count,)
    overall_rate: FloatArray
    typical_rate: FloatArray  # the median estimate on products with a filled cell

    def estimate_relative_fill_rates(self, documents: sparse.csr_matrix) -> FloatArray:
        """Return each rate divided by `typical_rate`. The squared hinge loss estimates twice a rate, less 1."""
        return self.weights.compute_scores(documents, 2 * self.overall_rate) / (2 * self.typical_rate)


def fit_fill_rate_model(documents: sparse.csr_matrix, filled_cells: CellRows, label_mask: BoolArray) -> FillRateModel:
    """Fit the attributes that have a label in `label_mask`, of shape (product_count, attribute_count).

    A product with none of `filled_cells` is left out: its supplier may fill no cell, whatever attributes it has.
    """
    products, row_index = np.unique(filled_cells.product_index, return_inverse=True)
    attribute_index, attribute_count = filled_cells.attribute_index, label_mask.shape[1]
    is_own = label_mask.any(0)[attribute_index]
    targets = sparse.csr_matrix((is_own, (row_index, attribute_index)), (len(products), attribute_count))
    overall_rate = np.bincount(attribute_index, is_own, attribute_count) / len(products)
    inputs = documents[products]
    inputs.data *= np.bincount(inputs.indices)[inputs.indices] >= _MIN_DOCUMENT_COUNT
    inputs.eliminate_zeros()
    weights = fit_weights(inputs, targets, 2 * overall_rate - 1, _COST).tocsr()

    model = FillRateModel(
        weights=LinearWeights(weights), overall_rate=overall_rate, typical_rate=np.ones(attribute_count)
    )
    rates, typical_rate = model.estimate_relative_fill_rates(documents), np.ones(attribute_count)
    for index in np.flatnonzero(label_mask.any(0)):
        typical_rate[index] = np.median(rates[label_mask[:, index], index])
    return replace(model, typical_rate=typical_rate.clip(_MIN_TYPICAL_RATE))
