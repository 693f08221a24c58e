"""The tagger's input for text attributes: whole fields, with the catalog's known values marked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.catalog.batch import ProductBatch
from latexspark.tagger.architecture import Architecture
from latexspark.tagger.inputs import HeadQueries, Segments, TokenInputs, build_token_inputs, compute_feature_ids
from latexspark.text.phrase_matcher import find_phrases

_MAX_SEGMENT_LENGTH = 96  # tokens
_SUFFIX_LENGTH = 3  # characters
_HIDDEN_SIZE = 96
_SPARSE_BUCKET_COUNT = 1 << 17
# The emission features, and what each initially adds to the tags O, B and I.
_BIAS, _BEGINS_KNOWN_VALUE, _INSIDE_KNOWN_VALUE, _BEGIN_LOG_COUNT, _INSIDE_LOG_COUNT = range(5)
_EMISSION_FEATURE_PRIORS = [(3.0, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 0), (0, 0, 1)]


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    """The catalog's values. They are only a feature: the tagger also finds values that are not among them."""

    phrase_hashes: HashArray
    pair_hashes: HashArray  # of a phrase and an attribute index
    counts: FloatArray  # shape (len(pair_hashes) + 1,); the last entry is 0, for unknown pairs

    @cached_property
    def _pairs(self) -> HashIndex:
        return HashIndex(self.pair_hashes)

    def get_counts(self, phrase_hash: HashArray, attribute_index: IntArray) -> FloatArray:
        return self.counts[self._pairs.find_indices(combine_hashes(phrase_hash, attribute_index))]


@dataclass(frozen=True, kw_only=True)
class TextInputs:
    segments: Segments
    product_index: IntArray  # shape (query_count,)
    token_index: IntArray  # shape (position_count,)


def create_text_architecture(head_count: int) -> Architecture:
    return Architecture(
        head_count=head_count,
        emission_feature_priors=_EMISSION_FEATURE_PRIORS,
        hidden_size=_HIDDEN_SIZE,
        sparse_bucket_count=_SPARSE_BUCKET_COUNT,
    )


