"""The candidate spans of each cell: those that the proposer finds, and the known values."""

from dataclasses import dataclass, replace

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.text.known_values import KnownValues
from latexspark.attributes.text.proposer import Proposer
from latexspark.attributes.text.spans import TokenSpans, list_cells
from latexspark.attributes.text.token_features import TokenFeatures
from latexspark.catalog.batch import ProductBatch

_MIN_KNOWN_VALUE_PROBABILITY = 2e-4


@dataclass(frozen=True, kw_only=True)
class Candidates(TokenSpans):
    """Ordered by cell and value."""

    value_hash: HashArray  # the phrase hash, or for an allowed synonym that of its value
    proposal_scores: FloatArray  # as `Proposer.score_spans` returns them
    proposal_probability: FloatArray
    own_cell_count: IntArray  # cells of the attribute that the phrase is known to state
    rival_cell_count: IntArray  # likewise of other attributes


@dataclass(frozen=True, kw_only=True)
class CandidateFinder:
    proposer: Proposer
    known_values: KnownValues
    multiple_mask: BoolArray  # shape (attribute_count,)

    def find_candidates(
        self, batch: ProductBatch, features: TokenFeatures, attribute_mask: BoolArray, allowed_phrases: KnownValues
    ) -> Candidates:
        """Return the candidates of the cells in `attribute_mask`, of shape (product_count, attribute_count)."""
        cells = list_cells(attribute_mask)
        proposed, log_partition = self.proposer.propose_spans(batch, features, cells, self.multiple_mask)
        allowed = allowed_phrases.find_spans(batch, attribute_mask)
        spans = TokenSpans.concatenate_tables([proposed, self.known_values.find_spans(batch, attribute_mask), allowed])
        scores = self.proposer.score_spans(features, spans)

        # The values of a `multiple` cell do not compete with each other.
        logits, log_partition = scores.sum(1), log_partition[np.searchsorted(cells.cell_key, spans.cell_key)]
        log_partition = np.where(self.multiple_mask[spans.attribute_index], np.logaddexp(0, logits), log_partition)
        probability = np.exp((logits - log_partition).clip(max=0))
        rows = np.flatnonzero(probability > _MIN_KNOWN_VALUE_PROBABILITY)
        rows = rows[np.argsort(-probability[rows], kind="stable")]

        spans = _widen_spans(spans[rows], allowed)
        phrase_hash = spans.hash_sequences(batch.tokens.token_hash)
        value_hash = allowed_phrases.resolve_hashes(phrase_hash, spans.attribute_index)
        _, order = np.unique(spans.span_key, return_index=True)
        order = order[np.lexsort((spans.first_token[order], value_hash[order], spans.cell_key[order]))]
        spans, phrase_hash, rows = spans[order], phrase_hash[order], rows[order]
        own_count, rival_count = self.known_values.count_cells(phrase_hash, spans.attribute_index)
        return Candidates(
            **vars(spans),
            value_hash=value_hash[order],
            proposal_scores=scores[rows],
            proposal_probability=probability[rows],
            own_cell_count=own_count + (allowed_phrases.find_rows(phrase_hash, spans.attribute_index) >= 0),
            rival_cell_count=rival_count,
        )


def _widen_spans(spans: TokenSpans, allowed: TokenSpans) -> TokenSpans:
    """Replace each of `spans` that lies in an `allowed` span by the longest of those: "blue" by "navy blue"."""
    if not len(allowed):
        return spans
    allowed = allowed[np.argsort(-allowed.token_count, kind="stable")]
    row, token = allowed.list_tokens()
    positions = HashIndex(combine_hashes(token, allowed.attribute_index[row]))
    position_index = positions.find_indices(combine_hashes(spans.first_token, spans.attribute_index))
    enclosing = allowed[row[position_index]]
    is_inside = (position_index >= 0) & (spans.last_token <= enclosing.last_token)
    return replace(
        spans,
        first_token=np.where(is_inside, enclosing.first_token, spans.first_token),
        token_count=np.where(is_inside, enclosing.token_count, spans.token_count),
    )
