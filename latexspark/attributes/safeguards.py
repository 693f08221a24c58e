"""The checks that apply to the predictions of every attribute type, and their training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.types import BoolArray
from latexspark.attributes.context_model import (
    ContextFeatures,
    ContextModel,
    ContextReader,
    ContextTargets,
    fit_context_model,
)
from latexspark.attributes.corrections import MatchFunction
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.distribution import ProductDistribution, fit_distribution
from latexspark.attributes.labels import LabelSource, read_marks
from latexspark.attributes.metrics import HeldOutResults, deserialize_results, serialize_results
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import (
    INAPPLICABLE_PROBABILITY,
    MIN_MENTION_PROBABILITY,
    Predictions,
    PredictionsT,
    Values,
    reject_predictions,
)
from latexspark.catalog.batch import ProductBatch

_MIN_TRAINING_CONFIDENCE = 0.5

Parts = Mapping[str, Mapping[str, np.ndarray]]


@dataclass(frozen=True, kw_only=True)
class Safeguards:
    distribution: ProductDistribution
    context_model: ContextModel
    marked_errors: HeldOutResults  # the predictions that a person marked wrong, for the evidence gate

    def check_predictions(
        self, batch: ProductBatch, predictions: PredictionsT, reader: ContextReader, is_new_category: BoolArray
    ) -> PredictionsT:
        """Return `predictions` with look-alikes made less probable, and those of unfamiliar products rejected."""
        is_checked = predictions.mention_probability >= MIN_MENTION_PROBABILITY
        is_outlier, is_marked_wrong = np.zeros((2, len(predictions)), bool)
        is_outlier[is_checked] = self.distribution.detect_outliers(batch, predictions[is_checked], is_new_category)
        rows = np.flatnonzero(is_checked & ~is_outlier & (predictions.start >= 0))
        scores = self.context_model.compute_scores(reader.read_features(batch, predictions[rows]))
        is_marked_wrong[rows] = scores.mark_probability == 0

        applicability = predictions.applicability_probability.astype(np.float64)
        applicability[rows] = np.where(scores.is_group_right, 1, applicability[rows] * scores.probability)
        applicability[is_outlier] = np.minimum(applicability[is_outlier], INAPPLICABLE_PROBABILITY)
        predictions = replace(predictions, applicability_probability=applicability)
        predictions = reject_predictions(predictions, is_outlier, RejectionReason.OUT_OF_DISTRIBUTION)
        return reject_predictions(predictions, is_marked_wrong, RejectionReason.MARKED_WRONG)


def fit_safeguards(
    dataset: TrainingDataset,
    predict_values: Callable[[ProductBatch], Predictions],
    match_values: MatchFunction,
    reader: ContextReader,
) -> Safeguards:
    """Fit the safeguards to what `predict_values`, the model without them, finds in `dataset`."""
    cells, marks = dataset.filled_labels.sort_by_cell(), read_marks(dataset.annotations, dataset.attributes)
    distribution = fit_distribution(dataset.iterate_batches(), cells, len(dataset.annotations), len(dataset.attributes))
    wrong_marks = marks[marks.source != LabelSource.GROUP_RIGHT]
    group_marks = marks[marks.source != LabelSource.MARKED_WRONG]

    feature_parts, target_parts, error_parts = [], [], []
    for batch in dataset.iterate_batches():
        predictions = predict_values(batch)
        rows = replace(predictions, product_index=batch.row_index[predictions.product_index])
        targets = ContextTargets(
            is_confirmed=_match_any(rows, cells, match_values),
            is_marked_wrong=_match_any(rows, wrong_marks, match_values),
            is_group_mark=_match_any(rows, group_marks, match_values),
        )
        is_likely = (predictions.confidence >= _MIN_TRAINING_CONFIDENCE) & ~predictions.rejection_reason.astype(bool)
        is_likely[is_likely] = ~distribution.detect_outliers(batch, predictions[is_likely], np.zeros(len(batch), bool))
        is_kept = (is_likely | targets.is_marked_wrong | targets.is_group_mark) & (predictions.start >= 0)
        feature_parts.append(reader.read_features(batch, predictions[is_kept]))
        target_parts.append(targets[is_kept])
        # A group that is marked wrong is rejected as a whole, so it says nothing about the precision of the rest.
        errors = rows[is_likely & targets.is_marked_wrong & ~targets.is_group_mark]
        error_parts.append(
            HeldOutResults(
                category_index=dataset.categories.indices.to_numpy()[errors.product_index],
                attribute_index=errors.attribute_index,
                is_stated=np.ones(len(errors), bool),
                confidence=errors.confidence,
                is_correct=np.zeros(len(errors), bool),
            )
        )
    features, targets = (
        ContextFeatures.concatenate_tables(feature_parts),
        ContextTargets.concatenate_tables(target_parts),
    )
    return Safeguards(
        distribution=distribution,
        context_model=fit_context_model(features, targets, dataset.attributes),
        marked_errors=HeldOutResults.concatenate_tables(error_parts),
    )


def _match_any(values: Values, expected: Values, match_values: MatchFunction) -> BoolArray:
    """Return whether each of `values` matches a row of its cell in `expected`, which is ordered by cell."""
    value_index, expected_index = expected.join_rows(values.cell_key)
    is_match = match_values(values[value_index], expected[expected_index])
    return np.bincount(value_index, is_match, len(values)) > 0


def serialize_safeguards(safeguards: Safeguards) -> dict[str, dict[str, np.ndarray]]:
    """The keys are part of the model format and must not change."""
    distribution, context = safeguards.distribution, safeguards.context_model
    return {
        "distribution": {
            "words": distribution.word_hashes,
            "word_counts": distribution.word_counts,
            "product_counts": distribution.product_counts,
            "min_scores": distribution.min_scores,
        },
        "context": {
            "cue_probabilities": context.cue_probabilities,
            "customary_name": context.is_name_customary,
            "words": context.word_hashes,
            "word_probabilities": context.word_probabilities,
            "groups": context.group_hashes,
            "group_probabilities": context.group_probabilities,
            "right_groups": context.is_group_right,
        },
        "marked_errors": serialize_results(safeguards.marked_errors),
    }


def deserialize_safeguards(parts: Parts) -> Safeguards:
    distribution, context = parts["distribution"], parts["context"]
    return Safeguards(
        distribution=ProductDistribution(
            word_hashes=distribution["words"],
            word_counts=distribution["word_counts"],
            product_counts=distribution["product_counts"],
            min_scores=distribution["min_scores"],
        ),
        context_model=ContextModel(
            cue_probabilities=context["cue_probabilities"],
            is_name_customary=context["customary_name"],
            word_hashes=context["words"],
            word_probabilities=context["word_probabilities"],
            group_hashes=context["groups"],
            group_probabilities=context["group_probabilities"],
            is_group_right=context["right_groups"],
        ),
        marked_errors=deserialize_results(parts["marked_errors"]),
    )
