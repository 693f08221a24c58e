"""Explains one product's values: each candidate, its scores, and why it was accepted or rejected."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from latexspark.arrays.hashing import pack_index_pairs
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.extraction import BatchExtractor
from latexspark.attributes.schema import Basis, CellStatus, RejectionReason
from latexspark.attributes.values import RankedCandidates
from latexspark.catalog.batch import ProductBatch, split_product_batches
from latexspark.report.context_descriptions import describe_context
from latexspark.report.examples import build_excerpt, format_value

_CONTEXT_LENGTH = 22
_SAME_VALUE = "says the same"
_REASON_DESCRIPTIONS: dict[str, str] = {
    RejectionReason.RANGE: "it is one end of a range",
    RejectionReason.ALTERNATIVES: "it is one of several on offer",
    RejectionReason.AMBIGUOUS_NUMBER: "its digits read two ways",
    RejectionReason.SHARED_BY_VARIANTS: "variants share this text, and may differ in the attribute",
    RejectionReason.OTHER_CATEGORY: "the attribute does not apply to this category",
    RejectionReason.UNSEEN_LANGUAGE: "the model was not trained on this language",
    RejectionReason.NOT_ALLOWED: "the config's `allowed` lacks it",
    RejectionReason.NOT_STATED: "the text only implies it, and the config has `infer: false`",
    RejectionReason.BELOW_MIN: "it is below the config's `min`",
    RejectionReason.ABOVE_MAX: "it is above the config's `max`",
    RejectionReason.MARKED_WRONG: "a correction marks it wrong",
    RejectionReason.UNVERIFIED: "there is too little evidence that this attribute's values are right",
    RejectionReason.OUT_OF_DISTRIBUTION: "the product, or the size of the value, is unlike those in the catalog",
    RejectionReason.CORRECTED: "a correction gives another value",
}
_STATUS_DESCRIPTIONS: dict[str, str] = {
    CellStatus.MISSING: "; the cell is empty",
    CellStatus.AGREES: "; the cell agrees",
    CellStatus.CONFLICTS: "; the cell has another value",
    CellStatus.UNREADABLE: "; the cell cannot be read",
}


class ExplanationRow(NamedTuple):
    attribute: str
    mention: str
    value: str
    verdict: str
    scorer_probability: float | None = None
    tagger_probability: float | None = None
    confidence: float | None = None  # only for the best candidate


def explain_product(extractor: BatchExtractor, product: pa.RecordBatch) -> list[ExplanationRow]:
    """Return the candidates of the one row of `product` by attribute, best first, and then the unused quantities.

    The model runs once, and `extractor` gives the verdicts, so they are those of the `extractions` table.
    """
    (batch,) = split_product_batches(product)
    candidates = extractor.model.rank_candidates(batch, np.ones(len(extractor.attributes), bool))
    candidates = candidates[
        np.lexsort((-candidates.scorer_probability, -np.nan_to_num(candidates.tagger_probability), ~candidates.is_best))
    ]
    extractions = extractor.build_rows(
        batch, candidates[candidates.is_best], extractor.compute_name_mask(extractor.cell_names)
    )
    extractions_by_name = defaultdict(list)
    for extraction in extractions.to_pylist():
        extractions_by_name[extraction["attribute"]].append(extraction)
    is_in_scope = extractor.model.scope.compute_mask(batch.category_hash)[0]
    rows: list[ExplanationRow] = []
    for index in np.flatnonzero(extractor.selected_mask):
        attribute = extractor.attributes[index]
        own_candidates = candidates[candidates.attribute_index == index]
        if extractions_by_name[attribute.name] or len(own_candidates):
            for rivals, extraction in _group_rivals(attribute, own_candidates, extractions_by_name[attribute.name]):
                if extraction and extraction["basis"] == Basis.CORRECTION:
                    rows += _explain_correction(extractor, batch, attribute, rivals, extraction)
                else:
                    rows += _explain_candidates(extractor, batch, attribute, rivals, extraction)
        elif is_in_scope[index]:
            rows.append(ExplanationRow(attribute.name, "", "", "nothing in the text could be its value"))
        else:
            rows.append(ExplanationRow(attribute.name, "", "", _REASON_DESCRIPTIONS[RejectionReason.OTHER_CATEGORY]))
    return [*rows, *_explain_unused_quantities(batch, candidates)]


def _group_rivals(
    attribute: Attribute, candidates: RankedCandidates, extractions: Sequence[Mapping[str, Any]]
) -> list[tuple[RankedCandidates, Mapping[str, Any] | None]]:
    """Return the candidates that compete for each row of `extractions`: all, or if `multiple` those of one value."""
    if not attribute.config.multiple:
        return [(candidates, next(iter(extractions), None))]
    extraction_by_value = {extraction["text_value"]: extraction for extraction in extractions}
    values = dict.fromkeys([*candidates.text, *extraction_by_value])
    return [(candidates[candidates.text == value], extraction_by_value.get(value)) for value in values]


def _explain_correction(
    extractor: BatchExtractor,
    batch: ProductBatch,
    attribute: Attribute,
    candidates: RankedCandidates,
    extraction: Mapping[str, Any],
) -> Iterator[ExplanationRow]:
    value = format_value(extraction["text_value"] or extraction["value"], attribute.config.unit)
    yield ExplanationRow(attribute.name, "(a correction)", value, _describe_extraction(extraction))
    for row in _explain_candidates(extractor, batch, attribute, candidates, None) if len(candidates) else ():
        yield row._replace(
            verdict=_SAME_VALUE if row.value == value else _describe_rejection(RejectionReason.CORRECTED)
        )


def _explain_candidates(
    extractor: BatchExtractor,
    batch: ProductBatch,
    attribute: Attribute,
    candidates: RankedCandidates,
    extraction: Mapping[str, Any] | None,
) -> Iterator[ExplanationRow]:
    """`candidates` are those of one cell, best first. `extraction` is the cell's row, if it has one."""
    contents = zip(candidates.text, candidates.number, strict=True)
    values = [format_value(text or number, attribute.config.unit) for text, number in contents]
    best_value = values[0] if candidates.is_best[0] else None
    for index, value in enumerate(values):
        if candidates.is_best[index]:
            verdict = _describe_best_candidate(extractor, batch, candidates[:1], extraction)
        elif value == best_value:
            verdict = _SAME_VALUE
        elif reason := candidates.rejection_reason[index]:
            verdict = _describe_rejection(reason)
        elif best_value is None or np.isnan(candidates.tagger_probability[index]):
            verdict = "left: the scorer rules it out"
        else:
            verdict = f"left: {best_value} is likelier"
        mention = _format_mention(batch, candidates.text_index[index], candidates.start[index], candidates.end[index])
        if words := candidates.evidence_words[index]:
            mention = f"(inferred from: {words})"
        scores = (candidates.scorer_probability, candidates.tagger_probability, candidates.confidence)
        probabilities = (None if np.isnan(column[index]) else float(column[index]) for column in scores)
        row = ExplanationRow(attribute.name, mention, value, verdict, *probabilities)
        # A correction that confirms the value raises its confidence.
        yield row._replace(confidence=extraction["confidence"]) if extraction and candidates.is_best[index] else row


