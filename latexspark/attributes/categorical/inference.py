"""Selects each cell's values from its candidates, and gives each its span or the words that imply it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from latexspark.arrays.ragged import RowGroups, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray, ObjectArray
from latexspark.attributes.categorical.candidates import Candidates, build_candidates
from latexspark.attributes.categorical.documents import Documents, get_documents
from latexspark.attributes.categorical.mentions import MentionFinder
from latexspark.attributes.categorical.parameters import ClosedSetParameters, InferenceThresholds
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.selection import compute_cell_softmax
from latexspark.attributes.values import (
    MIN_MENTION_PROBABILITY,
    CellRows,
    RankedCandidates,
    create_null_array,
    create_reason_array,
)
from latexspark.catalog.batch import ProductBatch

_EVIDENCE_PHRASE_COUNT = 3
# The relative fill rate at which a value has an even chance of applying.
_STATED_FILL_RATE_THRESHOLD, _INFERRED_FILL_RATE_THRESHOLD = 0.15, 0.3
_FILL_RATE_TEMPERATURE = 0.04
_MIN_SEARCHED_FILL_RATE = _STATED_FILL_RATE_THRESHOLD + _FILL_RATE_TEMPERATURE * logit(MIN_MENTION_PROBABILITY)


@dataclass(frozen=True, kw_only=True)
class ClassProbabilities(CellRows):
    """One row for each class that is a candidate of a cell."""

    class_index: IntArray
    mention_index: IntArray  # of its most probable mention; -1 if it has none
    score: FloatArray
    probability: FloatArray
    is_best: BoolArray  # it is a value of its cell


def compute_class_probabilities(
    candidates: Candidates, logits: FloatArray, rivals: RowGroups, thresholds: InferenceThresholds
) -> ClassProbabilities:
    """A class without a mention is a value only if the text, and not its base rate, makes it probable."""
    row_probability, values = compute_cell_softmax(logits, rivals).candidate_probability, candidates.value_groups
    best_row, probability = values.find_argmax(row_probability), values.sum_values(row_probability)
    class_index, mention_index = candidates.class_index[best_row], candidates.mention_index[best_row]
    is_best = np.zeros(len(best_row), bool)
    is_best[group_rows(rivals.group_index[best_row]).find_argmax(probability)] = True
    score = candidates.score[best_row]
    has_evidence = (score >= thresholds.min_score[class_index]) & (
        probability >= thresholds.min_probability[class_index]
    )
    return ClassProbabilities(
        product_index=candidates.product_index[best_row],
        attribute_index=candidates.attribute_index[best_row],
        class_index=class_index,
        mention_index=mention_index,
        score=score,
        probability=probability,
        is_best=is_best & ((mention_index >= 0) | has_evidence),
    )


def rank_classes(
    parameters: ClosedSetParameters,
    mention_finder: MentionFinder,
    batch: ProductBatch,
    attribute_mask: BoolArray,
    multiple_mask: BoolArray,
    *,
    include_all_candidates: bool,
) -> RankedCandidates:
    documents = get_documents(batch, parameters.vocabulary)
    relative_rates = parameters.applicability.estimate_relative_fill_rates(documents.matrix)
    if not include_all_candidates:
        attribute_mask = attribute_mask & (relative_rates >= _MIN_SEARCHED_FILL_RATE)
    mentions = mention_finder.find_mentions(batch, attribute_mask)
    candidates = build_candidates(parameters.scorer, documents.matrix, mentions, attribute_mask, multiple_mask)
    logits, rivals = parameters.ranker.compute_logits(candidates, mentions), candidates.group_rivals(multiple_mask)
    rows = compute_class_probabilities(candidates, logits, rivals, parameters.thresholds)

    relative_rate = relative_rates[rows.product_index, rows.attribute_index]
    threshold = np.where(rows.mention_index < 0, _INFERRED_FILL_RATE_THRESHOLD, _STATED_FILL_RATE_THRESHOLD)
    applicability = expit((relative_rate - threshold) / _FILL_RATE_TEMPERATURE)
    # Every product has a most probable class, which is not worth a row if the attribute does not apply.
    is_best = rows.is_best & (rows.probability * applicability >= MIN_MENTION_PROBABILITY)
    kept = np.flatnonzero(is_best | include_all_candidates)
    rows, applicability, is_best = rows[kept], applicability[kept], is_best[kept]

    is_inferred = rows.mention_index < 0
    text_index, start, end = (
        np.append(column, -1)[rows.mention_index] for column in (mentions.text_index, mentions.start, mentions.end)
    )
    evidence_words, source_text_index = create_null_array(len(rows)), text_index.copy()
    evidence_words[is_inferred], source_text_index[is_inferred] = _find_evidence(
        parameters, batch, documents, rows[is_inferred]
    )
    is_shared = (
        np.append(batch.is_shared, False)[source_text_index] & parameters.varies_by_variant[rows.attribute_index]
    )
    # The category alone is not evidence from the text.
    is_best &= source_text_index >= 0
    return RankedCandidates(
        product_index=rows.product_index,
        attribute_index=rows.attribute_index,
        number=np.full(len(rows), np.nan),
        resolution=np.zeros(len(rows)),
        text=parameters.scorer.classes.names[rows.class_index],
        is_valid=np.ones(len(rows), bool),
        mention_probability=np.where(is_best, rows.probability, np.nan),
        applicability_probability=np.where(is_best, applicability, np.nan),
        rejection_reason=create_reason_array(is_shared, RejectionReason.SHARED_BY_VARIANTS),
        is_inferred=is_inferred,
        text_index=text_index,
        start=start,
        end=end,
        evidence_words=evidence_words,
        is_best=is_best,
        scorer_probability=np.full(len(rows), np.nan),
        tagger_probability=rows.probability,
    )


def _find_evidence(
    parameters: ClosedSetParameters, batch: ProductBatch, documents: Documents, rows: ClassProbabilities
) -> tuple[ObjectArray, IntArray]:
    """Return the phrases that add most to each row's score, and the text of the first of them, or -1."""
    tokens, terms = batch.tokens, batch.terms
    entries = parameters.scorer.weights.find_heaviest_entries(
        documents.matrix, rows.product_index, rows.class_index, _EVIDENCE_PHRASE_COUNT
    )
    source_index = np.where(entries >= 0, documents.source_index[entries], -1)
    extra_term_count, first_term = np.divmod(source_index.clip(0), len(terms))
    start = tokens.start[terms.token_index[first_term]]
    end = np.where(source_index >= 0, tokens.end[terms.token_index[first_term + extra_term_count]], start)
    phrases = tokens.get_surface_forms(start.ravel(), end.ravel())
    columns = (phrases[rank::_EVIDENCE_PHRASE_COUNT] for rank in range(_EVIDENCE_PHRASE_COUNT))
    evidence = [", ".join(dict.fromkeys(filter(None, row))) for row in zip(*columns, strict=True)]
    heaviest_term = first_term[np.arange(len(rows)), (source_index >= 0).argmax(1)]
    return np.array(evidence, object), terms.find_text_indices(heaviest_term)
