"""The steps from a batch to one numeric value for each cell: score, prune, tag, select."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latexspark.arrays.ragged import RowGroups
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.numeric.applicability import ApplicabilityFeatures, hash_leading_words
from latexspark.attributes.numeric.candidates import Candidates, find_candidates
from latexspark.attributes.numeric.conversion import ConverterCache
from latexspark.attributes.numeric.features import FeatureExtractor, Features
from latexspark.attributes.numeric.parameters import NumericParameters
from latexspark.attributes.numeric.scorer import Scorer
from latexspark.attributes.numeric.value_histogram import ValueHistogram
from latexspark.attributes.numeric.windows import build_windows, compute_logit_delta
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.selection import compute_cell_softmax, select_best_candidates
from latexspark.attributes.values import (
    INAPPLICABLE_PROBABILITY,
    Predictions,
    RankedCandidates,
    ReasonArray,
    create_null_array,
    reject_predictions,
)
from latexspark.catalog.batch import ProductBatch
from latexspark.text.mentions import MentionFlag
from latexspark.text.span_context import read_span_context

_MIN_CANDIDATE_PROBABILITY = 0.05
_USUAL_REPETITION_COUNT = 4
_CERTAIN_VALUE_PROBABILITY = 0.993  # above this the tagger is not run
_MAX_REJECTED_LOGIT = -0.5
_LOOKALIKE_LOGIT_PENALTY = 3.0


class ScoredCandidates(NamedTuple):
    candidates: Candidates
    features: Features
    logits: FloatArray


class PruningResult(NamedTuple):
    row_index: IntArray  # of the candidates that remain
    is_uncertain: BoolArray  # for each of those


class SelectedValues(NamedTuple):
    row_index: IntArray  # of each cell's best candidate
    predictions: Predictions  # with an applicability probability of 1
    applicability_features: ApplicabilityFeatures


class CandidateGenerator:
    """The steps that depend on the config and the aliases."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias]) -> None:
        self.converters = ConverterCache(attributes, aliases)

    @cached_property
    def feature_extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.converters.attributes)

    def score_candidates(
        self, batch: ProductBatch, attribute_mask: BoolArray, histogram: ValueHistogram, scorer: Scorer
    ) -> ScoredCandidates:
        candidates = find_candidates(batch, self.converters, attribute_mask, histogram.plausible_range)
        features = self.feature_extractor.extract_features(batch, candidates, histogram)
        return ScoredCandidates(candidates, features, scorer.compute_logits(features, candidates.attribute_index))


def predict_numeric_values(parameters: NumericParameters, batch: ProductBatch, scored: ScoredCandidates) -> Predictions:
    _, rescored = _rescore_candidates(parameters, batch, scored)
    return _apply_applicability(parameters, select_values(batch, rescored, parameters.varies_by_variant))


def rank_numeric_candidates(
    parameters: NumericParameters, batch: ProductBatch, scored: ScoredCandidates
) -> RankedCandidates:
    candidates = scored.candidates
    kept_index, rescored = _rescore_candidates(parameters, batch, scored)
    selected = select_values(batch, rescored, parameters.varies_by_variant)
    best, best_index = _apply_applicability(parameters, selected), kept_index[selected.row_index]

    def scatter(row_index: IntArray, probability: FloatArray) -> FloatArray:
        column = np.full(len(candidates), np.nan)
        column[row_index] = probability
        return column

    reasons = find_context_reasons(batch, candidates, parameters.varies_by_variant)
    reasons[best_index] = best.rejection_reason
    tagger_softmax = compute_cell_softmax(rescored.logits, rescored.candidates.cell_groups)
    return RankedCandidates(
        **vars(candidates.build_values()),
        mention_probability=scatter(best_index, best.mention_probability),
        applicability_probability=scatter(best_index, best.applicability_probability),
        rejection_reason=reasons,
        is_inferred=np.zeros(len(candidates), bool),
        text_index=candidates.text_index,
        start=candidates.start,
        end=candidates.end,
        evidence_words=create_null_array(len(candidates)),
        is_best=np.isin(np.arange(len(candidates)), best_index),
        scorer_probability=compute_cell_softmax(scored.logits, candidates.cell_groups).candidate_probability,
        tagger_probability=scatter(kept_index, tagger_softmax.candidate_probability),
    )


def prune_candidates(logits: FloatArray, cell_groups: RowGroups, value_groups: RowGroups) -> PruningResult:
    probability = compute_cell_softmax(logits, cell_groups).candidate_probability
    # The mentions of a repeated value share its probability, so each needs proportionally less.
    repetition_count = value_groups.sum_values(np.ones(len(logits)))[value_groups.group_index]
    threshold = _MIN_CANDIDATE_PROBABILITY * np.minimum(_USUAL_REPETITION_COUNT / repetition_count, 1)
    row_index = np.flatnonzero(probability > threshold)
    is_uncertain = value_groups.sum_values(probability) < _CERTAIN_VALUE_PROBABILITY
    return PruningResult(row_index, is_uncertain[value_groups.group_index[row_index]])


def find_context_reasons(batch: ProductBatch, candidates: Candidates, varies_by_variant: BoolArray) -> ReasonArray:
    """Return why each candidate cannot be accepted, whatever its score, or None."""
    reasons, mention_index = create_null_array(len(candidates)), candidates.mention_index
    is_shared = batch.is_shared[candidates.text_index] & varies_by_variant[candidates.attribute_index]
    reasons[is_shared] = RejectionReason.SHARED_BY_VARIANTS.value
    reasons[batch.mentions.has_flag(MentionFlag.RANGE)[mention_index]] = RejectionReason.RANGE.value
    reasons[batch.mentions.has_flag(MentionFlag.ALTERNATIVE)[mention_index]] = RejectionReason.ALTERNATIVES.value
    return reasons


