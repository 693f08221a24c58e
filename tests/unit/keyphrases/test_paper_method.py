"""The paper's steps, on text whose tags are given."""

import pytest

from latexspark.config.keyphrases import CoreWordConfig, KeyphraseConfig
from latexspark.keyphrases.document import Document
from latexspark.keyphrases.expansion import Expansion
from latexspark.keyphrases.language import load_language
from latexspark.keyphrases.polyu import polyu_terms, without_redundancy
from latexspark.keyphrases.tagging import NOMINALS

UNSCALED = CoreWordConfig(full_length=1)


def tagged(*fields):
    document = Document(fields, load_language("en", {}), max_words=5)
    known = {"scalable": "ADJ", "helps": "VERB", "of": "ADP"}
    return document, [known.get(word, "NOUN" if word.isalpha() else "PUNCT") for word in document.words]


def core_words(*fields, config=UNSCALED):
    return Expansion(*tagged(*fields), config, NOMINALS).core_words()


def expansions(word, *fields):
    document, tags = tagged(*fields)
    spans = Expansion(document, tags, UNSCALED, NOMINALS).spans(word)
    return [" ".join(document.words[start:end]) for start, end in spans]


def test_a_title_word_is_core_if_it_is_nominal_and_in_the_abstract():
    assert core_words("grid helps web", "The grid helps.", "web") == ["grid"]


def test_with_two_fields_the_body_confirms_the_title():
    assert core_words("grid and web", "The web.") == ["web"]


@pytest.mark.parametrize(
    ("abstract", "with_core", "apart", "is_core"),
    [
        ("grid. node.", 6, 5, True),
        ("grid. node.", 6, 4, False),
        ("grid. node.", 5, 6, False),
        ("grid.", 11, 10, True),
        ("grid.", 11, 9, False),
        ("grid.", 10, 11, False),
    ],
)
def test_abstract_and_body_words_must_exceed_the_papers_thresholds(abstract, with_core, apart, is_core):
    body = "grid helps node. " * with_core + "node. " * apart
    assert ("node" in core_words("grid", abstract, body)) == is_core


def test_thresholds_shrink_with_the_text():
    fields = ("kettle", "The kettle has a lid.")
    assert core_words(*fields) == ["kettl"]
    assert core_words(*fields, config=CoreWordConfig()) == ["kettl", "lid"]


def test_in_the_abstract_a_phrase_grows_over_repeated_nouns_and_adjectives():
    abstract = "A novel scalable grid service helps."
    assert expansions("grid", "", abstract, "scalable. service. helps.") == ["scalable grid service"]


def test_in_the_body_the_phrase_itself_must_repeat():
    body = "grid node. grid node. grid key. key. quality of grid. quality of grid. grid of the web. grid of the web."
    assert set(expansions("grid", "", "", body)) == {"grid node", "grid", "quality of grid"}


def test_a_phrase_needs_a_new_word_and_replaces_what_it_covers():
    terms = ["grid servic", "web node", "grid node", "grid servic discoveri", "dht", "uddi"]
    assert without_redundancy(terms, top=3) == ["grid servic discoveri", "web node", "dht"]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("polyu", ["grid lock", "web page", "grid node"]),
        ("polyu+", ["grid node", "web page"]),
        ("polyu++", ["web page", "grid node"]),
    ],
)
def test_the_variants_filter_and_then_rank(method, expected):
    body = "lock. " + "the grid. " * 9 + "web page. " * 3
    document, tags = tagged("grid, web", "grid lock. web.", body + "grid node. " * 2)
    terms = polyu_terms(document, tags, KeyphraseConfig(method=method, core_words=UNSCALED))
    assert sorted(term for term in terms if " " in term) == sorted(expected)
    assert method != "polyu++" or terms[:2] == expected
