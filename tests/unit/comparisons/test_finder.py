"""The Python call, with each detector."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from latexspark import ComparisonFinder, InputError
from latexspark.comparisons.bundle import FORMAT
from latexspark.comparisons.sentences import split_sentences

REVIEW = "<p>I bought the S2 last week.</p><p>The <b>Elph</b> has a weaker&nbsp;flash than the Rebel. 😀</p>"
EXPECTED = [["weaker", "Elph", "Rebel", "flash", "worse"]]


def list_texts(comparisons):
    return [[*(span and span.text for span in each.elements), each.label] for each in comparisons]


@pytest.mark.parametrize(
    "marked",
    [
        "It is good. |It beats the D70!! |Really?",
        "i like it. |the f2.8 lens vs. the kit lens is sharp, e.g. at 3.5 m.",
        "Good so far.|The zoom is 3 in. longer.",
        "Pros:\n|Sharp lens\n|A line that was\nwrapped.",
        'He said "wow." |I waited... and waited.',
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    found = [sentence.text for sentence in split_sentences(marked.replace("|", ""), "en")]
    assert found == [sentence.strip() for sentence in marked.split("|")]


def test_spans_point_into_the_raw_review(finder):
    nothing, found, empty = finder.find([None, REVIEW, " ?"])
    assert (nothing, list_texts(found), empty) == ([], EXPECTED, [])
    assert all(REVIEW[span.start : span.end] == span.text for span in found[0].elements)


def test_reviews_without_a_predicate_give_nothing(finder):
    assert finder.find(["Hello.", "..."]) == [[], []]
    assert finder.find([]) == []


def test_a_long_sentence_is_counted_and_skipped(finder, caplog):
    with caplog.at_level("WARNING", "latexspark"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("latexspark.progress.log.propagate", True)
        assert (
            list_texts(*finder.find(["The S2 has a larger lens than the D70" + " and so on" * 100 + REVIEW]))
            == EXPECTED
        )
    assert "Skipped 1 sentences" in caplog.text


def test_expansion_adds_features_that_no_example_has(examples, unlabeled):
    few = [row for row in examples if "larger" in row["text"]]
    alone, expanded = (
        ComparisonFinder.train(few, unlabeled, detector="dependency", expansion={"k": k}) for k in (0, 20)
    )
    assert len(expanded.detector.predicates.keys) > len(alone.detector.predicates.keys)
    assert list_texts(*expanded.find([REVIEW]))[0][:4] == EXPECTED[0][:4]


def test_a_saved_detector_finds_the_same_and_a_damaged_one_is_refused(finder, tmp_path):
    model_directory = Path(finder.save(tmp_path))
    assert ComparisonFinder.load(model_directory).find([REVIEW]) == finder.find([REVIEW])
    (model_directory / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        ComparisonFinder.load(model_directory)


@pytest.mark.parametrize("detector", ["dependency", "tagger"])
@pytest.mark.parametrize("version", range(1, FORMAT.version + 1))
def test_a_stored_detector_finds_what_it_did(version, detector):
    model_directory = Path(__file__).parents[2] / f"data/format_{version}/{detector}_detector"
    assert list_texts(*ComparisonFinder.load(model_directory).find([REVIEW])) == EXPECTED


@pytest.fixture
def encoder(examples, tmp_path, monkeypatch):
    from latexspark.tagger.encoders import TransformerEncoder
    from tests.support.encoders import save_random_encoder

    # The default learning rate is for pretrained weights, and these are random.
    monkeypatch.setattr(
        TransformerEncoder, "schedule", replace(TransformerEncoder.schedule, encoder_learning_rate=3e-3)
    )
    vocabulary = sorted({word for row in examples for word in re.findall(r"\w+|\.", row["text"].lower())})
    return save_random_encoder(tmp_path / "encoder", vocabulary)


def test_the_tagger_is_the_default_and_learns_spans_and_direction(examples, unlabeled, encoder, tmp_path):
    only_comparisons = [row for row in examples if row["comparisons"]]
    with pytest.raises(InputError, match="Every example is a comparison"):
        ComparisonFinder.train(only_comparisons, encoder=encoder)
    trained = ComparisonFinder.train(only_comparisons, unlabeled, encoder=encoder, expansion={"k": 1})
    assert list_texts(*ComparisonFinder.load(trained.save(tmp_path)).find([REVIEW])) == EXPECTED


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "fr", "detector": "dependency"}, "only English"),
        ({"detector": "dependency", "pipeline": "en_none"}, "python -m spacy download en_none"),
        ({"expansion": {"variant": "deep"}}, "expansion.variant"),
    ],
)
def test_wrong_options_are_named(examples, options, message):
    with pytest.raises(InputError, match=message):
        ComparisonFinder.train(examples, **options)