def select_values(batch: ProductBatch, scored: ScoredCandidates, varies_by_variant: BoolArray) -> SelectedValues:
    candidates, features, logits = scored
    cells, reasons = candidates.cell_groups, find_context_reasons(batch, candidates, varies_by_variant)
    is_rejected = reasons.astype(bool)
    # Rejected candidates share their odds, so one plain statement outweighs any number of size lists.
    log_rejected_count = np.log(cells.sum_values(is_rejected).clip(1))[cells.group_index]
    logits = np.where(is_rejected, np.minimum(logits, _MAX_REJECTED_LOGIT) - log_rejected_count, logits)
    row_index, probability = select_best_candidates(logits, cells, candidates.value_groups, candidates.mention_index)
    row_index = _prefer_unconverted(candidates, row_index, ~is_rejected)
    reasons[np.isfinite(candidates.secondary_number)] = RejectionReason.AMBIGUOUS_NUMBER.value

    best, features = candidates[row_index], features[row_index]
    predictions = Predictions(
        **vars(best.build_values()),
        mention_probability=probability,
        applicability_probability=np.ones(len(best)),
        rejection_reason=reasons[row_index],
        is_inferred=np.zeros(len(best), bool),
        text_index=best.text_index,
        start=best.start,
        end=best.end,
        evidence_words=create_null_array(len(best)),
    )
    product_index, inverse_index = np.unique(best.product_index, return_inverse=True)
    word_hashes, word_weights = hash_leading_words(batch, product_index)
    applicability_features = ApplicabilityFeatures(
        attribute_index=best.attribute_index,
        word_hashes=word_hashes[inverse_index],
        word_weights=word_weights[inverse_index],
        context_hashes=features.context_hashes,
        ownership_score=features.ownership_score,
    )
    return SelectedValues(row_index, predictions, applicability_features)


def _prefer_unconverted(candidates: Candidates, row_index: IntArray, is_eligible: BoolArray) -> IntArray:
    """Replace a converted mention with one of the same value in the attribute's unit: 6.7" for 171.3 mm."""
    values = candidates.value_groups
    is_unconverted = (candidates.factor == 1) & candidates.has_unit & is_eligible
    replacement = values.find_argmax(is_unconverted)[values.group_index[row_index]]
    return np.where(is_unconverted[replacement] & (candidates.factor[row_index] != 1), replacement, row_index)


def _demote_lookalikes(batch: ProductBatch, scored: ScoredCandidates, strong_cue_bits: IntArray) -> ScoredCandidates:
    """Lower a candidate with a cue, such as "not included", where its cell also has one without."""
    candidates, cells = scored.candidates, scored.candidates.cell_groups
    rows = np.flatnonzero(np.bincount(cells.group_index)[cells.group_index] > 1)
    context = read_span_context(batch.tokens, batch.locale.language, candidates.start[rows], candidates.end[rows])
    has_cue = np.zeros(len(candidates), bool)
    has_cue[rows] = context.cues & strong_cue_bits[candidates.attribute_index[rows]] != 0
    has_plain_rival = cells.sum_values(~has_cue & candidates.has_unit)[cells.group_index] > 0
    return scored._replace(logits=scored.logits - _LOOKALIKE_LOGIT_PENALTY * (has_cue & has_plain_rival))


def _rescore_candidates(
    parameters: NumericParameters, batch: ProductBatch, scored: ScoredCandidates
) -> tuple[IntArray, ScoredCandidates]:
    """Return the indices of the candidates that survive pruning, and those with tagged and calibrated logits."""
    all_candidates, tagger, calibration = scored.candidates, parameters.tagger, parameters.calibration
    row_index, is_uncertain = prune_candidates(scored.logits, all_candidates.cell_groups, all_candidates.value_groups)
    candidates, logits = all_candidates[row_index], scored.logits[row_index]
    needs_tagger = is_uncertain & calibration.tagger_enabled_mask[candidates.attribute_index]
    logit_delta = np.zeros(len(logits))
    if tagger and needs_tagger.any():
        # Windows merge as they did in training only if all candidates of a text are included.
        mask = np.isin(candidates.text_index, candidates.text_index[needs_tagger])
        windows = build_windows(batch, candidates[mask], logits[mask], include_surface_forms=tagger.needs_surface_forms)
        logit_delta[mask] = compute_logit_delta(tagger, windows, logits[mask], needs_tagger[mask])
    logits = calibration.calibrate_logits(logits, logit_delta, candidates.attribute_index)
    rescored = ScoredCandidates(candidates, scored.features[row_index], logits)
    return row_index, _demote_lookalikes(batch, rescored, parameters.strong_cue_bits)


def _apply_applicability(parameters: NumericParameters, selected: SelectedValues) -> Predictions:
    features, applicability = selected.applicability_features, parameters.applicability
    scores = applicability.compute_similarity_scores(features, parameters.vocabulary.compute_tfidf_weights(features))
    is_outlier = parameters.histogram.detect_outliers(selected.predictions)
    probability = np.where(is_outlier, INAPPLICABLE_PROBABILITY, applicability.compute_probabilities(features, scores))
    predictions = replace(selected.predictions, applicability_probability=probability)
    return reject_predictions(predictions, is_outlier, RejectionReason.OUT_OF_DISTRIBUTION)
