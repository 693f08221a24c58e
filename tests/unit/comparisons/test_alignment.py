"""Structural alignment, against a plain loop over pairs, and its two mends."""

import numpy as np
import pytest

from latexspark.comparisons.alignment import Aligner, top
from latexspark.comparisons.examples import examples_of
from latexspark.comparisons.parses import Parses, parse
from latexspark.comparisons.projection import project
from latexspark.comparisons.reviews import sentences_of
from latexspark.comparisons.sentences import Sentences, tokenize
from latexspark.comparisons.vectors import WordVectors, count_cooccurrences
from latexspark.config.comparisons import ExpansionConfig
from latexspark.text.tokens import hash_phrases
from tests.support.reference_alignment import align_pairs

PIPELINE = "en_core_web_sm"
CURVE = {
    "text": "This camera has a bit higher learning curve than the Canon SLRs.",
    "predicate": "higher",
    "entity1": "camera",
    "entity2": "Canon SLRs",
    "aspect": "learning curve",
    "label": "worse",
}
MEDIA = {
    "text": "It is a function of the smaller media.",
    "predicate": "smaller",
    "entity1": "media",
    "label": "better",
}
COMPARED = {"text": "Compared to my S2, it is slow.", "predicate": "Compared", "entity2": "S2", "label": "worse"}


def aligned(rows, texts, k=3, **options):
    seeds, table = examples_of(rows), parse(texts, PIPELINE)
    vectors = WordVectors.of(count_cooccurrences(Sentences(table)))
    parses = Parses(parse([seed.text for seed in seeds], PIPELINE))
    aligner = Aligner(parses, seeds, vectors, ExpansionConfig(**options), k)
    return aligner, top(aligner(table), k), table, vectors


def projected(rows, texts, **options):
    return [projection.example for projection in project(*aligned(rows, texts, **options)[:2])]


@pytest.mark.parametrize("variant", ["path-flat", "dep-flat", "path-context", "dep-context"])
def test_each_variant_finds_what_the_plain_loop_finds(unlabeled, variant):
    texts = sorted(set(sentences_of(unlabeled, "en")))
    aligner, found, table, vectors = aligned([CURVE, MEDIA, COMPARED], texts, k=8, variant=variant, mended=False)
    expected = align_pairs(aligner.seeds, table, vectors, variant, 8)
    rows = [(seed, *each) for seed, best in expected.items() for each in best]
    assert len(rows) >= 16
    assert [(row["seed"], row["text"], row["predicate"]) for row in found.to_pylist()] == [
        (seed, text, index) for seed, _, text, index in rows
    ]
    assert found["score"].to_pylist() == pytest.approx([score for _, score, _, _ in rows], abs=2e-6)


def test_vectors_count_two_words_on_each_side_within_a_sentence():
    vectors = WordVectors.of(count_cooccurrences(Sentences(tokenize(["red b c far", "blue b x y", "red b"], "en"))))
    red, blue = vectors.rows(hash_phrases(["red", "blue"]))
    assert vectors.cosines(red)[blue] == pytest.approx(2 / np.sqrt(5 * 2))  # {b: 2, c: 1} and {b: 1, x: 1}


def test_labels_are_projected_as_in_the_papers_figure():
    (example,) = projected([CURVE], ["This camera has a somewhat larger body than many digital cameras."])
    (comparison,) = example.comparisons
    assert [span.text for span in comparison.elements] == ["larger", "camera", "cameras", "body"]
    assert comparison.label is None  # "higher" was worse, which says nothing of "larger"


@pytest.mark.parametrize("text", ["Plan for 8 higher quality pics.", "It lasts for more than 300 shots."])
def test_a_comparative_that_compares_nothing_is_projected_only_by_the_paper(text):
    assert projected([CURVE, MEDIA], [text], mended=False)
    assert not projected([CURVE, MEDIA], [text])


def test_other_predicates_of_a_projected_sentence_are_unknown():
    texts = ["The smaller screen has a higher resolution than the Rebel's."]
    (example,) = projected([CURVE], texts, k=1)
    assert (example.comparisons[0].predicate.text, [span.text for span in example.unknown]) == ("higher", ["smaller"])
    assert not projected([CURVE], texts, k=1, mended=False)[0].unknown
