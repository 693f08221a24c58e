"""Cross-validates the proposer, to give the scorer candidates like those that it will meet in new products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges, group_rows
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.dataset import FOLD_COUNT, TrainingDataset
from latexspark.attributes.labels import Labels, read_span_labels
from latexspark.attributes.text.candidates import CandidateFinder, Candidates
from latexspark.attributes.text.known_values import KnownValues, Phrases
from latexspark.attributes.text.labelling import convert_to_token_spans
from latexspark.attributes.text.proposer import ProposerExamples, fit_proposer, list_cell_ranges
from latexspark.attributes.text.span_features import SpanFeatures, compute_span_features
from latexspark.attributes.text.spans import TokenSpans, list_cells
from latexspark.attributes.text.token_features import TokenFeatures, compute_token_features
from latexspark.attributes.text.vocabulary import build_vocabulary
from latexspark.attributes.values import CellRows, get_columns
from latexspark.catalog.batch import ProductBatch, hash_strings

_MAX_EMPTY_CELLS_PER_LABEL = 3  # for the proposer, whose cost grows with the length of each cell's text
_MAX_EMPTY_CELL_COUNT = 100_000  # bounds the scorer's memory


@dataclass(frozen=True, kw_only=True)
class LabelledSpans(TokenSpans):
    """Spans that state the value of a label, ordered by cell."""

    label_index: IntArray  # in the dataset's labels
    phrase_hash: HashArray
    first_token_hash: HashArray


@dataclass(frozen=True, kw_only=True)
class Examples(TokenSpans, SpanFeatures):
    """Candidates, ordered by cell and value. `product_index` is a row of the annotations."""

    value_hash: HashArray
    proposal_probability: FloatArray
    label_index: IntArray  # the label whose value the span states, or -1
    overlaps_value: BoolArray  # it shares a token with a mention of its cell's value


class CellMasks(NamedTuple):
    """Each has the shape (product_count, attribute_count)."""

    is_in_scope: BoolArray
    is_filled: BoolArray  # has a trainable label
    is_stated: BoolArray  # and the text states it
    is_empty: BoolArray  # though another cell of the product is filled

    @property
    def is_used(self) -> BoolArray:
        return self.is_filled | self.is_empty


class ExampleBuilder:
    def __init__(self, dataset: TrainingDataset, own_mask: BoolArray, allowed_phrases: KnownValues) -> None:
        self._dataset, self._own_mask, self._allowed_phrases = dataset, own_mask, allowed_phrases
        self.vocabulary = build_vocabulary(dataset.iterate_batches())
        self.masks = _compute_cell_masks(dataset, own_mask)

    def fit_finders(self, multiple_mask: BoolArray) -> tuple[list[CandidateFinder], LabelledSpans]:
        """Return a finder that was fitted without each fold, and one span for each phrase of each label."""
        dataset, masks, seed = self._dataset, self.masks, self._dataset.config.seed
        sampling_rate = _MAX_EMPTY_CELLS_PER_LABEL * masks.is_stated.sum(0) / masks.is_empty.sum(0).clip(1)
        empty_mask = masks.is_empty & (np.random.default_rng(seed).random(masks.is_empty.shape) < sampling_rate)
        parts, span_parts, token_offset = [], [], 0
        for batch, features, spans in self._iterate_batches():
            span_parts.append(
                spans[np.unique(combine_hashes(spans.phrase_hash, spans.label_index), return_index=True)[1]]
            )
            spans = spans[masks.is_stated[batch.row_index[spans.product_index], spans.attribute_index]]
            mask = empty_mask[batch.row_index]
            mask[spans.product_index, spans.attribute_index] = True
            parts.append(
                _build_proposer_examples(batch, features, list_cells(mask), spans, dataset.fold_index, token_offset)
            )
            token_offset += len(parts[-1].is_barrier)

        examples = ProposerExamples(*map(np.concatenate, zip(*parts, strict=True)))
        spans = LabelledSpans.concatenate_tables(span_parts)
        span_fold = dataset.fold_index[dataset.labels.product_index[spans.label_index]]
        finders = [
            CandidateFinder(
                proposer=fit_proposer(examples, fold, multiple_mask, seed),
                known_values=collect_known_values(spans[span_fold != fold]),
                multiple_mask=multiple_mask,
            )
            for fold in range(FOLD_COUNT)
        ]
        return finders, spans

    def build_examples(self, finders: Sequence[CandidateFinder]) -> Examples:
        """Return the candidates of the filled and the empty cells, each from the finder of its product's fold."""
        parts, is_used = [], self.masks.is_used
        for batch, features, spans in self._iterate_batches():
            # Other attributes' candidates are features, so each product has all those of its category.
            mask = self.masks.is_in_scope[batch.row_index] & is_used[batch.row_index].any(1, keepdims=True)
            fold_index = self._dataset.fold_index[batch.row_index, None]
            candidates = Candidates.concatenate_tables(
                [
                    finder.find_candidates(batch, features, mask & (fold_index == fold), self._allowed_phrases)
                    for fold, finder in enumerate(finders)
                ]
            )
            examples = _label_candidates(candidates, compute_span_features(batch, features, candidates), spans)
            examples = replace(examples, product_index=batch.row_index[examples.product_index])
            parts.append(examples[is_used[examples.product_index, examples.attribute_index]])
        return Examples.concatenate_tables(parts).sort_by_cell()

    def _iterate_batches(self) -> Iterator[tuple[ProductBatch, TokenFeatures, LabelledSpans]]:
        dataset = self._dataset
        for batch in dataset.iterate_batches():
            spans, label_index = convert_to_token_spans(batch, read_span_labels(batch, dataset.attributes))
            # A batch has its products, and so its labels, in the order of the dataset.
            batch_labels = np.flatnonzero(np.isin(dataset.labels.product_index, batch.row_index))
            labelled = LabelledSpans(
                **vars(spans),
                label_index=batch_labels[label_index],
                phrase_hash=spans.hash_sequences(batch.tokens.token_hash),
                first_token_hash=batch.tokens.token_hash[spans.first_token],
            )
            own_spans = labelled[self._own_mask[spans.attribute_index]].sort_by_cell()
            yield batch, compute_token_features(batch, self.vocabulary), own_spans


