"""The Spark-free call, with spaCy's English pipeline."""

import subprocess
import sys

import pandas as pd
import pytest

from latexspark import InputError, find_keyphrases
from latexspark.keyphrases.document import Document
from latexspark.keyphrases.language import load_language
from latexspark.keyphrases.tagging import OPENING_TOKENS, tag
from latexspark.text.tokens import MAX_TEXT_LENGTH

METHODS = ["ranked", "polyu", "polyu+", "polyu++"]
SKILLET = ("Cast Iron Skillet", "<p>This skillet has a <b>non-stick</b> coating.</p><li>oak handle<li>glass lid")


def phrases(documents, **options):
    return [[found.phrase for found in row] for row in find_keyphrases(documents, **options)]


@pytest.mark.parametrize("method", METHODS)
def test_one_short_product_gets_phrases_as_it_spells_them(method):
    [found] = find_keyphrases([SKILLET], method=method)
    assert found[0].phrase == "Cast Iron Skillet"
    assert {"non-stick coating", "oak handle", "glass lid"} <= {phrase for phrase, _ in found}
    assert [score for _, score in found] == sorted((score for _, score in found), reverse=True)


@pytest.mark.parametrize("method", METHODS)
def test_wordless_text_has_no_phrases(method):
    wordless = ["", None, " \n", "?! --", "12 345", "<p></p>", "of the and", "🙂", ("", None), (), "\x00"]
    assert phrases(wordless, method=method) == [[]] * len(wordless)
    assert phrases([], method=method) == []


def test_top_and_max_words_are_limits():
    [found] = phrases([SKILLET], top=2, max_words=2)
    assert len(found) == 2
    assert max(len(phrase.split()) for phrase in found) == 2


def test_a_frames_columns_are_fields_and_a_list_is_bullets():
    frame = pd.DataFrame({"title": ["Kettle", float("nan")], "bullets": [["oak handle", None, "glass lid"], None]})
    kettle, empty = phrases(frame)
    assert (set(kettle), empty) == ({"Kettle", "oak handle", "glass lid"}, [])


def test_inflections_are_one_phrase_in_their_commonest_spelling():
    [found] = phrases(["A Sensor Network is cheap. We like sensor networks, and we build sensor networks."])
    assert [phrase for phrase in found if "ensor" in phrase] == ["sensor networks"]


def test_a_wrapped_line_runs_on():
    assert "sensor networks" in phrases(["In this paper we are going to study sensor\nnetworks."])[0]


@pytest.mark.parametrize("method", METHODS)
def test_what_the_shop_says_of_every_product_does_not_rank(shop, method):
    documents = [(f"{title} FREE SHIPPING", f"{text}\nItem code: X{n}") for n, (title, text, _) in enumerate(shop)]
    for (title, _, [extra]), found in zip(shop, phrases(documents, method=method), strict=True):
        assert {title, extra} <= set(found)
        assert not {"shipping", "free", "wrapping", "code", "zanzibar"} & set(" ".join(found).lower().split())


def test_copies_of_a_product_are_not_boilerplate():
    assert set(phrases([SKILLET] * 20)[0]) == set(phrases([SKILLET])[0])


def test_the_kind_of_product_that_every_title_names_still_ranks():
    titles = [f"Digital Camera with {count} lenses" for count in range(2, 30)]
    assert all("Digital Camera" in found for found in phrases(titles))


def test_ignored_phrases_go_with_their_parts():
    assert "handle" not in " ".join(phrases([SKILLET], ignore=["Oak Handles", "the"])[0])


def test_examples_change_the_ranking_whatever_their_order(shop):
    examples = [((title, text), keys) for title, text, keys in shop]
    new = [("Iron Wok", "This wok comes with a maple spatula.")]
    assert phrases(new)[0][0] == "Iron Wok"
    learned = find_keyphrases(new, examples=examples)
    assert learned[0][0].phrase == "maple spatula"
    assert learned == find_keyphrases(new, examples=examples[::-1])


def test_a_single_example_leaves_the_ranking_sound():
    assert phrases([SKILLET], examples=[("Steel Kettle", "steel kettle; teapot")])[0][0] == "Cast Iron Skillet"


def test_a_long_text_is_tagged_only_where_words_repeat():
    text = "It is so. " * OPENING_TOKENS + "We like the sensor network. " * 3 + "It is so. " * 9 + "We saw a giraffe."
    document = Document([text], load_language("en", {}), 5)
    tags = dict(zip(document.words, tag([document])[0], strict=True))
    assert (tags["network"], tags["giraffe"]) == ("NOUN", "")


@pytest.mark.parametrize("unit", ["enamelled saucepan ", "a", "a-"])
def test_a_text_of_the_greatest_length_is_read(unit):
    text = unit * (MAX_TEXT_LENGTH // len(unit))
    assert "Copper Teapot" in phrases([("Copper Teapot", text)])[0]


def test_elided_articles_part_from_their_word():
    language = load_language("it_CH", {"it": "blank:it"})
    document = Document(["L’anello d'argento, 15,6 grammi"], language, 5)
    assert {"anello d'argento", "15,6 grammi"} <= set(map(document.spelling, document.places))


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        (["a"], {"language": "uk_UA"}, "python -m spacy download uk_core_news_sm"),
        (["a"], {"language": "tr"}, "no pipeline for the language 'tr'"),
        (["a"], {"method": "rake"}, "polyu"),
        (["a"], {"tops": 3}, "Did you mean 'top'"),
        (["a"], {"examples": [("Steel Kettle", ["teapot"])]}, "nothing to learn"),
        (["a"], {"examples": []}, "nothing to learn"),
        (["a" * (MAX_TEXT_LENGTH + 1)], {}, "the limit is"),
        ("one text", {}, "list of documents"),
    ],
)
def test_wrong_input_is_named(documents, options, message):
    with pytest.raises(InputError, match=message):
        find_keyphrases(documents, **options)


def test_a_missing_extra_gets_its_command():
    script = "import sys; sys.modules['spacy'] = None; from latexspark import find_keyphrases"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install '.[keyphrases]'" in done.stderr
