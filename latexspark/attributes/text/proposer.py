"""A linear model over all spans of a text. It proposes the few that may state a cell's value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.text import kernels
from latexspark.attributes.text.spans import TokenSpans
from latexspark.attributes.text.token_features import WORD_SLOT_COUNT, TokenFeatures
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import ProductBatch
from latexspark.text.phrase_matcher import MAX_PHRASE_TOKEN_COUNT


@dataclass(frozen=True)
class ProposerHyperparameters:
    epoch_count: int = 6
    shared_learning_rate: float = 0.03
    own_learning_rate: float = 0.05
    initial_gradient_square: float = 0.5
    word_dropout_percent: int = 20  # as the words of values that the catalog lacks will be unknown
    null_ratio: float = 1.5
    initial_length_weight: float = -3.0
    weight_rows_per_label: int = 50
    max_weight_bit_count: int = 20
    min_probability: float = 0.02
    min_best_probability: float = 0.12  # a cell with no span above this gets only known values
    max_span_count: int = 10
    max_multiple_span_count: int = 32


HYPERPARAMETERS = ProposerHyperparameters()


class ProposerExamples(NamedTuple):
    feature_hashes: IntArray
    is_barrier: BoolArray
    cell_ranges: IntArray  # as `list_cell_ranges` returns them
    span_counts: IntArray  # shape (cell_count,)
    spans: IntArray  # shape (span_count, 2), ordered by cell; the first token and the token count
    fold_index: IntArray  # shape (cell_count,)


@dataclass(frozen=True, kw_only=True)
class Proposer:
    weights: FloatArray  # shape (a power of two, 3); see `kernels`
    length_weights: FloatArray  # shape (attribute_count, MAX_PHRASE_TOKEN_COUNT)

    def propose_spans(
        self, batch: ProductBatch, features: TokenFeatures, cells: CellRows, multiple_mask: BoolArray
    ) -> tuple[TokenSpans, FloatArray]:
        """Return the probable spans of `cells`, and the logarithm of each cell's softmax denominator."""
        settings, ranges = HYPERPARAMETERS, list_cell_ranges(batch, cells)
        span_limits = np.where(multiple_mask, settings.max_multiple_span_count, settings.max_span_count)
        span_odds, partition = np.zeros((len(cells), span_limits.max())), np.empty(len(cells))
        spans, scratch_shape = np.empty((*span_odds.shape, 2), np.int64), (_count_max_tokens(ranges), 3)
        kernels.propose_spans(
            features.hashes,
            features.is_barrier,
            ranges,
            self.weights,
            np.exp(self.length_weights),
            span_limits,
            np.empty(scratch_shape, np.float32),
            np.empty(scratch_shape),
            spans,
            span_odds,
            partition,
        )
        # The values of a `multiple` cell do not compete with each other.
        denominator = np.where(multiple_mask[cells.attribute_index], 1, partition)
        probability = span_odds / denominator[:, None]
        is_promising = probability[:, :1] > settings.min_best_probability
        cell_index, rank = np.nonzero(is_promising & (probability > settings.min_probability))
        first_token, token_count = spans[cell_index, rank].T
        proposed = TokenSpans(**vars(cells[cell_index]), first_token=first_token, token_count=token_count)
        return proposed, np.log(partition)

    def score_spans(self, features: TokenFeatures, spans: TokenSpans) -> FloatArray:
        """Return the terms of each span's logit, with shape (span_count, 4): begin, inside, end and length."""
        scores, ranges = np.zeros((len(spans), 4)), np.column_stack([spans.first_token, spans.token_count])
        kernels.score_spans(features.hashes, ranges, spans.attribute_index, self.weights, scores)
        scores[:, -1] = self.length_weights[spans.attribute_index, spans.token_count - 1]
        return scores


def list_cell_ranges(batch: ProductBatch, cells: CellRows) -> IntArray:
    """Return, for each of `cells`, its product's first token and end token, and its attribute index."""
    token_start = np.append(batch.tokens.text_start, len(batch.tokens))
    first_text, end_text = (np.searchsorted(batch.text_product_index, cells.product_index + step) for step in (0, 1))
    return np.column_stack([token_start[first_text], token_start[end_text], cells.attribute_index])


def fit_proposer(examples: ProposerExamples, held_out_fold: int, multiple_mask: BoolArray, seed: int) -> Proposer:
    settings, random = HYPERPARAMETERS, np.random.default_rng([seed, held_out_fold])
    cell_index, attribute_count = np.flatnonzero(examples.fold_index != held_out_fold), len(multiple_mask)
    cell_order = np.concatenate([random.permutation(cell_index) for _ in range(settings.epoch_count)])
    bit_count = (len(examples.spans) * settings.weight_rows_per_label + attribute_count).bit_length()
    weights = np.zeros((1 << min(bit_count, settings.max_weight_bit_count), 3), np.float32)
    length_weights = np.full((attribute_count, MAX_PHRASE_TOKEN_COUNT), settings.initial_length_weight, np.float32)
    max_token_count = _count_max_tokens(examples.cell_ranges)
    kernels.run_training_steps(
        examples.feature_hashes,
        examples.is_barrier,
        examples.cell_ranges,
        cell_order,
        np.concatenate([[0], np.cumsum(examples.span_counts)]),
        examples.spans,
        multiple_mask,
        settings.null_ratio,
        weights,
        np.full_like(weights, settings.initial_gradient_square),
        length_weights,
        np.full_like(length_weights, settings.initial_gradient_square),
        settings.shared_learning_rate,
        settings.own_learning_rate,
        WORD_SLOT_COUNT,
        settings.word_dropout_percent,
        np.empty((max_token_count, 3)),
        np.empty((max_token_count, 3)),
        np.empty(max_token_count, np.int64),
        np.empty(MAX_PHRASE_TOKEN_COUNT),
        np.empty(MAX_PHRASE_TOKEN_COUNT),
    )
    return Proposer(weights=weights, length_weights=length_weights)


def average_proposers(proposers: Sequence[Proposer]) -> Proposer:
    return Proposer(
        weights=np.mean([proposer.weights for proposer in proposers], axis=0),
        length_weights=np.mean([proposer.length_weights for proposer in proposers], axis=0),
    )


def _count_max_tokens(cell_ranges: IntArray) -> int:
    return int((cell_ranges[:, 1] - cell_ranges[:, 0]).max(initial=0))
