"""Fits the parameters of text attributes to annotations."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.base import FitResult
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels
from latexspark.attributes.losses import LossFunction, compute_cell_loss, compute_logistic_loss
from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.text.candidates import CandidateFinder
from latexspark.attributes.text.cells import AllowedValues, compact_identifier
from latexspark.attributes.text.examples import CellMasks, ExampleBuilder, Examples, LabelledSpans, collect_known_values
from latexspark.attributes.text.parameters import TextParameters
from latexspark.attributes.text.proposer import average_proposers
from latexspark.attributes.text.scorer import fit_span_scorer
from latexspark.attributes.text.selection import (
    ScoredSpans,
    compute_span_probabilities,
    group_rival_spans,
    mix_spans,
    rank_values,
)
from latexspark.attributes.text.span_model import SpanModel
from latexspark.attributes.text.spans import hash_texts
from latexspark.attributes.text.tagger_training import HELD_OUT_SPLIT, fit_tagger_model
from latexspark.tagger.architecture import BILSTM


@dataclass(frozen=True)
class LossHyperparameters:
    """A ratio says how much more likely a cell's content is if the candidate states a value than if nothing does."""

    match_ratio: float = 10.0
    mismatch_ratio: float = 1.0  # the text states the cell's value elsewhere
    unstated_ratio: float = 0.5  # the text may state the cell's value in other words
    unlisted_ratio: float = 0.1  # a `multiple` cell has only other values
    min_empty_ratio: float = 0.5
    negative_weight: float = 0.1


HYPERPARAMETERS = LossHyperparameters()


def fit_text_parameters(
    dataset: TrainingDataset, allowed_values: AllowedValues, own_mask: BoolArray, multiple_mask: BoolArray
) -> FitResult[TextParameters]:
    builder = ExampleBuilder(dataset, own_mask, allowed_values.phrases)
    finders, labelled_spans = builder.fit_finders(multiple_mask)
    examples = builder.build_examples(finders)
    scorer, logits = fit_span_scorer(
        examples,
        examples.attribute_index,
        len(own_mask),
        dataset.fold_index[examples.product_index],
        _prepare_loss(examples, builder.masks, multiple_mask),
    )
    finder = CandidateFinder(
        proposer=average_proposers([finder.proposer for finder in finders]),
        known_values=collect_known_values(labelled_spans),
        multiple_mask=multiple_mask,
    )
    spans = compute_span_probabilities(examples, examples.value_hash, logits, multiple_mask)
    label_index, tagger_model, tagger_mask = examples.label_index, None, own_mask & ~multiple_mask
    if dataset.config.encoder != BILSTM and tagger_mask.any():
        tagger_model, tagged, tagged_label_index = fit_tagger_model(dataset, allowed_values, tagger_mask)
        is_tagged = (dataset.split_index[spans.product_index] == HELD_OUT_SPLIT) & tagger_mask[spans.attribute_index]
        spans = mix_spans(spans, is_tagged, tagged, allowed_values.phrases)
        label_index = np.concatenate([label_index, tagged_label_index])

    parameters = TextParameters(
        span_model=SpanModel(vocabulary=builder.vocabulary, finder=finder, scorer=scorer, scope=dataset.scope),
        tagger_model=tagger_model,
        varies_by_variant=dataset.varies_by_variant,
        omits_separators=_detect_omitted_separators(dataset.labels, labelled_spans, allowed_values, len(own_mask)),
    )
    return FitResult(parameters, _build_held_out_results(dataset, builder.masks, spans, label_index, multiple_mask))


