"""A log-linear model that turns the features of a cell's candidates into probabilities."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.ragged import RowGroups, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray
from latexspark.attributes.categorical.candidates import FEATURE_PRIORS, Candidates
from latexspark.attributes.categorical.mentions import ClassMentions
from latexspark.attributes.losses import fit_linear_model
from latexspark.attributes.selection import compute_cell_softmax

PRIOR_MEANS, _PRIOR_STANDARD_DEVIATIONS = np.array(list(FEATURE_PRIORS.values())).T

_CONTEXT_STANDARD_DEVIATION = 0.5
_MIN_CONTEXT_COUNT = 2
_MIN_LIKELIHOOD = 0.005  # bounds the loss of a wrong cell


@dataclass(frozen=True, kw_only=True)
class Ranker:
    feature_weights: FloatArray  # shape (attribute_count, len(FEATURE_PRIORS))
    context_hashes: HashArray
    context_weights: FloatArray  # one entry longer; the last is 0, for unknown hashes

    @cached_property
    def _contexts(self) -> HashIndex:
        return HashIndex(self.context_hashes)

    def compute_logits(self, candidates: Candidates, mentions: ClassMentions) -> FloatArray:
        context_logits = self.context_weights[self._contexts.find_indices(mentions.context_hashes.T)].sum(0)
        feature_logits = np.einsum("ij,ij->i", candidates.features, self.feature_weights[candidates.attribute_index])
        return feature_logits + np.append(context_logits, 0)[candidates.mention_index]


class RankerProblem:
    """The candidates of one attribute, as a design matrix whose columns are scaled by their priors."""

    def __init__(
        self, candidates: Candidates, mentions: ClassMentions, is_correct: BoolArray, rivals: RowGroups
    ) -> None:
        rows = np.flatnonzero(candidates.mention_index >= 0)
        slots = mentions.context_hashes[candidates.mention_index[rows]]
        hashes, column, counts = np.unique(slots.ravel(), return_inverse=True, return_counts=True)
        entries = np.full(len(column), _CONTEXT_STANDARD_DEVIATION), (np.repeat(rows, slots.shape[1]), column)
        contexts = sparse.csc_matrix(entries, (len(candidates), len(hashes)))[:, counts >= _MIN_CONTEXT_COUNT]
        features = sparse.csr_matrix(candidates.features * _PRIOR_STANDARD_DEVIATIONS)
        self.context_hashes = hashes[counts >= _MIN_CONTEXT_COUNT]
        self._design, self._prior_logits = sparse.hstack([features, contexts], "csr"), candidates.features @ PRIOR_MEANS
        self._is_correct, self._rivals = is_correct, rivals

    def fit_coefficients(self, row_mask: BoolArray) -> FloatArray:
        """Return the coefficients for the rows in `row_mask`, which must not split a group of rivals."""
        rivals, is_correct = group_rows(self._rivals.group_index[row_mask]), self._is_correct[row_mask]
        loss_function = partial(
            _compute_loss, rivals=rivals, is_correct=is_correct, is_null=rivals.sum_values(is_correct) == 0
        )
        return fit_linear_model(self._design[row_mask], self._prior_logits[row_mask], loss_function)

    def compute_logits(self, coefficients: FloatArray, row_mask: BoolArray) -> FloatArray:
        return self._design[row_mask] @ coefficients + self._prior_logits[row_mask]

    def compute_weights(self, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the weights of the features, and those of `context_hashes`."""
        features, contexts = np.split(coefficients, [len(FEATURE_PRIORS)])
        return PRIOR_MEANS + features * _PRIOR_STANDARD_DEVIATIONS, contexts * _CONTEXT_STANDARD_DEVIATION


def _compute_loss(
    logits: FloatArray, rivals: RowGroups, is_correct: BoolArray, is_null: BoolArray
) -> tuple[float, FloatArray]:
    """Return the negative log-likelihood of the cells, and its gradient. Any mention of a cell's class explains it."""
    probability, null_probability = compute_cell_softmax(logits, rivals)
    correct_probability = rivals.sum_values(probability * is_correct) + null_probability * is_null
    likelihood = correct_probability + _MIN_LIKELIHOOD
    gradient = probability * (correct_probability[rivals.group_index] - is_correct) / likelihood[rivals.group_index]
    return -np.log(likelihood).sum(), gradient
