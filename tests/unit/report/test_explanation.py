import pandas as pd
import pytest

from latexspark.attributes.extraction import BatchExtractor
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.catalog.synthetic import generate_products
from latexspark.report.explanation import explain_product

KETTLE = {
    "id": ["a"],
    "title": ["Corvo Pro Kettle K20, 2200W"],
    "description": ["<li>Shipping weight 2.1 kg</li><li>Weighs 1.2 kg</li><li>2 year warranty</li>"],
}


def explain_products(extractor, frame, selected_names=None, corrections=None):
    products, cell_names = build_product_batch(frame, extractor.config, corrections or {})
    batch_extractor = BatchExtractor(extractor.serialized_model, extractor.config, selected_names, cell_names)
    return [explain_product(batch_extractor, products.take([index])) for index in range(len(frame))]


def test_accepted_candidates_are_those_of_extraction(extractor):
    frame = generate_products(25)[0]
    actual = {
        (product_id, row.attribute): row.confidence
        for product_id, rows in zip(frame["id"], explain_products(extractor, frame), strict=True)
        for row in rows
        if row.verdict.startswith("TAKEN")
    }
    expected = extractor.extract(frame).query("accepted").set_index(["id", "attribute"])["confidence"].to_dict()
    assert len(actual) > 25
    assert actual == pytest.approx(expected, abs=0.002)


def test_candidates_are_listed_best_first(extractor):
    ((best, other, _),) = explain_products(extractor, pd.DataFrame(KETTLE), ["weight"])
    assert (best.value, best.verdict, "«1.2 kg»" in best.mention) == ("1.2 kg", "TAKEN", True)
    assert (other.value, other.verdict[:5], other.confidence) == ("2.1 kg", "left:", None)
    assert best.scorer_probability > other.scorer_probability


def test_correction_precedes_the_candidates_that_it_overrides(extractor):
    corrections = {("a",): [{"attribute": "weight", "value": 2.1, "text_value": None, "right": True}]}
    (rows,) = explain_products(extractor, pd.DataFrame(KETTLE), ["weight"], corrections)
    assert [(row.value, row.verdict) for row in rows[:3]] == [
        ("2.1 kg", "TAKEN"),
        ("1.2 kg", "left: a correction gives another value"),
        ("2.1 kg", "says the same"),
    ]


def test_missing_candidates_and_unused_quantities_get_a_row(extractor):
    ((capacity, unused),) = explain_products(extractor, pd.DataFrame(KETTLE), ["capacity"])
    assert capacity[:4] == ("capacity", "", "", "nothing in the text could be its value")
    assert (unused.attribute, "«2 year»" in unused.mention) == ("-", True)
