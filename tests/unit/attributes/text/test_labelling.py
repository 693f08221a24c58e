import pytest

from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import resolve_attributes
from tests.support.frames import build_batch, build_frame, create_config


def list_labelled_phrases(title, **cells):
    config = create_config({name: {"type": "text"} for name in cells})
    annotator = Annotator(resolve_attributes(config.attributes, "en"), [])
    (row,) = annotator(build_batch(build_frame([title], **cells), config)).to_pylist()
    return [[title[span["start"] : span["end"]] for span in label["spans"]] for label in row["labels"]]


@pytest.mark.parametrize(
    ("title", "cell", "expected"),
    [
        ("<p>Café NOIR, cafe noir</p>", "Cafe Noir", ["Café NOIR", "cafe noir"]),
        ("Fan &amp; cord ab-12.00 (AB1200)", "AB1200", ["ab-12.00", "AB1200"]),
        ("Fan X-AB-1200", "AB1200", []),
        ("Fan A22, not B12", "A22", ["A22"]),
        ("Ages 1-2", "12", []),
        ("A co-op", "coop", []),
    ],
)
def test_cell_labels_each_spelling_of_its_value(title, cell, expected):
    assert sorted(*list_labelled_phrases(title, target=cell)) == sorted(expected)


def test_two_cells_with_one_value_are_both_labelled():
    assert list_labelled_phrases("Acme mug", brand="Acme", maker="ACME") == [["Acme"], ["Acme"]]
