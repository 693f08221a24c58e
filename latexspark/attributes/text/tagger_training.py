"""Fits the tagger of text attributes to annotations."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.calibration import fit_calibration
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels, SpanLabels, read_span_labels
from latexspark.attributes.losses import PRIOR_NOISE_RATE
from latexspark.attributes.selection import compute_logits
from latexspark.attributes.text.cells import AllowedValues
from latexspark.attributes.text.selection import ScoredSpans
from latexspark.attributes.text.tagger_inputs import Lexicon, TextInputs, build_text_inputs, create_text_architecture
from latexspark.attributes.text.tagger_model import TaggerModel, calibrate_spans, select_best_spans
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import ProductBatch
from latexspark.tagger.decoding import Spans
from latexspark.tagger.inputs import Targets, concatenate_segments
from latexspark.tagger.tags import BEGIN, INSIDE, OUTSIDE, UNKNOWN_TAG
from latexspark.text.tokens import hash_phrases


@dataclass(frozen=True)
class TaggerHyperparameters:
    stated_confidence: float = 0.999
    unstated_confidence: float = 0.5  # the text may state the cell's value in other words
    empty_cell_confidence: float = 0.95  # that an empty cell's value is not the words of another cell
    max_shared_value_fraction: float = 0.5
    match_likelihood_ratio: float = 20.0
    lexicon_dropout_period: int = 4  # one value in this many is hidden from the lexicon
    batch_size: int = 16


HYPERPARAMETERS = TaggerHyperparameters()
HELD_OUT_SPLIT = 0


class _KnownValues(NamedTuple):
    labels: Labels
    phrase_hash: HashArray  # of each label
    lexicon: Lexicon
    is_distinctive: BoolArray  # shape (attribute_count,); False if its values are often another attribute's too


class _TaggedInputs(NamedTuple):
    inputs: TextInputs  # `product_index` is a row of the annotations
    tags: IntArray  # shape (position_count,)
    token_hash: HashArray  # shape (position_count,)


def fit_tagger_model(
    dataset: TrainingDataset, allowed_values: AllowedValues, own_mask: BoolArray
) -> tuple[TaggerModel, ScoredSpans, IntArray]:
    """Return the model, its spans for the labels of `HELD_OUT_SPLIT`, and the label that each span states, or -1."""
    from latexspark.tagger.training import train_tagger  # imports torch

    labels, known_values = dataset.labels, _collect_known_values(dataset, allowed_values, own_mask)
    inputs, tags, token_hash = _concatenate_inputs(
        [_build_tagged_inputs(batch, dataset, known_values, own_mask) for batch in dataset.iterate_batches()]
    )
    queries = CellRows(product_index=inputs.product_index, attribute_index=inputs.segments.queries.head_index)
    label_index = labels.find_rows(queries.cell_key)
    has_label = (label_index >= 0) & labels.is_trainable[label_index]
    is_held_out = dataset.split_index[queries.product_index] == HELD_OUT_SPLIT
    label_confidence = np.select(
        [~has_label, labels.span_count[label_index] > 0],
        [HYPERPARAMETERS.empty_cell_confidence * ~is_held_out, HYPERPARAMETERS.stated_confidence],
        HYPERPARAMETERS.unstated_confidence,
    )
    targets = Targets(tags=tags, label_confidence=label_confidence, is_held_out=is_held_out & has_label)
    architecture = create_text_architecture(len(own_mask))
    tagger = train_tagger(architecture, inputs.segments, targets, dataset.config, HYPERPARAMETERS.batch_size)

    posteriors = tagger.compute_posteriors(inputs.segments, targets.is_held_out)
    decoded, spans = select_best_spans(inputs, posteriors, token_hash)
    is_match = _match_tags(decoded, tags)
    mismatch_ratio = np.maximum(1 - label_confidence[decoded.query_index], PRIOR_NOISE_RATE)
    likelihood_ratio = np.where(is_match, HYPERPARAMETERS.match_likelihood_ratio, mismatch_ratio)
    logits = compute_logits(spans.probability)
    calibration = fit_calibration(spans, logits, np.zeros(len(spans)), likelihood_ratio, len(own_mask))
    model = TaggerModel(lexicon=known_values.lexicon, taggers=[tagger], calibration=calibration)
    return model, calibrate_spans(spans, calibration), np.where(is_match, label_index[decoded.query_index], -1)


def _collect_known_values(dataset: TrainingDataset, allowed_values: AllowedValues, own_mask: BoolArray) -> _KnownValues:
    labels = dataset.labels[dataset.labels.is_trainable & own_mask[dataset.labels.attribute_index]]
    phrase_hash = hash_phrases(labels.text.tolist())
    listed = [
        (index, spelling) for index, spellings in allowed_values.canonical_values.items() for spelling in spellings
    ]
    all_phrases = np.concatenate([phrase_hash, hash_phrases([spelling for _, spelling in listed])])
    all_attributes = np.concatenate([labels.attribute_index, np.array([index for index, _ in listed], np.int64)])
    pair_hashes, counts = np.unique(combine_hashes(all_phrases, all_attributes), return_counts=True)
    lexicon = Lexicon(phrase_hashes=np.unique(all_phrases), pair_hashes=pair_hashes, counts=np.pad(counts, (0, 1)))

    # A brand is often the manufacturer too.
    is_shared = pd.Series(labels.attribute_index).groupby(phrase_hash).transform("nunique") > 1
    shared_counts, total_counts = (
        np.bincount(labels.attribute_index, mask, len(own_mask)) for mask in (is_shared, None)
    )
    is_distinctive = shared_counts < HYPERPARAMETERS.max_shared_value_fraction * total_counts
    return _KnownValues(labels, phrase_hash, lexicon, is_distinctive)


def _build_tagged_inputs(
    batch: ProductBatch, dataset: TrainingDataset, known_values: _KnownValues, own_mask: BoolArray
) -> _TaggedInputs:
    span_labels = read_span_labels(batch, dataset.attributes)
    labels = span_labels.labels
    attribute_mask = dataset.scope.compute_mask(batch.category_hash) & own_mask & dataset.sample_mask[batch.row_index]
    label_mask = np.zeros_like(attribute_mask)
    label_mask[labels.product_index, labels.attribute_index] = labels.is_trainable
    attribute_mask &= label_mask | (attribute_mask & label_mask & known_values.is_distinctive).any(1, keepdims=True)
    inputs = build_text_inputs(
        batch,
        attribute_mask,
        known_values.lexicon,
        include_surface_forms=True,
        own_values=_build_own_values(batch, dataset, known_values),
    )

    segments = inputs.segments
    product_index = np.repeat(inputs.product_index, segments.query_length)
    head_index = np.repeat(segments.queries.head_index, segments.query_length)
    tags = _convert_spans_to_tags(batch, inputs, head_index, span_labels)
    # All that is known about an empty cell is that its value is not, say, the brand of the same product.
    has_label = label_mask[product_index, head_index]
    is_value_token = has_label & (tags > OUTSIDE) & known_values.is_distinctive[head_index]
    is_claimed = np.isin(inputs.token_index, inputs.token_index[is_value_token])
    tags[~has_label] = np.where(is_claimed, OUTSIDE, UNKNOWN_TAG)[~has_label]
    inputs = replace(inputs, product_index=batch.row_index[inputs.product_index])
    return _TaggedInputs(inputs, tags, batch.tokens.token_hash[inputs.token_index])


def _build_own_values(batch: ProductBatch, dataset: TrainingDataset, known_values: _KnownValues) -> Lexicon:
    """Return the counts to subtract from the lexicon, since a product's own cell must not be its feature."""
    labels = known_values.labels
    product_index = HashIndex(batch.row_index.astype(np.uint64)).find_indices(labels.product_index.astype(np.uint64))
    is_in_batch = product_index >= 0
    pair_hashes = combine_hashes(combine_hashes(known_values.phrase_hash, product_index), labels.attribute_index)[
        is_in_batch
    ]
    # Some values are hidden entirely, as those that the catalog lacks will be at inference.
    is_hidden = pair_hashes % np.uint64(HYPERPARAMETERS.lexicon_dropout_period) == 0
    is_hidden &= dataset.split_index[labels.product_index[is_in_batch]] != HELD_OUT_SPLIT
    counts = np.pad(np.where(is_hidden, np.inf, 1), (0, 1))
    return Lexicon(phrase_hashes=known_values.phrase_hash, pair_hashes=pair_hashes, counts=counts)