def collect_known_values(spans: LabelledSpans) -> KnownValues:
    phrases = Phrases(
        phrase_hash=spans.phrase_hash,
        first_token_hash=spans.first_token_hash,
        value_hash=spans.phrase_hash,
        attribute_index=spans.attribute_index,
        cell_count=np.ones(len(spans), np.int64),
    )
    return KnownValues(phrases)


def _build_proposer_examples(
    batch: ProductBatch,
    features: TokenFeatures,
    cells: CellRows,
    spans: TokenSpans,
    fold_index: IntArray,
    token_offset: int,
) -> ProposerExamples:
    """Keep only the tokens of the products in `cells`, and number them from `token_offset`."""
    ranges = list_cell_ranges(batch, cells)
    start, end, _ = ranges[group_rows(cells.product_index).start_index].T
    token_index = concatenate_ranges(start, end - start)
    ranges[:, :2] = np.searchsorted(token_index, ranges[:, :2]) + token_offset
    return ProposerExamples(
        feature_hashes=features.hashes[token_index],
        is_barrier=features.is_barrier[token_index],
        cell_ranges=ranges,
        span_counts=np.bincount(cells.find_rows(spans.cell_key), minlength=len(cells)),
        spans=np.column_stack([np.searchsorted(token_index, spans.first_token) + token_offset, spans.token_count]),
        fold_index=fold_index[batch.row_index[cells.product_index]],
    )


def _compute_cell_masks(dataset: TrainingDataset, own_mask: BoolArray) -> CellMasks:
    def mark_cells(labels: Labels) -> BoolArray:
        mask = np.zeros_like(dataset.sample_mask)
        mask[labels.product_index, labels.attribute_index] = True
        return mask

    labels = dataset.labels
    is_in_scope = dataset.scope.compute_mask(hash_strings(dataset.annotations["category"])) & own_mask
    is_sampled, is_filled = is_in_scope & dataset.sample_mask, mark_cells(labels[labels.is_trainable])
    # A product without any filled cell, as from a supplier who fills none, shows nothing.
    is_empty = is_sampled & ~mark_cells(labels) & is_filled.any(1, keepdims=True)
    sampling_rate = _MAX_EMPTY_CELL_COUNT / max(is_empty.sum(), 1)
    is_empty &= np.random.default_rng([dataset.config.seed, 1]).random((len(is_empty), 1)) < sampling_rate
    return CellMasks(
        is_in_scope=is_in_scope,
        is_filled=is_sampled & is_filled,
        is_stated=is_sampled & mark_cells(labels[labels.span_count > 0]),
        is_empty=is_empty,
    )


def _label_candidates(candidates: Candidates, features: SpanFeatures, spans: LabelledSpans) -> Examples:
    span_index = HashIndex(spans.span_key).find_indices(candidates.span_key)
    (value_row, value_token), (row, token) = spans.list_tokens(), candidates.list_tokens()
    is_own = np.isin(
        combine_hashes(token, candidates.attribute_index[row]),
        combine_hashes(value_token, spans.attribute_index[value_row]),
    )
    return Examples(
        **get_columns(candidates, TokenSpans),
        **vars(features),
        value_hash=candidates.value_hash,
        proposal_probability=candidates.proposal_probability,
        label_index=np.append(spans.label_index, -1)[span_index],
        overlaps_value=np.bincount(row, is_own, len(candidates)) > 0,
    )
