import numpy as np
import pytest

from latexspark.text.phrase_matcher import PhraseTrie
from latexspark.text.terms import build_phrase_terms, build_terms, hash_spellings
from latexspark.text.tokens import tokenize_texts


@pytest.mark.parametrize(
    ("left", "right", "is_equal"),
    [("Long-Sleeved", "long sleeves", True), ("caps", "cap", True), ("cape", "cap", False), ("A-", "A", False)],
)
def test_terms_ignore_inflection_and_inner_hyphens(left, right, is_equal):
    assert np.array_equal(*build_phrase_terms([left, right], "en")) == is_equal


def test_trie_finds_nested_and_repeated_phrases_within_one_text():
    trie = PhraseTrie(build_phrase_terms(["navy blue", "blue", "", "blue", "blue sky"], "en"))
    terms = build_terms(tokenize_texts(["navy blue", "sky"]), "en")
    first_term, term_count, phrase_index = trie.find_phrases(terms.term_hash)
    matches = zip(phrase_index, first_term - terms.text_start[0], term_count, strict=True)
    assert sorted(matches) == [(0, 0, 2), (1, 1, 1), (3, 1, 1)]


def test_spellings_of_one_class_have_one_hash():
    hashes = hash_spellings(np.array(["V-Neck", "v neck ", "V_NECK", "A 22", "B 12", "22 A", "A-", "A", None], object))
    assert np.unique(hashes, return_index=True)[1].size == 7
    assert len(set(hashes[:3])) == 1