def _convert_spans_to_tags(
    batch: ProductBatch, inputs: TextInputs, head_index: IntArray, span_labels: SpanLabels
) -> IntArray:
    """Return a BIO tag for each position. A span that crosses a segment boundary is left out."""
    tokens, token_index, (labels, spans) = batch.tokens, inputs.token_index, span_labels
    text_index = tokens.find_text_indices(token_index)
    position_edges = tokens.map_to_raw_spans(text_index, tokens.start[token_index], tokens.end[token_index])
    position_key = combine_hashes(text_index, head_index)
    span_key = combine_hashes(spans.text_index, labels.attribute_index[spans.label_index])
    first, last = (
        HashIndex(combine_hashes(position_key, position_edge)).find_indices(combine_hashes(span_key, span_edge))
        for position_edge, span_edge in zip(position_edges, (spans.start, spans.end), strict=True)
    )
    is_whole = (first >= 0) & (last >= first)
    is_whole &= inputs.segments.find_query_indices(first) == inputs.segments.find_query_indices(last)
    tags = np.zeros(len(token_index), np.int8)
    tags[first[is_whole]] = BEGIN
    tags[concatenate_ranges(first[is_whole] + 1, (last - first)[is_whole])] = INSIDE
    return tags


def _concatenate_inputs(parts: list[_TaggedInputs]) -> _TaggedInputs:
    inputs = TextInputs(
        segments=concatenate_segments([part.inputs.segments for part in parts]),
        product_index=np.concatenate([part.inputs.product_index for part in parts]),
        token_index=np.concatenate([part.inputs.token_index for part in parts]),
    )
    tags, token_hash = (
        np.concatenate([part.tags for part in parts]),
        np.concatenate([part.token_hash for part in parts]),
    )
    return _TaggedInputs(inputs, tags, token_hash)


def _match_tags(spans: Spans, tags: IntArray) -> BoolArray:
    """Return whether each of `spans` is exactly a span of `tags`."""
    padded, start, end = np.pad(tags, (0, 1)), spans.position_index, spans.position_index + spans.length
    inside_counts = np.concatenate([[0], np.cumsum(padded == INSIDE)])
    return (
        (padded[start] == BEGIN)
        & (inside_counts[end] - inside_counts[start] == spans.length - 1)
        & (padded[end] != INSIDE)
    )
