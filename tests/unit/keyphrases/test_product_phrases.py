import pytest

from latexspark import find_keyphrases
from tests.support.cases import parametrize_cases


def list_phrases(title, description):
    return [keyphrase.phrase.lower() for keyphrase in find_keyphrases([(title, description)])[0]]


@parametrize_cases("keyphrase_cases.jsonl")
def test_phrases_are_whole_and_free_of_markup(case):
    phrases = list_phrases(case["title"], case["description"])
    joined = "\n".join(phrases)
    assert (case.get("required_substring") or "") in joined
    assert [substring for substring in case.get("forbidden_substrings", []) if substring in joined] == []
    assert set(phrases).isdisjoint(case.get("forbidden_phrases", []))


@pytest.mark.parametrize(
    ("title", "description", "expected", "forbidden"),
    [
        ("Hazelnut Spread", "Smooth spread without palm oil.", "without palm oil", ["oil"]),
        ("Face Cream", "Made with no parabens, sulfates or dyes.", "no parabens", ["sulfates", "dyes"]),
        ("Body Wash", "It does not contain any alcohol.", "body wash", ["alcohol"]),
        ("Gluten Free Pasta", "Cooks quickly.", "gluten free pasta", ["gluten", "free pasta"]),
        ("Picture Frame 8 X 10", "Suitable for desks. Oak frame.", "picture frame", ["8 x", "x 10", "suitable"]),
        ("New Solid Oak Dining Table", "New Solid. Seats six.", "table", ["new solid"]),
    ],
)
def test_fragments_and_negated_words_are_not_phrases(title, description, expected, forbidden):
    phrases = list_phrases(title, description)
    assert any(expected in phrase for phrase in phrases)
    assert set(phrases).isdisjoint(forbidden)
