"""The evidence gate: accepts values only as far as held-out cells and marks support the attribute's precision."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from latexspark.attributes.context_model import ContextReader
from latexspark.attributes.metrics import HeldOutResults, compute_wilson_interval
from latexspark.attributes.safeguards import Safeguards
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import Predictions, reject_predictions
from latexspark.catalog.batch import ProductBatch

DEFAULT_MIN_PRECISION = 0.8
PREFERRED_NUMERIC_PRECISION = 0.9
MIN_EVIDENCE_CONFIDENCE = 0.5  # a prediction below this says nothing about the precision of accepted values

_Z_SCORE = 1.0  # the lower bound is one standard error below the estimate
_MIN_KEPT_FRACTION = 0.5  # of the predictions, at the threshold for the preferred precision
_MAX_CATALOG_NOISE_RATE = 0.15
_MARK_COUNTS = np.arange(5, 10_001, 5)


class Verification(NamedTuple):
    threshold: float  # `min_confidence`, or the higher confidence from which the evidence supports the precision
    is_verified: bool = True
    # The rest describe an attribute that is not verified at any threshold.
    accepts_named_values: bool = False
    required_mark_count: int = 0  # right marks that would verify it

    @property
    def advice(self) -> str:
        return f"mark {self.required_mark_count:,} fills"


def verify_precision(
    results: HeldOutResults, min_confidence: float, precision: float, *, allow_names: bool = False
) -> Verification:
    """Return the lowest threshold at which the lower confidence bound of `results` reaches `precision`.

    `is_verified` does not depend on `min_confidence`, so stored rows can be judged again at another threshold.
    """
    results = results[results.confidence >= MIN_EVIDENCE_CONFIDENCE]
    results = results[np.argsort(-results.confidence, kind="stable")]
    right_count, row_count = np.cumsum(np.append(0, results.is_correct)), np.arange(len(results) + 1)
    # Where the text does not even contain the cell's value, the cell is as likely to be wrong as the prediction.
    unstated_error_count = np.cumsum(np.append(0, ~results.is_correct & ~results.is_stated))
    sample_size = row_count - np.minimum(unstated_error_count, _MAX_CATALOG_NOISE_RATE * row_count)
    lower_bound, upper_bound = compute_wilson_interval(right_count, sample_size, _Z_SCORE)
    if lower_bound[-1] >= precision:
        return Verification(min_confidence)

    confidence = np.floor(1000 * results.confidence) / 1000
    is_last_of_ties = confidence > np.append(confidence[1:], -1)
    if len(thresholds := confidence[is_last_of_ties & (lower_bound[1:] >= precision)]):
        return Verification(max(min_confidence, float(thresholds.min())))
    marked_bound, _ = compute_wilson_interval(right_count[-1] + _MARK_COUNTS, sample_size[-1] + _MARK_COUNTS, _Z_SCORE)
    return Verification(
        min_confidence,
        is_verified=False,
        # A name makes up for missing evidence, but not for evidence against.
        accepts_named_values=allow_names and bool(upper_bound[-1] >= precision),
        required_mark_count=int(_MARK_COUNTS.take(np.searchsorted(marked_bound, precision), mode="clip")),
    )


def verify_default_precision(results: HeldOutResults, min_confidence: float, *, is_numeric: bool) -> Verification:
    """A numeric attribute gets the preferred precision, unless a small or noisy catalog would lose most values."""
    if is_numeric:
        preferred = verify_precision(results, MIN_EVIDENCE_CONFIDENCE, PREFERRED_NUMERIC_PRECISION)
        kept_count, total_count = (
            (results.confidence >= threshold).sum() for threshold in (preferred.threshold, MIN_EVIDENCE_CONFIDENCE)
        )
        if preferred.is_verified and kept_count >= _MIN_KEPT_FRACTION * total_count:
            return verify_precision(results, min_confidence, PREFERRED_NUMERIC_PRECISION)
    return verify_precision(results, min_confidence, DEFAULT_MIN_PRECISION, allow_names=True)


class EvidenceGate:
    """`verifications` are in the order of the model's attributes."""

    def __init__(
        self, verifications: Mapping[str, Verification], reader: ContextReader, safeguards: Safeguards | None
    ) -> None:
        self.verifications, self._reader, self._safeguards = verifications, reader, safeguards
        self.thresholds = np.array([each.threshold for each in verifications.values()])
        self._is_verified = np.array([each.is_verified for each in verifications.values()])
        self._accepts_named_values = np.array([each.accepts_named_values for each in verifications.values()])

    def reject_unverified(self, batch: ProductBatch, predictions: Predictions) -> Predictions:
        """Reject the values of unverified attributes, unless the text names the attribute or their group is right."""
        is_rejected = ~self._is_verified[predictions.attribute_index] & ~predictions.rejection_reason.astype(bool)
        if not is_rejected.any():
            return predictions
        rows = np.flatnonzero(is_rejected & (predictions.start >= 0))
        features = self._reader.read_features(batch, predictions[rows])
        is_rejected[rows] = ~(features.has_whole_name & self._accepts_named_values[features.attribute_index])
        if self._safeguards:
            is_rejected[rows] &= ~self._safeguards.context_model.compute_scores(features).is_group_right
        return reject_predictions(predictions, is_rejected, RejectionReason.UNVERIFIED)