def _describe_best_candidate(
    extractor: BatchExtractor, batch: ProductBatch, best: RankedCandidates, extraction: Mapping[str, Any] | None
) -> str:
    if extraction is None:
        return "left: the best there is, and most unlikely"
    verification = extractor.gate.verifications[extraction["attribute"]]
    threshold = verification.threshold
    if extraction["reason"] == RejectionReason.UNVERIFIED:
        return f"{_describe_extraction(extraction)}; {verification.advice}"
    if extraction["reason"] != RejectionReason.LOW_CONFIDENCE:
        return _describe_extraction(extraction)
    if evidence := describe_context(extractor.model, batch, best):
        return f"left: {evidence}"
    if (applicability := best.applicability_probability[0]) < best.mention_probability[0]:
        return f"left: below {threshold:g}, as products like this may lack the attribute (chance {applicability:.2f})"
    return f"left: below the threshold, {threshold:g}"


def _describe_extraction(extraction: Mapping[str, Any]) -> str:
    if extraction["accepted"]:
        return "TAKEN" + _STATUS_DESCRIPTIONS.get(extraction["status"], "")
    return _describe_rejection(extraction["reason"])


def _describe_rejection(reason: str) -> str:
    return f"left: {_REASON_DESCRIPTIONS.get(reason, reason)}"


def _explain_unused_quantities(batch: ProductBatch, candidates: RankedCandidates) -> Iterator[ExplanationRow]:
    mentions = batch.mentions[batch.mentions.has_unit]
    text_index = batch.tokens.find_text_indices(mentions.first_token)
    candidate_positions = pack_index_pairs(candidates.text_index, candidates.start)
    for index in np.flatnonzero(~np.isin(pack_index_pairs(text_index, mentions.start), candidate_positions)):
        mention = _format_mention(batch, text_index[index], mentions.start[index], mentions.end[index])
        yield ExplanationRow("-", mention, "", "left: it is no candidate for any attribute")


def _format_mention(batch: ProductBatch, text_index: int, start: int, end: int) -> str:
    if start < 0:
        return "(inferred)"
    raw_start, raw_end = batch.tokens.map_to_raw_spans(np.array([text_index]), np.array([start]), np.array([end]))
    return str(build_excerpt(batch.raw_texts[text_index], raw_start[0], raw_end[0], _CONTEXT_LENGTH))
