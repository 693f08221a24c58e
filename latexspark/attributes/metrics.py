"""Predictions on held-out catalog cells, and precision and recall."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, kw_only=True)
class HeldOutResults(ColumnarTable):
    """One row for each known cell, predicted by parameters that were fitted without it."""

    category_index: IntArray  # in `ModelMetadata.categories`
    attribute_index: IntArray
    is_stated: BoolArray  # the text contains the cell's value
    confidence: FloatArray  # of the predicted value; 0 if there is none
    is_correct: BoolArray  # the predicted value is the cell's


@dataclass(frozen=True)
class MatchCounts:
    """By the paper's rule: a cell is a true positive if it gets the expected value and no other."""

    true_positive_count: int = 0
    predicted_count: int = 0
    expected_count: int = 0

    @property
    def precision(self) -> float:
        return self.true_positive_count / max(self.predicted_count, 1)

    @property
    def recall(self) -> float:
        return self.true_positive_count / max(self.expected_count, 1)

    @property
    def f1(self) -> float:
        return 2 * self.true_positive_count / max(self.predicted_count + self.expected_count, 1)

    def __add__(self, other: "MatchCounts") -> "MatchCounts":
        return MatchCounts(
            self.true_positive_count + other.true_positive_count,
            self.predicted_count + other.predicted_count,
            self.expected_count + other.expected_count,
        )


def count_matches(results: HeldOutResults, min_confidence: float) -> MatchCounts:
    """Return the counts of `results` when values below `min_confidence` are rejected."""
    is_predicted = (results.confidence >= min_confidence) & (results.confidence > 0)
    return MatchCounts(
        true_positive_count=int((is_predicted & results.is_correct).sum()),
        predicted_count=int(is_predicted.sum()),
        expected_count=int(results.is_stated.sum()),
    )


def compute_wilson_interval(
    success_count: FloatArray | float, sample_size: FloatArray | float, z_score: float
) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper bounds of a proportion; 0 and 1 where `sample_size` is 0."""
    variance = success_count * (sample_size - success_count) / np.maximum(sample_size, 1e-9)
    center, margin = success_count + z_score**2 / 2, z_score * np.sqrt(np.maximum(variance, 0) + z_score**2 / 4)
    denominator = sample_size + z_score**2
    return np.maximum((center - margin) / denominator, 0), np.minimum((center + margin) / denominator, 1)


def serialize_results(results: HeldOutResults) -> dict[str, np.ndarray]:
    """The keys are part of the model format and must not change."""
    return {
        "category": results.category_index,
        "attribute": results.attribute_index,
        "stated": results.is_stated,
        "confidence": results.confidence,
        "agrees": results.is_correct,
    }


def deserialize_results(arrays: Mapping[str, np.ndarray]) -> HeldOutResults:
    return HeldOutResults(
        category_index=arrays["category"],
        attribute_index=arrays["attribute"],
        is_stated=arrays["stated"],
        confidence=arrays["confidence"],
        is_correct=arrays["agrees"],
    )
