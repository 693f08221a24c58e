"""Span decoding from the posteriors of the CRF."""

from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.types import FloatArray, IntArray
from latexspark.tagger.inputs import Segments

MIN_BEGIN_PROBABILITY = 0.02


@dataclass(frozen=True, kw_only=True)
class Spans(ColumnarTable):
    query_index: IntArray
    position_index: IntArray  # of the first token
    length: IntArray
    probability: FloatArray  # of exactly this start and length


def decode_spans(segments: Segments, posteriors: FloatArray, max_length: int) -> Spans:
    """Return the most probable span of up to `max_length` tokens from each position where one may begin."""
    position_index = np.flatnonzero(posteriors[:, 0] > MIN_BEGIN_PROBABILITY)
    query_index = segments.find_query_indices(position_index)
    next_position = position_index[:, None] + np.arange(1, max_length + 1)
    is_in_query = next_position < (segments.query_start + segments.query_length)[query_index, None]
    column = np.where(np.arange(max_length) == 0, 1, 2)  # I after B, then I after I
    continue_probability = posteriors[next_position * is_in_query, column] * is_in_query
    prefix_probability = np.column_stack([posteriors[position_index, 0], continue_probability[:, :-1]]).cumprod(1)
    probability = prefix_probability * (1 - continue_probability)
    return Spans(
        query_index=query_index,
        position_index=position_index,
        length=probability.argmax(1) + 1,
        probability=probability.max(1, initial=0),
    )
