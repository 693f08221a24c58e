"""The tagger's input for numeric attributes: windows around the candidates, since a value starts at a number."""

from typing import NamedTuple

import numpy as np

from latexspark.arrays.hashing import combine_hashes, pack_index_pairs, unpack_index_pairs
from latexspark.arrays.ragged import concatenate_ranges, detect_changes, group_rows, split_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.numeric.candidates import Candidates
from latexspark.attributes.numeric.hashed_features import encode_dimensions
from latexspark.attributes.numeric.value_histogram import MIN_MAGNITUDE
from latexspark.attributes.selection import compute_logits
from latexspark.catalog.batch import ProductBatch
from latexspark.tagger.architecture import Architecture
from latexspark.tagger.inputs import HeadQueries, Segments, build_token_inputs, compute_feature_ids
from latexspark.tagger.model import Tagger

_WINDOW_RADIUS = 5  # tokens
_MAX_MERGED_SPAN = 32  # tokens between a window's first number and its last
_TITLE_TOKEN_COUNT = 12
_MAX_INPUT_LOGIT = 9.0
_FORBIDDEN = -30
# The emission features are the scorer's logit, "is no candidate" and 1. Each row adds to the tags O, B and I, so only
# a candidate begins a value, and nothing is inside one: the parser has already found its end.
_EMISSION_FEATURE_PRIORS = [(0, 1, 0), (0, _FORBIDDEN, 0), (0, 0, _FORBIDDEN)]


class Windows(NamedTuple):
    segments: Segments
    position_index: IntArray  # of each candidate, in the emission features and the posteriors


def create_window_architecture(head_count: int) -> Architecture:
    return Architecture(head_count=head_count, emission_feature_priors=_EMISSION_FEATURE_PRIORS)


def build_windows(
    batch: ProductBatch, candidates: Candidates, logits: FloatArray, *, include_surface_forms: bool
) -> Windows:
    tokens = batch.tokens
    mention_index, row = np.unique(candidates.mention_index, return_inverse=True)
    mentions = batch.mentions[mention_index]
    first_token = mentions.first_token
    text_index = tokens.find_text_indices(first_token)
    start = np.maximum(first_token - _WINDOW_RADIUS, tokens.text_start[text_index])
    end = np.minimum(mentions.last_token, first_token + _WINDOW_RADIUS) + _WINDOW_RADIUS
    end = np.minimum(end, tokens.text_end[text_index])

    # Overlapping windows merge.
    is_disjoint = detect_changes(text_index)
    is_disjoint[1:] |= start[1:] > end[:-1]
    runs = split_rows(is_disjoint)
    offset_in_run = first_token - first_token[runs.start_index][runs.group_index]
    windows = group_rows(runs.group_index, offset_in_run // _MAX_MERGED_SPAN)
    start, text_index = start[windows.start_index], text_index[windows.start_index]
    length = windows.max_values(end) - start
    offset_in_window = first_token - start[windows.group_index]

    token_features = np.zeros((length.sum(), 3), np.uint64)
    token_features[:, 0] = np.repeat(batch.field_hash[text_index], length)
    number_row = (np.cumsum(length) - length)[windows.group_index] + offset_in_window
    half_octave = np.floor(2 * np.log2(np.abs(mentions.value).clip(MIN_MAGNITUDE))).astype(np.int64)
    unit_hash = batch.parser_context.units.unit_hash[mentions.spelling_index]
    token_features[number_row, 1] = combine_hashes(unit_hash, half_octave)
    token_features[number_row, 2] = combine_hashes(mentions.flags, encode_dimensions(mentions) + 1)
    token_inputs = build_token_inputs(
        tokens,
        concatenate_ranges(start, length),
        token_features,
        np.zeros((len(token_features), 0), np.uint64),
        include_surface_forms=include_surface_forms,
    )

    pairs = pack_index_pairs(windows.group_index[row], candidates.attribute_index)
    distinct_pairs, query_index = np.unique(pairs, return_inverse=True)
    segment_index, head_index = unpack_index_pairs(distinct_pairs)
    # A window alone cannot distinguish a laptop from its sleeve, but the title and the category can.
    product_index = batch.text_product_index[text_index]
    product_hashes = [batch.hash_title_stems(product_index, _TITLE_TOKEN_COUNT), batch.category_hash[product_index]]
    segments = Segments(
        length=length,
        segment_feature_ids=compute_feature_ids(np.column_stack(product_hashes)),
        tokens=token_inputs,
        queries=HeadQueries(segment_index=segment_index, head_index=head_index),
        emission_features=np.tile(np.array([0, 1, 1], np.float32), (length[segment_index].sum(), 1)),
    )
    position_index = segments.query_start[query_index] + offset_in_window[row]
    segments.emission_features[position_index, 0] = logits.clip(-_MAX_INPUT_LOGIT, _MAX_INPUT_LOGIT)
    segments.emission_features[position_index, 1] = 0
    return Windows(segments, position_index)


def compute_logit_delta(tagger: Tagger, windows: Windows, logits: FloatArray, candidate_mask: BoolArray) -> FloatArray:
    """Return the tagger's logits minus the scorer's `logits`; 0 in queries with no candidate in `candidate_mask`."""
    segments, position_index = windows
    query_index = segments.find_query_indices(position_index)
    query_mask = np.bincount(query_index, candidate_mask, len(segments.queries)) > 0
    tagger_logits = compute_logits(tagger.compute_posteriors(segments, query_mask)[position_index, 0])
    return (tagger_logits - logits.clip(-_MAX_INPUT_LOGIT, _MAX_INPUT_LOGIT)) * query_mask[query_index]
