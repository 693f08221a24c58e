import numpy as np
import pytest

from latexspark.arrays.ragged import concatenate_ranges
from latexspark.tagger.inputs import HeadQueries, Segments, build_token_inputs
from latexspark.text.tokens import tokenize_texts


@pytest.fixture
def segments():
    """Two segments, of 4 and 2 tokens, with one query each."""
    tokens = tokenize_texts(["a dark red kettle", "blue pan"])
    length = tokens.text_end - tokens.text_start
    no_features = np.zeros((length.sum(), 0), np.uint64)
    token_index = concatenate_ranges(tokens.text_start, length)
    return Segments(
        length=length,
        segment_feature_ids=np.zeros((2, 1), np.int16),
        tokens=build_token_inputs(tokens, token_index, no_features, no_features, include_surface_forms=True),
        queries=HeadQueries(segment_index=np.arange(2), head_index=np.zeros(2, np.int64)),
        emission_features=np.ones((length.sum(), 1), np.float32),
    )
