import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from latexspark.attributes.attribute import SEPARATOR_ORIGIN, Alias, resolve_attributes
from latexspark.attributes.cells import read_cell_values, read_corrections
from latexspark.attributes.corrections import apply_corrections
from latexspark.attributes.formatting import CellFormatter, ColumnFormat
from latexspark.attributes.multiple_values import infer_separator, split_content
from latexspark.attributes.registry import AttributeTypes
from latexspark.catalog.batch import ProductBatch
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.config import load_config

CONFIG = load_config(
    {"catalog": {"id": "id", "text": "title"}, "attributes": {"fabrics": {"type": "text", "multiple": True}}},
    require_source=False,
)
ATTRIBUTES = resolve_attributes(CONFIG.attributes, "en")
SEMICOLON = Alias("fabrics", "*", ";", SEPARATOR_ORIGIN, 5, 5, None)


def build_batch(cell, verdicts=()):
    corrections = [{"attribute": "fabrics", "text_value": value, "right": is_right} for value, is_right in verdicts]
    frame = pd.DataFrame({"id": ["1"], "title": ["Shirt"], "fabrics": [cell]})
    return ProductBatch(build_product_batch(frame, CONFIG, {("1",): corrections})[0], np.arange(1), "en")


def format_cell(text_value, aliases=(), *, is_array=False):
    strings = {"attribute": "fabrics", "text_value": text_value, "language": "en", "given_unit": None}
    columns = {name: pa.array([content], pa.string()) for name, content in strings.items()}
    formatter = CellFormatter(ATTRIBUTES, {"fabrics": ColumnFormat(False, False, is_array)}, None, aliases)
    (row,) = formatter(pa.RecordBatch.from_pydict(columns | {"value": pa.nulls(1, pa.float64())})).to_pylist()
    return row["content"], row["format_error"]


@pytest.mark.parametrize(
    ("content", "separator", "expected"),
    [
        ("Cotton,Wool , Silk,", ", ", ["Cotton", "Wool", "Silk"]),
        ("1,5 l, 2 l", ", ", ["1,5 l", "2 l"]),
        ("38,39", ",", ["38", "39"]),
        ("Cotton (organic, combed), Wool", ", ", ["Cotton (organic, combed)", "Wool"]),
        ("Red, dark | Blue", ";", ["Red, dark", "Blue"]),
        ("red blue", " ", ["red", "blue"]),
        (",", ", ", [","]),
    ],
)
def test_split_content(content, separator, expected):
    assert split_content(content, separator) == expected


@pytest.mark.parametrize(
    ("cell_counts", "expected"),
    [
        ({"a, b": 5, "a,c": 1, "d": 9}, ", "),
        ({"Red, dark;Blue": 2, "Red, dark": 6}, ";"),
        ({"a, b": 50, "c; d": 1}, ", "),
        ({"Red/Blue": 3, "Red": 5, "Blue/Green": 1}, "/"),
        ({"AC/DC": 30, "Queen": 5, "Queen, Abba": 1}, ", "),
        ({"Red, dark | Blue": 1, "Red, dark": 1}, " | "),
        ({}, ", "),
    ],
)
def test_infer_separator(cell_counts, expected):
    assert infer_separator(cell_counts) == expected


@pytest.mark.parametrize("cell", ["Wool;Silk; wool", ["Wool", "Silk", "WOOL"]])
def test_a_cell_gives_each_distinct_value_once(cell):
    values = read_cell_values(build_batch(cell), AttributeTypes(ATTRIBUTES, [SEMICOLON]))
    assert values.text.tolist() == ["Wool", "Silk"]


def test_corrections_add_and_remove_single_values():
    types = AttributeTypes(ATTRIBUTES)
    batch = build_batch("Wool, Silk, Hemp", [("Silk", False), ("Linen, Hemp", True), ("Linen", True)])
    values, is_corrected = apply_corrections(
        read_cell_values(batch, types), read_corrections(batch, types), types.match_values
    )
    assert list(zip(values.text, is_corrected, strict=True)) == [("Wool", False), ("Linen", True), ("Hemp", True)]


def test_values_are_joined_by_the_mined_separator():
    assert format_cell("Wool | Silk", [SEMICOLON]) == ("Wool;Silk", None)


def test_an_array_cell_keeps_a_value_that_contains_a_comma():
    assert format_cell("Red, dark | Blue", is_array=True) == ("Red, dark | Blue", None)


def test_a_value_that_contains_the_separator_is_not_written():
    assert format_cell("Red, dark | Blue") == (None, "reads_differently")
