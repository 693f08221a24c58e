"""Selects the values of each cell from its scored spans."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import RowGroups, detect_changes, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.selection import compute_cell_softmax
from latexspark.attributes.text.known_values import KnownValues
from latexspark.attributes.text.spans import TokenSpans
from latexspark.attributes.values import get_columns

_TAGGER_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class ScoredSpans(TokenSpans):
    value_hash: HashArray
    probability: FloatArray  # that this span is the mention of a value of its cell


class RankedValues(NamedTuple):
    """One entry for each distinct value of each cell, ordered by cell."""

    span_index: IntArray  # the value's most probable mention
    probability: FloatArray  # that the text states the value, in any mention
    is_selected: BoolArray


def group_rival_spans(spans: TokenSpans, value_hash: HashArray, multiple_mask: BoolArray) -> RowGroups:
    """Return the spans that compete in one softmax: those of a cell, or if it is `multiple` those of a value."""
    return group_rows(spans.cell_key, np.where(multiple_mask[spans.attribute_index], value_hash, np.uint64(0)))


def compute_span_probabilities(
    spans: TokenSpans, value_hash: HashArray, logits: FloatArray, multiple_mask: BoolArray
) -> ScoredSpans:
    """`spans` are ordered by cell and value."""
    softmax = compute_cell_softmax(logits, group_rival_spans(spans, value_hash, multiple_mask))
    return ScoredSpans(
        **get_columns(spans, TokenSpans), value_hash=value_hash, probability=softmax.candidate_probability
    )


def mix_spans(
    spans: ScoredSpans, is_tagged: BoolArray, tagged: ScoredSpans, allowed_phrases: KnownValues
) -> ScoredSpans:
    """Return `spans` and then the tagger's, weighted as one mixture in the cells of the rows in `is_tagged`."""
    value_hash = allowed_phrases.resolve_hashes(tagged.value_hash, tagged.attribute_index)
    return ScoredSpans.concatenate_tables(
        [
            replace(spans, probability=spans.probability * (1 - _TAGGER_WEIGHT * is_tagged)),
            replace(tagged, probability=tagged.probability * _TAGGER_WEIGHT, value_hash=value_hash),
        ]
    )


def rank_values(spans: ScoredSpans, multiple_mask: BoolArray) -> RankedValues:
    """Select the most probable value of each cell; in a `multiple` cell, each that overlaps no more probable one."""
    order = np.lexsort((spans.first_token, -spans.probability, spans.value_hash, spans.cell_key))
    values = group_rows(spans.cell_key[order], spans.value_hash[order])
    span_index, probability = order[values.start_index], values.sum_values(spans.probability[order]).clip(max=1)
    order = np.lexsort((-probability, spans.cell_key[span_index]))
    span_index, probability = span_index[order], probability[order]

    best_spans = spans[span_index]
    is_selected = detect_changes(best_spans.cell_key)
    rows = np.flatnonzero(multiple_mask[best_spans.attribute_index])
    row, token = best_spans[rows].list_tokens()
    position = combine_hashes(token, best_spans.attribute_index[rows[row]])
    is_taken = HashIndex(position).find_indices(position) != np.arange(len(position))
    is_selected[rows] = np.bincount(row, is_taken, len(rows)) == 0
    return RankedValues(span_index, probability, is_selected)
