import pandas as pd
import pytest

from latexspark import parse_cell, train_extractor
from tests.support.cases import parametrize_cases


@parametrize_cases("cell_cases.jsonl")
def test_cell_has_the_expected_value(case):
    actual = parse_cell(case["cell"], case.get("unit"), case["language"], case.get("unit_cell"))
    expected = case["value"] and pytest.approx(case["value"], rel=1e-4)
    assert actual == expected or (case.get("or_nothing") and actual is None)


@pytest.mark.parametrize(
    ("cell", "unit", "language", "expected"),
    [
        ("[64, 128]", None, "en", None),
        ('["15"]', "cm", "en", 15),
        ("2 until 4 kg", "kg", "en", None),
        ("8 GB | 8 GB", "GB", "en", 8),
        ("16 GB, 2 slots", "GB", "en", 16),
        ("2.1 GHz, with turbo 3.3 GHz", "GHz", "en", 2.1),
        ("03. Mär", None, "de", None),
        ("2024-03-04", None, "en", None),
        ("4 set", None, "it", 4),
        ("1.200.000", None, "de", 1_200_000),
        ("1E+03", None, "en", 1000),
        ("'-18", "°C", "en", -18),
        ("2 pints", "ml", "en", None),
        ("2 pints", "ml", "en_GB", 1136.5225),
        ("2 US pints", "ml", "en", 946.3529),
        ("2 pints", "quart", "en", 1),
    ],
)
def test_cell_rule(cell, unit, language, expected):
    assert parse_cell(cell, unit, language) == pytest.approx(expected)


def extract_pint_row(milliliters_per_pint):
    """Return the row for "7 pints", from a catalog that has cells for its pints only if their size is given."""
    rows = [(f"Milk jug {size} ml", size) for size in range(500, 5000, 100)]
    if milliliters_per_pint:
        rows += [(f"Milk jug {count} pints", round(count * milliliters_per_pint)) for count in range(2, 7)]
    products = pd.DataFrame(rows, columns=["title", "capacity"]).reset_index(names="id")
    config = {"catalog": {"id": "id", "text": "title"}, "attributes": {"capacity": {"unit": "ml"}}}
    return train_extractor(products, config).extract(pd.DataFrame({"id": [0], "title": ["Milk jug 7 pints"]})).iloc[0]


@pytest.mark.parametrize("milliliters_per_pint", [473.176, 568.261])
def test_cells_determine_the_size_of_a_pint(milliliters_per_pint):
    row = extract_pint_row(milliliters_per_pint)
    assert row["value"] == pytest.approx(7 * milliliters_per_pint, rel=1e-5)
    assert row["reason"] != "ambiguous_number"


def test_pint_of_unknown_size_is_rejected():
    assert extract_pint_row(None)["reason"] == "ambiguous_number"
