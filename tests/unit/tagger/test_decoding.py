import numpy as np
import pytest

from latexspark.tagger.decoding import decode_spans


def test_span_probability_is_the_product_of_beginning_continuing_and_ending(segments):
    posteriors = np.zeros((6, 3))
    posteriors[1, 0], posteriors[2, 1], posteriors[3, 2] = 0.9, 0.8, 0.25
    spans = decode_spans(segments, posteriors, max_length=4)
    assert (spans.query_index.tolist(), spans.position_index.tolist(), spans.length.tolist()) == ([0], [1], [2])
    assert spans.probability == pytest.approx([0.9 * 0.8 * 0.75])


def test_span_ends_with_its_query(segments):
    posteriors = np.ones((6, 3))
    posteriors[:, 0] = [0, 0, 1, 0, 1, 0]
    spans = decode_spans(segments, posteriors, max_length=4)
    assert (spans.query_index.tolist(), spans.length.tolist(), spans.probability.tolist()) == ([0, 1], [2, 2], [1, 1])


def test_improbable_beginnings_give_no_spans(segments):
    assert len(decode_spans(segments, np.full((6, 3), 0.01), max_length=4)) == 0
