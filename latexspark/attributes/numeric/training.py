"""Fits the parameters of numeric attributes to annotations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import RowGroups, detect_changes, group_rows, split_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.base import FitResult
from latexspark.attributes.calibration import fit_calibration
from latexspark.attributes.context_model import compute_strong_cue_bits
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import LabelSource, read_span_labels
from latexspark.attributes.losses import PRIOR_NOISE_RATE, compute_likelihood_ratios, estimate_noise_rates
from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.numeric.applicability import (
    Applicability,
    ApplicabilityFeatures,
    ApplicabilityTargets,
    IdfVocabulary,
    build_vocabulary,
    fit_applicability,
    hash_leading_words,
)
from latexspark.attributes.numeric.candidates import Candidates, find_candidates
from latexspark.attributes.numeric.default_cells import detect_default_cells
from latexspark.attributes.numeric.features import Features
from latexspark.attributes.numeric.inference import (
    CandidateGenerator,
    find_context_reasons,
    prune_candidates,
    select_values,
)
from latexspark.attributes.numeric.parameters import NumericParameters
from latexspark.attributes.numeric.scorer import Scorer, ScorerTargets, fit_scorer
from latexspark.attributes.numeric.value_histogram import ValueHistogram, build_value_histogram
from latexspark.attributes.numeric.windows import (
    Windows,
    build_windows,
    compute_logit_delta,
    create_window_architecture,
)
from latexspark.attributes.selection import compute_cell_softmax, select_best_candidates
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import ProductBatch
from latexspark.progress import log
from latexspark.tagger.architecture import BILSTM
from latexspark.tagger.inputs import Targets, concatenate_segments
from latexspark.tagger.model import Tagger
from latexspark.tagger.tags import BEGIN


@dataclass(frozen=True)
class NumericHyperparameters:
    claimed_likelihood_ratio: float = 0.1  # of a mention that matches another attribute's cell
    correction_noise_rate: float = 0.005
    mention_loss_weight: float = 0.25
    correction_weight: float = 4
    implicit_unit_match_weight: float = 0.5  # a bare number also matches by coincidence
    unmatched_cell_weight: float = 0.2  # a cell that matches nothing is weak evidence against the mentions
    label_confidence_range: tuple[float, float] = (0.01, 0.99)
    min_stated_probability: float = 0.05  # for an empty cell to count against applicability
    pseudo_label_applicability: float = 0.9
    pseudo_label_mention_probability: float = 0.7


HYPERPARAMETERS = NumericHyperparameters()


@dataclass(frozen=True, kw_only=True)
class TrainingExamples(CellRows):
    """One row for each sampled candidate. `product_index` is a row of the annotations."""

    label_index: IntArray  # in the dataset's labels, if the cell has a trainable one; else -1
    has_unit: BoolArray
    is_match: BoolArray
    is_claimed: BoolArray  # the mention matches a cell of some attribute
    is_rejected: BoolArray  # by its context, such as a range
    starts_value: BoolArray  # the first candidate of its cell with its value
    mention_hash: HashArray  # unique in the dataset

    @property
    def cell_groups(self) -> RowGroups:
        return group_rows(self.product_index, self.attribute_index)

    @property
    def value_groups(self) -> RowGroups:
        return split_rows(self.starts_value)


def fit_numeric_parameters(
    dataset: TrainingDataset, generator: CandidateGenerator, own_mask: BoolArray
) -> FitResult[NumericParameters]:
    labels, attribute_count = dataset.labels, len(dataset.attributes)
    is_known = labels.is_trainable & own_mask[labels.attribute_index]
    histogram = build_value_histogram(labels[is_known], attribute_count)
    batch_candidates, feature_parts, example_parts = zip(
        *(_build_training_examples(batch, dataset, generator, histogram) for batch in dataset.iterate_batches()),
        strict=True,
    )
    examples = TrainingExamples.concatenate_tables(example_parts)
    is_default = detect_default_cells(labels, Candidates.concatenate_tables(batch_candidates), examples.label_index)
    has_default = np.append(is_default, False)[examples.label_index]
    examples = replace(
        examples,
        label_index=np.where(has_default, -1, examples.label_index),
        is_match=examples.is_match & ~has_default,
        is_claimed=examples.is_claimed & ~(has_default & examples.is_match),
    )
    targets = _build_scorer_targets(examples, dataset, histogram)

    log.info("  scorer: %s candidates for %s cells", f"{len(examples):,}", f"{len(examples.cell_groups):,}")
    fold_index = dataset.fold_index[examples.product_index]
    scorer, logits = fit_scorer(Features.concatenate_tables(feature_parts), targets, fold_index, attribute_count)
    tagger, logit_delta = _fit_tagger(dataset, batch_candidates, examples, targets.likelihood_ratio, logits)
    calibration = fit_calibration(examples, logits, logit_delta, targets.likelihood_ratio, attribute_count)
    vocabulary, applicability, label_applicability = _fit_applicability(dataset, generator, histogram, scorer, own_mask)

    parameters = NumericParameters(
        histogram=histogram,
        scorer=scorer,
        tagger=tagger if calibration.tagger_enabled_mask.any() else None,
        calibration=calibration,
        vocabulary=vocabulary,
        applicability=applicability,
        varies_by_variant=dataset.varies_by_variant,
        strong_cue_bits=compute_strong_cue_bits(dataset.attributes),
    )
    logits = calibration.calibrate_logits(logits, logit_delta, examples.attribute_index)
    results = _evaluate_held_out(dataset, examples, logits, label_applicability)
    is_evaluated = is_known & ~is_default & (labels.source != LabelSource.EXCLUSIVE_ALIAS)
    return FitResult(
        parameters, results[is_evaluated & dataset.sample_mask[labels.product_index, labels.attribute_index]]
    )


def _build_training_examples(
    batch: ProductBatch, dataset: TrainingDataset, generator: CandidateGenerator, histogram: ValueHistogram
) -> tuple[Candidates, Features, TrainingExamples]:
    """Return the sampled candidates of the cells that have a label, or a mention that another attribute claims."""
    scope_mask = dataset.scope.compute_mask(batch.category_hash)
    candidates = find_candidates(batch, generator.converters, scope_mask, histogram.plausible_range)
    cells, mention_index, attribute_index = candidates.cell_groups, candidates.mention_index, candidates.attribute_index

    batch_labels, spans = read_span_labels(batch, dataset.attributes)
    span_attribute_index = batch_labels.attribute_index[spans.label_index]
    labelled_starts = HashIndex(combine_hashes(combine_hashes(spans.text_index, spans.start), span_attribute_index))
    start, _ = batch.tokens.map_to_raw_spans(candidates.text_index, candidates.start, candidates.end)
    start_hash = combine_hashes(combine_hashes(candidates.text_index, start), attribute_index)
    is_match = labelled_starts.find_indices(start_hash) >= 0

    rows = CellRows(product_index=batch.row_index[candidates.product_index], attribute_index=attribute_index)
    label_index = dataset.labels.find_rows(rows.cell_key)
    label_index[~dataset.labels.is_trainable[label_index]] = -1
    is_claimed = (np.bincount(mention_index, is_match & candidates.has_unit) > 0)[mention_index]
    is_kept = (label_index >= 0) | (cells.sum_values(is_claimed) > 0)[cells.group_index]
    is_kept &= dataset.sample_mask[rows.product_index, attribute_index]

    candidates, label_index = candidates[is_kept], label_index[is_kept]
    own_number = np.where(label_index >= 0, dataset.labels.number[label_index], np.nan)
    examples = TrainingExamples(
        **vars(rows[is_kept]),
        label_index=label_index,
        has_unit=candidates.has_unit,
        is_match=is_match[is_kept],
        is_claimed=is_claimed[is_kept],
        is_rejected=find_context_reasons(batch, candidates, dataset.varies_by_variant).astype(bool),
        starts_value=detect_changes(candidates.value_groups.group_index),
        mention_hash=combine_hashes(candidates.mention_index, batch.row_index[0]),
    )
    return candidates, generator.feature_extractor.extract_features(batch, candidates, histogram, own_number), examples


def _build_scorer_targets(
    examples: TrainingExamples, dataset: TrainingDataset, histogram: ValueHistogram
) -> ScorerTargets:
    cells, values, is_match = examples.cell_groups, examples.value_groups, examples.is_match
    has_label, source = examples.label_index >= 0, dataset.labels.source[examples.label_index]
    number = np.where(has_label, dataset.labels.number[examples.label_index], 0)

    is_testable = cells.sum_values(examples.has_unit & has_label) > 0
    is_contradicted = is_testable & (cells.sum_values(is_match & examples.has_unit) == 0)
    content_hash = combine_hashes(number.view(np.uint64), examples.attribute_index)[cells.start_index]
    noise_rate = np.select(
        [source == LabelSource.CORRECTION, source == LabelSource.EXCLUSIVE_ALIAS],
        [HYPERPARAMETERS.correction_noise_rate, PRIOR_NOISE_RATE],
        estimate_noise_rates(content_hash, is_testable, is_contradicted)[cells.group_index],
    )
    frequency = histogram.compute_frequencies(examples.attribute_index, number, bin_radius=0, own_number=number)
    ratio_without_label = np.where(examples.is_claimed, HYPERPARAMETERS.claimed_likelihood_ratio, 1)

    match_weight = np.where(examples.has_unit, 1, HYPERPARAMETERS.implicit_unit_match_weight)
    match_weight = match_weight / np.sqrt(values.sum_values(is_match).clip(1))[values.group_index]
    cell_has_match = cells.sum_values(is_match)[cells.group_index] > 0
    mismatch_weight = np.where(cell_has_match, 1, HYPERPARAMETERS.unmatched_cell_weight)
    sample_weight = HYPERPARAMETERS.mention_loss_weight * has_label * np.where(is_match, match_weight, mismatch_weight)
    return ScorerTargets(
        product_index=examples.product_index,
        attribute_index=examples.attribute_index,
        likelihood_ratio=np.where(
            has_label, compute_likelihood_ratios(is_match, noise_rate, frequency), ratio_without_label
        ),
        is_match=is_match,
        sample_weight=sample_weight * np.where(source == LabelSource.CORRECTION, HYPERPARAMETERS.correction_weight, 1),
    )


def _fit_tagger(
    dataset: TrainingDataset,
    batch_candidates: Sequence[Candidates],
    examples: TrainingExamples,
    likelihood_ratio: FloatArray,
    logits: FloatArray,
) -> tuple[Tagger, FloatArray]:
    """Return the tagger, and its logit delta on the fold that it was not trained on; 0 elsewhere."""
    from latexspark.tagger.training import train_tagger  # imports torch

    cells = examples.cell_groups
    kept_index, is_uncertain = prune_candidates(logits, cells, examples.value_groups)
    windows = _build_all_windows(dataset, batch_candidates, logits, kept_index)
    segments, query_index = windows.segments, windows.segments.find_query_indices(windows.position_index)

    # A cell's tags are as reliable as the scorer finds it probable that the cell is right.
    probability, null_probability = compute_cell_softmax(logits, cells)
    likelihood = null_probability + cells.sum_values(probability * likelihood_ratio)
    cell_confidence = 1 - cells.sum_values(probability * likelihood_ratio * ~examples.is_match) / likelihood
    # Without a cell, a window is known to have no value only if other attributes claim all its numbers.
    confidence = np.where(
        examples.label_index >= 0,
        cell_confidence[cells.group_index].clip(*HYPERPARAMETERS.label_confidence_range),
        (1 - HYPERPARAMETERS.claimed_likelihood_ratio) * examples.is_claimed,
    )
    targets = Targets(
        tags=np.zeros(len(segments.emission_features), np.int8),
        label_confidence=np.ones(len(segments.queries)),
        is_held_out=np.zeros(len(segments.queries), bool),
    )
    targets.tags[windows.position_index[examples.is_match[kept_index]]] = BEGIN
    np.minimum.at(targets.label_confidence, query_index, confidence[kept_index])
    # Inference runs the tagger only on uncertain queries, so it trains only on those.
    targets.label_confidence[np.setdiff1d(query_index, query_index[is_uncertain])] = 0
    is_held_out = dataset.fold_index[examples.product_index[kept_index]] == 0
    targets.is_held_out[query_index] = is_held_out
    tagger = train_tagger(create_window_architecture(len(dataset.attributes)), segments, targets, dataset.config)

    logit_delta = np.zeros(len(logits))
    logit_delta[kept_index] = compute_logit_delta(tagger, windows, logits[kept_index], is_held_out & is_uncertain)
    return tagger, logit_delta


def _build_all_windows(
    dataset: TrainingDataset, batch_candidates: Sequence[Candidates], logits: FloatArray, kept_index: IntArray
) -> Windows:
    """Return the windows of the candidates `kept_index`, which indexes the concatenation of `batch_candidates`."""
    segment_parts, position_parts, candidate_offset, position_offset = [], [], 0, 0
    for batch, candidates in zip(dataset.iterate_batches(), batch_candidates, strict=True):
        rows = kept_index[slice(*np.searchsorted(kept_index, [candidate_offset, candidate_offset + len(candidates)]))]
        segments, position_index = build_windows(
            batch,
            candidates[rows - candidate_offset],
            logits[rows],
            include_surface_forms=dataset.config.encoder != BILSTM,
        )
        segment_parts.append(segments)
        position_parts.append(position_index + position_offset)
        candidate_offset += len(candidates)
        position_offset += len(segments.emission_features)
    return Windows(concatenate_segments(segment_parts), np.concatenate(position_parts))


def _fit_applicability(
    dataset: TrainingDataset,
    generator: CandidateGenerator,
    histogram: ValueHistogram,
    scorer: Scorer,
    own_mask: BoolArray,
) -> tuple[IdfVocabulary, Applicability, FloatArray]:
    """The last result is, for each of the dataset's labels, the held-out probability that its attribute applies."""
    labels = dataset.labels
    word_parts, feature_parts, target_parts, label_parts = [], [], [], []
    for batch in dataset.iterate_batches():
        attribute_mask = dataset.scope.compute_mask(batch.category_hash) & own_mask
        scored = generator.score_candidates(batch, attribute_mask, histogram, scorer)
        _, predictions, features = select_values(batch, scored, dataset.varies_by_variant)
        predictions = replace(predictions, product_index=batch.row_index[predictions.product_index])
        label_index = labels.find_rows(predictions.cell_key)
        source = np.where(label_index >= 0, labels.source[label_index], LabelSource.EXCLUSIVE_ALIAS)
        is_empty = source == LabelSource.EXCLUSIVE_ALIAS
        targets = ApplicabilityTargets(
            is_filled=~is_empty & (source != LabelSource.UNREADABLE_CELL),
            mention_probability=predictions.mention_probability,
            fold_index=dataset.fold_index[predictions.product_index],
        )
        is_kept = targets.is_filled | (
            is_empty & (targets.mention_probability > HYPERPARAMETERS.min_stated_probability)
        )
        word_parts.append(hash_leading_words(batch, np.arange(len(batch)))[0])
        feature_parts.append(features[is_kept])
        target_parts.append(targets[is_kept])
        label_parts.append(label_index[is_kept])
    features = ApplicabilityFeatures.concatenate_tables(feature_parts)
    targets, label_index = ApplicabilityTargets.concatenate_tables(target_parts), np.concatenate(label_parts)

    vocabulary = build_vocabulary(np.vstack(word_parts))
    tfidf_weights = vocabulary.compute_tfidf_weights(features)
    applicability, scores = fit_applicability(features, tfidf_weights, targets, len(own_mask))
    # Self-training: an empty product that clearly has the attribute no longer counts against similar products.
    is_pseudo_labelled = (
        applicability.compute_probabilities(features, scores) > HYPERPARAMETERS.pseudo_label_applicability
    )
    is_pseudo_labelled &= targets.mention_probability > HYPERPARAMETERS.pseudo_label_mention_probability
    pseudo_targets = replace(targets, is_filled=targets.is_filled | is_pseudo_labelled)
    applicability, scores = fit_applicability(features, tfidf_weights, pseudo_targets, len(own_mask))

    label_applicability = np.ones(len(labels))
    probability = applicability.compute_probabilities(features, scores)
    label_applicability[label_index[targets.is_filled]] = probability[targets.is_filled]
    return vocabulary, applicability, label_applicability


def _evaluate_held_out(
    dataset: TrainingDataset, examples: TrainingExamples, logits: FloatArray, label_applicability: FloatArray
) -> HeldOutResults:
    _, mention_index = np.unique(examples.mention_hash, return_inverse=True)
    best_index, probability = select_best_candidates(logits, examples.cell_groups, examples.value_groups, mention_index)
    has_label = examples.label_index[best_index] >= 0
    best = examples[best_index[has_label]]
    confidence, is_correct = np.zeros(len(dataset.labels)), np.zeros(len(dataset.labels), bool)
    confidence[best.label_index] = probability[has_label] * ~best.is_rejected
    is_correct[best.label_index] = best.is_match
    return dataset.build_held_out_results(confidence * label_applicability, is_correct)
