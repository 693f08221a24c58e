import json

import pandas as pd
import pytest

from latexspark.comparisons.examples import examples_of, read_examples
from latexspark.comparisons.records import Comparison, Example, Span
from latexspark.errors import InputError

TEXT = "The D70 isn’t louder than the Rebel, or the D70s."
CLEAN = [
    Example(TEXT, [Comparison(Span(14, 20, "louder"), Span(4, 7, "D70"), None, None, "equal")]),
    Example("Hi.", []),
]


def rows(**changes):
    comparison = {"predicate": "louder", "entity1": "D70", "label": "equal"} | changes
    return [{"text": TEXT, "comparisons": [comparison]}, {"text": "Hi.", "comparisons": []}]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"predicate": [14, 20], "entity1": {"start": 4, "end": 7}},
        {"predicate": {"start": 14, "end": 20, "text": "louder"}, "entity2": None, "aspect": ""},
        {"predicate": " LOUDER", "label": "Equal "},
    ],
)
def test_offsets_and_quoted_words_give_the_same_examples_in_either_format(tmp_path, changes):
    lines = "\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows(**changes))
    (tmp_path / "e.jsonl").write_text(lines + "\r\n\r\n", encoding="utf-8-sig")
    pd.DataFrame(rows(**changes)).to_parquet(tmp_path / "e.parquet")
    assert read_examples(str(tmp_path / "e.jsonl")) == read_examples(str(tmp_path / "e.parquet")) == CLEAN


def test_a_frame_may_have_a_row_for_each_comparison():
    frame = pd.DataFrame([{"text": TEXT, "predicate": "louder", "entity1": "D70", "label": "equal"}, {"text": "Hi."}])
    assert examples_of(frame) == CLEAN


def test_markup_is_dropped_as_it_is_from_reviews():
    (example,) = examples_of([{"text": "<i>S2</i>&amp;D70: louder", "predicate": "louder", "label": "worse"}])
    assert (example.text, example.comparisons[0].predicate) == (" S2 &D70: louder", Span(10, 16, "louder"))


def test_a_repeated_word_is_chosen_by_its_occurrence():
    (comparison,) = examples_of(rows(aspect={"text": "the", "occurrence": 2}))[0].comparisons
    assert comparison.aspect == Span(40, 43, "the")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"entity2": "Nikon"}, "entity2 'Nikon' is not in the sentence"),
        ({"entity2": "Reb"}, "entity2 'Reb' is not in the sentence"),
        ({"aspect": "the"}, "the sentence has aspect 'the' 2 times"),
        ({"aspect": [40, 99]}, "aspect runs from 40 to 99"),
        ({"aspect": {"start": 0, "end": 3, "text": "D70"}}, "aspect is 'D70', but its offsets hold 'The'"),
        ({"entity1": [4, 6]}, "entity1 is 'D7', which cuts a word"),
        ({"label": "louder"}, "the label of 'louder' is 'louder'"),
        ({"predicate": None}, "a comparison has no `predicate`"),
        ({"entity_2": "Rebel"}, "unknown key 'entity_2'. Did you mean 'entity2'"),
    ],
)
def test_a_wrong_example_is_refused_with_its_row(changes, message):
    with pytest.raises(InputError, match=f"row 2: {message}"):
        examples_of(rows(**changes)[::-1])