def build_text_inputs(
    batch: ProductBatch,
    attribute_mask: BoolArray,
    lexicon: Lexicon,
    *,
    include_surface_forms: bool,
    own_values: Lexicon | None = None,
) -> TextInputs:
    """In training, the counts of `own_values`, whose phrases are combined with a product index, are subtracted."""
    tokens = batch.tokens
    texts = np.flatnonzero(attribute_mask[batch.text_product_index].any(1))
    segment_counts = -(-(tokens.text_end - tokens.text_start)[texts] // _MAX_SEGMENT_LENGTH)
    text_index = np.repeat(texts, segment_counts)
    segment_rank = concatenate_ranges(np.zeros_like(segment_counts), segment_counts)
    start = tokens.text_start[text_index] + _MAX_SEGMENT_LENGTH * segment_rank
    length = np.minimum(tokens.text_end[text_index] - start, _MAX_SEGMENT_LENGTH)
    product_index, token_index = batch.text_product_index[text_index], concatenate_ranges(start, length)

    segment_index, head_index = np.nonzero(attribute_mask[product_index])
    emission_features = np.zeros((length[segment_index].sum(), len(_EMISSION_FEATURE_PRIORS)), np.float32)
    emission_features[:, _BIAS] = 1
    segments = Segments(
        length=length,
        segment_feature_ids=compute_feature_ids(batch.category_hash[product_index, None]),
        tokens=_build_token_features(batch, token_index, np.repeat(text_index, length), include_surface_forms),
        queries=HeadQueries(segment_index=segment_index, head_index=head_index),
        emission_features=emission_features,
    )
    inputs = TextInputs(
        segments=segments,
        product_index=product_index[segment_index],
        token_index=concatenate_ranges(start[segment_index], length[segment_index]),
    )
    _mark_known_values(inputs, batch, token_index, lexicon, own_values)
    return inputs


def _build_token_features(
    batch: ProductBatch, token_index: IntArray, text_index: IntArray, include_surface_forms: bool
) -> TokenInputs:
    """The order of the features is part of the stored hashes."""
    tokens = batch.tokens
    category = batch.category_hash[batch.text_product_index[text_index]]
    log_offset = np.log2(1 + token_index - tokens.text_start[text_index])
    position = combine_hashes(batch.field_hash[text_index], log_offset * 2)
    word, previous, following = (tokens.token_hash[token_index + offset] for offset in (0, -1, 1))
    shape, end = tokens.compute_shapes(token_index), tokens.end[token_index]
    sparse_features = [
        word,
        previous,
        following,
        tokens.token_hash[token_index - 2],
        tokens.token_hash[token_index + 2],
        tokens.hash_substrings(np.maximum(end - _SUFFIX_LENGTH, tokens.start[token_index]), end),
        tokens.hash_stems(token_index),
        combine_hashes(previous, word),
        combine_hashes(word, following),
        combine_hashes(category, word),
        combine_hashes(position, shape),
        combine_hashes(shape, tokens.compute_shapes(token_index + 1)),
    ]
    return build_token_inputs(
        tokens,
        token_index,
        np.column_stack([position, category, np.zeros_like(position)]),  # the last is for known values
        combine_hashes(np.column_stack(sparse_features), np.arange(len(sparse_features))),
        include_surface_forms=include_surface_forms,
    )


def _mark_known_values(
    inputs: TextInputs, batch: ProductBatch, token_index: IntArray, lexicon: Lexicon, own_values: Lexicon | None
) -> None:
    """Set the features of each position in `inputs` that is part of a value in `lexicon`."""
    segments, matches = inputs.segments, find_phrases(batch.tokens, token_index, lexicon.phrase_hashes)
    # A token has one position in each query about its segment.
    order = np.argsort(inputs.token_index, kind="stable")
    low, high = (np.searchsorted(inputs.token_index[order], matches.first_token, side) for side in ("left", "right"))
    first_position = order[concatenate_ranges(low, high - low)]
    match_index = np.repeat(np.arange(len(low)), high - low)
    query_index = segments.find_query_indices(first_position)
    phrase_hash = lexicon.phrase_hashes[matches.phrase_index[match_index]]
    head_index = segments.queries.head_index[query_index]
    count = lexicon.get_counts(phrase_hash, head_index)
    if own_values:
        count = count - own_values.get_counts(
            combine_hashes(phrase_hash, inputs.product_index[query_index]), head_index
        )
    query_end = (segments.query_start + segments.query_length)[query_index]
    inside_count = np.minimum(matches.token_count[match_index], query_end - first_position) - 1

    first_position, inside_count, head_index, count = (
        column[count > 0] for column in (first_position, inside_count, head_index, count)
    )
    inside_position, log_count = concatenate_ranges(first_position + 1, inside_count), np.log(count) / 2
    emissions = segments.emission_features
    emissions[first_position, _BEGINS_KNOWN_VALUE], emissions[inside_position, _INSIDE_KNOWN_VALUE] = 1, 1
    np.maximum.at(emissions[:, _BEGIN_LOG_COUNT], first_position, log_count)
    np.maximum.at(emissions[:, _INSIDE_LOG_COUNT], inside_position, np.repeat(log_count, inside_count))
    # The encoder sees the matches too: what follows a known brand is more likely a flavour.
    feature_ids, token_row = segments.tokens.token_feature_ids[:, -1], np.searchsorted(token_index, inputs.token_index)
    np.maximum.at(feature_ids, token_row[first_position], compute_feature_ids(2 * head_index + 1))
    np.maximum.at(
        feature_ids, token_row[inside_position], compute_feature_ids(np.repeat(2 * head_index + 2, inside_count))
    )
