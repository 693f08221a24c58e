import numpy as np
import pytest

from latexspark.attributes.text.selection import ScoredSpans, rank_values
from latexspark.attributes.text.spans import TokenSpans
from latexspark.text.tokens import tokenize_texts


def rank_phrases(text, mentions, is_multiple=False):
    """Return (phrase, probability, is_selected) for `mentions` of one cell: (first word, word count, probability)."""
    tokens, (first_word, token_count, probability) = tokenize_texts([text]), map(np.array, zip(*mentions, strict=True))
    zeros = np.zeros(len(mentions), np.int64)
    spans = TokenSpans(
        product_index=zeros, attribute_index=zeros, first_token=tokens.text_start + first_word, token_count=token_count
    )
    spans = ScoredSpans(**vars(spans), value_hash=spans.hash_sequences(tokens.token_hash), probability=probability)
    values = rank_values(spans, np.array([is_multiple]))
    best = spans[values.span_index]
    phrases = tokens.get_surface_forms(tokens.start[best.first_token], tokens.end[best.last_token])
    return list(zip(phrases, values.probability.round(3), values.is_selected, strict=True))


def test_mentions_of_one_value_add_up():
    ranked = rank_phrases("Red blue red", [(0, 1, 0.2), (1, 1, 0.4), (2, 1, 0.3)])
    assert ranked == [("red", 0.5, True), ("blue", 0.4, False)]


def test_phrases_with_the_same_first_and_last_token_are_different_values():
    ranked = rank_phrases("dark sea blue or dark sky blue or red", [(0, 3, 0.3), (4, 3, 0.25), (8, 1, 0.4)])
    assert ranked == [("red", 0.4, True), ("dark sea blue", 0.3, False), ("dark sky blue", 0.25, False)]


def test_short_codes_are_different_values():
    assert rank_phrases("A22 or B12", [(0, 2, 0.4), (3, 2, 0.3)]) == [("A22", 0.4, True), ("B12", 0.3, False)]


@pytest.mark.parametrize(("is_multiple", "expected"), [(False, ["dark red"]), (True, ["dark red", "blue"])])
def test_multiple_cell_selects_values_that_do_not_overlap(is_multiple, expected):
    ranked = rank_phrases("dark red and blue", [(0, 2, 0.9), (1, 1, 0.8), (3, 1, 0.7)], is_multiple)
    assert [phrase for phrase, _, is_selected in ranked if is_selected] == expected
