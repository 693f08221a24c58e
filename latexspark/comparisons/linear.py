"""Logistic regression on keyed features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from latexspark.arrays.hashing import HashIndex, combine_hashes

_UNSEEN_CLASS = -30.0


def feature_keys(*features: np.ndarray | tuple[np.ndarray, ...]) -> np.ndarray:
    """[rows, features]. A tuple stands for its parts taken together."""
    columns = []
    for place, feature in enumerate(features, 1):
        parts = feature if isinstance(feature, tuple) else (feature,)
        key = np.full(len(parts[0]), place, np.uint64)
        for part in parts:
            key = combine_hashes(key, part)
        columns.append(key)
    return np.column_stack(columns)


@dataclass(frozen=True)
class Classifier:
    keys: np.ndarray
    weights: np.ndarray  # [keys and a closing row of 0, classes]
    bias: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, answers: np.ndarray, classes: int, freedom: float, trust: np.ndarray | None = None
    ) -> "Classifier":
        """`freedom` is the inverse of the penalty on large weights."""
        from sklearn.linear_model import LogisticRegression

        keys, column = np.unique(features, return_inverse=True)
        seen, weights, bias = np.unique(answers), np.zeros((len(keys) + 1, classes)), np.full(classes, _UNSEEN_CLASS)
        bias[seen] = 0
        if len(seen) > 1:
            starts = np.arange(0, features.size + 1, features.shape[1], dtype=np.int32)
            inputs = csr_array((np.ones(features.size), column.ravel().astype(np.int32), starts))
            # Scaled sample weights equal the parameter `C`, which scikit-learn 1.10 deprecates.
            sample_weights = freedom * (np.ones(len(answers)) if trust is None else np.asarray(trust))
            model = LogisticRegression(solver="newton-cg", tol=1e-5).fit(inputs, answers, sample_weights)
            scored = seen[-len(model.coef_) :]  # of two classes, only the second gets a score
            weights[:-1, scored], bias[scored] = model.coef_.T, model.intercept_
        return cls(keys, weights.astype(np.float32), bias.astype(np.float32))

    @cached_property
    def _table(self) -> HashIndex:
        return HashIndex(self.keys)

    def chances(self, features: np.ndarray) -> np.ndarray:
        """[rows, classes]"""
        if not len(features):
            return np.zeros((0, len(self.bias)), np.float32)
        return softmax(self.weights[self._table.find_indices(features)].sum(1) + self.bias, axis=1)