def _prepare_loss(examples: Examples, masks: CellMasks, multiple_mask: BoolArray) -> Callable[[IntArray], LossFunction]:
    """Return a function that creates the loss of some rows of `examples`."""
    settings, attribute_index = HYPERPARAMETERS, examples.attribute_index
    is_filled, is_stated = (
        mask[examples.product_index, attribute_index] for mask in (masks.is_filled, masks.is_stated)
    )
    is_match, is_multiple = examples.label_index >= 0, multiple_mask[attribute_index]
    likelihood_ratio = np.select(
        [is_match, is_stated & is_multiple, is_stated, is_filled],
        [settings.match_ratio, settings.unlisted_ratio, settings.mismatch_ratio, settings.unstated_ratio],
        _estimate_empty_ratios(examples, masks)[attribute_index],
    )
    # Where every text states a value, only this term shows that another span is none even if it has no competitor.
    negative_weight = settings.negative_weight * (is_stated & ~examples.overlaps_value)
    group_index = group_rival_spans(examples, examples.value_hash, multiple_mask).group_index

    def create_loss(rows: IntArray) -> LossFunction:
        groups, ratio, weight = group_rows(group_index[rows]), likelihood_ratio[rows], negative_weight[rows]

        def compute_loss(logits: FloatArray) -> tuple[float, FloatArray]:
            cell_loss, cell_gradient = compute_cell_loss(logits, groups, ratio)
            span_loss, span_gradient = compute_logistic_loss(logits, np.zeros(len(rows), bool), weight)
            return cell_loss + span_loss, cell_gradient + span_gradient

        return compute_loss

    return create_loss


def _estimate_empty_ratios(examples: Examples, masks: CellMasks) -> FloatArray:
    """Return, for each attribute, the likelihood ratio of a candidate in an empty cell.

    It follows from how often the cells with the most probable proposals are empty. In a sparsely filled column that is
    often, and an empty cell shows little.
    """
    groups = group_rows(examples.cell_key)
    cells, probability = examples[groups.start_index], groups.sum_values(examples.proposal_probability)
    order = np.lexsort((-probability, cells.attribute_index))
    product_index, attribute_index = cells.product_index[order], cells.attribute_index[order]
    rank = np.arange(len(order)) - np.searchsorted(attribute_index, attribute_index)
    is_confident = rank < masks.is_stated.sum(0)[attribute_index] / 2
    empty_count, confident_count = (
        np.bincount(attribute_index, mask, masks.is_empty.shape[1])
        for mask in (is_confident & masks.is_empty[product_index, attribute_index], is_confident)
    )
    # The square root halves the evidence, since the most probable proposals resemble the filled cells.
    return np.sqrt((empty_count + 1) / (confident_count + 1)).clip(HYPERPARAMETERS.min_empty_ratio)


def _detect_omitted_separators(
    labels: Labels, spans: LabelledSpans, allowed_values: AllowedValues, attribute_count: int
) -> BoolArray:
    """Return, for each attribute, whether its cells mostly have `AB1200` where the text has `AB-12-00`."""
    texts = labels.text[spans.label_index].tolist()
    is_respelled = spans.phrase_hash != hash_texts(texts)[0]
    is_respelled &= allowed_values.phrases.find_rows(spans.phrase_hash, spans.attribute_index) < 0
    has_separators = np.array([compact_identifier(text) != text for text in texts], bool)
    omitted_count, kept_count = (
        np.bincount(spans.attribute_index, mask, attribute_count) for mask in (is_respelled, has_separators)
    )
    return omitted_count > kept_count


def _build_held_out_results(
    dataset: TrainingDataset, masks: CellMasks, spans: ScoredSpans, label_index: IntArray, multiple_mask: BoolArray
) -> HeldOutResults:
    """Return a row for each sampled label, and one for each further value that a `multiple` cell gets.

    `label_index` is the label that each of `spans` states, or -1.
    """
    labels, (span_index, probability, is_selected) = dataset.labels, rank_values(spans, multiple_mask)
    is_selected &= masks.is_filled[spans.product_index[span_index], spans.attribute_index[span_index]]
    span_index, probability = span_index[is_selected], probability[is_selected]
    is_correct = label_index[span_index] >= 0
    label_index = np.where(is_correct, label_index[span_index], labels.find_rows(spans.cell_key[span_index]))
    is_further = multiple_mask[spans.attribute_index[span_index]] & ~is_correct

    confidence, is_label_correct = np.zeros(len(labels)), np.zeros(len(labels), bool)
    confidence[label_index[~is_further]], is_label_correct[label_index[is_correct]] = probability[~is_further], True
    results = dataset.build_held_out_results(confidence, is_label_correct)
    no_match = np.zeros(is_further.sum(), bool)
    further = replace(
        results[label_index[is_further]], confidence=probability[is_further], is_stated=no_match, is_correct=no_match
    )
    is_sampled = labels.is_trainable & masks.is_filled[labels.product_index, labels.attribute_index]
    return HeldOutResults.concatenate_tables([results[is_sampled], further])
