"""The tagger of text attributes, which a model has with a pretrained encoder, or in format 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray
from latexspark.attributes.calibration import Calibration
from latexspark.attributes.selection import compute_logits
from latexspark.attributes.text.selection import ScoredSpans
from latexspark.attributes.text.spans import TokenSpans
from latexspark.attributes.text.tagger_inputs import Lexicon, TextInputs, build_text_inputs
from latexspark.catalog.batch import ProductBatch
from latexspark.tagger.decoding import Spans, decode_spans
from latexspark.tagger.model import Tagger
from latexspark.text.phrase_matcher import MAX_PHRASE_TOKEN_COUNT
from latexspark.text.tokens import TokenKind


@dataclass(frozen=True, kw_only=True)
class TaggerModel:
    lexicon: Lexicon
    taggers: Sequence[Tagger]  # that of the configured encoder first; their posteriors are averaged
    calibration: Calibration

    def score_spans(self, batch: ProductBatch, attribute_mask: BoolArray) -> ScoredSpans:
        """Return at most one span for each cell in `attribute_mask`."""
        tokens, include_surface_forms = batch.tokens, self.taggers[0].needs_surface_forms
        inputs = build_text_inputs(batch, attribute_mask, self.lexicon, include_surface_forms=include_surface_forms)
        posteriors = np.mean([tagger.compute_posteriors(inputs.segments) for tagger in self.taggers], axis=0)
        _, spans = select_best_spans(inputs, posteriors, tokens.token_hash[inputs.token_index])
        return calibrate_spans(spans[tokens.kind[spans.first_token] != TokenKind.LINE_BREAK], self.calibration)


def select_best_spans(inputs: TextInputs, posteriors: FloatArray, token_hash: HashArray) -> tuple[Spans, ScoredSpans]:
    """Return the most probable span of each cell that has one, in positions and in tokens.

    `token_hash` has an entry for each position.
    """
    decoded = decode_spans(inputs.segments, posteriors, MAX_PHRASE_TOKEN_COUNT)
    positions = TokenSpans(
        product_index=inputs.product_index[decoded.query_index],
        attribute_index=inputs.segments.queries.head_index[decoded.query_index],
        first_token=decoded.position_index,
        token_count=decoded.length,
    )
    spans = ScoredSpans(
        **vars(replace(positions, first_token=inputs.token_index[decoded.position_index])),
        value_hash=positions.hash_sequences(token_hash),
        probability=decoded.probability,
    )
    # A repeated value counts once, and the probabilities of a cell's distinct values sum to at most 1.
    order = np.lexsort((-spans.probability, spans.value_hash, spans.cell_key))
    order = order[group_rows(spans.cell_key[order], spans.value_hash[order]).start_index]
    cells, probability = group_rows(spans.cell_key[order]), spans.probability[order]
    best = order[cells.find_argmax(probability)]
    probability = spans.probability[best] / np.maximum(cells.sum_values(probability), 1)
    return decoded[best], replace(spans[best], probability=probability)


def calibrate_spans(spans: ScoredSpans, calibration: Calibration) -> ScoredSpans:
    logits = calibration.calibrate_logits(
        compute_logits(spans.probability), np.zeros(len(spans)), spans.attribute_index
    )
    return replace(spans, probability=expit(logits))
