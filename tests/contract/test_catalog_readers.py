"""One table of cases, on which the pandas reader and the Spark reader must give the same products and rejects."""

import gzip
import json
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.catalog.reader import build_training_batch, read_catalog
from latexspark.catalog.schema import PRODUCT
from latexspark.config import load_config
from latexspark.errors import InputError
from latexspark.text.tokens import MAX_TEXT_LENGTH

WEIGHT = {"weight": {"unit": "kg"}}
NESTED_WEIGHT = {"weight": {"unit": "kg", "column": "specs.weight.value", "unit_column": "specs.weight.unit"}}
AMOUNT_MAP = pa.map_(pa.string(), pa.struct({"value": pa.float64(), "unit": pa.string()}))
STRING_MAP = pa.map_(pa.string(), pa.string())


@dataclass
class Case:
    files: dict  # the first is the source; a dict is written as Parquet, or as Delta if the name has no extension
    attributes: dict = field(default_factory=dict)
    catalog: dict = field(default_factory=dict)
    expected: dict = field(default_factory=dict)  # a list with an item for each product, by column of `PRODUCT`
    rejects: list = field(default_factory=list)  # (id, attribute, reason, detail)
    error: str | None = None


def build_parquet(**columns):
    row_count = len(next(iter(columns.values())))
    return {"products.parquet": {"id": list(range(row_count)), "title": ["a"] * row_count, **columns}}


def build_cells(*cells):
    """Each of `cells` is None, a content, or a content and a unit."""
    pairs = (cell if isinstance(cell, tuple) else (cell, None) for cell in cells)
    split = ((content, None, unit) if isinstance(content, str) else (None, content, unit) for content, unit in pairs)
    return {"cells": [[] if cell == (None, None, None) else [("weight", *cell)] for cell in split]}


def build_entry(value, unit="kg", name="weight"):
    return {"name": name, "value": value, "unit": unit}


def format_json_lines(*rows):
    return "\n".join(json.dumps({"id": index, "title": "a", **row}) for index, row in enumerate(rows))


FRAME_CASES = {
    "direction_marks": Case(
        build_parquet(weight=["\u200e2 kg", "\u200e", " - \u200f"], kind=["\u200epan\u00a0", " ", None]),
        WEIGHT,
        {"placeholders": ["-"], "category": "kind"},
        build_cells("2 kg", None, None) | {"category": ["pan", None, None]},
    ),
    "numeric_placeholders": Case(
        build_parquet(weight=[999.0, 0.0, 2.0, float("nan")]),
        WEIGHT,
        {"placeholders": ["999", "0.0"]},
        build_cells(None, None, 2.0, None),
    ),
    "float32": Case(build_parquet(weight=pa.array([15.6], pa.float32())), WEIGHT, {}, build_cells(15.6)),
    "arrays_of_values": Case(
        build_parquet(weight=[["red", "red"], ["red", None, "blue"], ["N/A"], [], None]),
        {"weight": {"type": "text"}},
        {"placeholders": ["n/a"]},
        build_cells("red", "red | blue", None, None, None),
    ),
    "locales": Case(
        build_parquet(locale=["de_GB", "es-mx", "FR", " ", None]),
        catalog={"language_column": "locale", "language": "it"},
        expected={"language": ["de_GB", "es_MX", "fr", "it", "it"]},
    ),
    "folded_names": Case(
        build_parquet(**{"Item Weight": [2]}), {"weight": {"unit": "kg", "column": "item_weight"}}, {}, build_cells(2.0)
    ),
    "families_and_bullets": Case(
        build_parquet(bullets=[["x", None, "", "y"], ["x"], ["x"], None], model=["p", "p", "", None]),
        catalog={"text": ["bullets"], "parent": "model"},
        expected={
            "family": ["p", "p", None, None],
            "texts": [
                [("bullets", 0, "x", True), ("bullets", 3, "y", False)],
                [("bullets", 0, "x", True)],
                [("bullets", 0, "x", False)],
                [],
            ],
        },
    ),
    "struct": Case(
        build_parquet(specs=[{"Weight": {"value": 2.2, "unit": "lb"}}, None]),
        NESTED_WEIGHT,
        expected=build_cells((2.2, "lb"), None),
    ),
    "map": Case(
        build_parquet(specs=pa.array([[("weight", {"value": 2.2, "unit": "lb"})], [], None], AMOUNT_MAP)),
        NESTED_WEIGHT,
        expected=build_cells((2.2, "lb"), None, None),
    ),
    "array_of_structs": Case(
        build_parquet(specs=[[build_entry(9.0, name="size"), build_entry(2.2, "lb")], [], None]),
        NESTED_WEIGHT,
        expected=build_cells((2.2, "lb"), None, None),
    ),
    "repeated_text_entries": Case(
        build_parquet(specs=[[build_entry("x"), build_entry("y")], [build_entry("x")], None]),
        catalog={"text": ["specs.weight.value"], "category": "specs.weight.value"},
        expected={
            "category": ["x | y", "x", None],
            "texts": [
                [("specs.weight.value", 0, "x", False), ("specs.weight.value", 1, "y", False)],
                [("specs.weight.value", None, "x", False)],
                [],
            ],
        },
    ),
    "repeated_entries": Case(
        build_parquet(
            specs=[
                [build_entry(1.5), build_entry(2.5)],
                [build_entry(1.5), build_entry(1.5)],
                [build_entry(None), build_entry(1.5)],
                [build_entry(1.5), build_entry(1.5, "lb")],
            ]
        ),
        NESTED_WEIGHT,
        expected=build_cells(("1.5 | 2.5", "kg"), (1.5, "kg"), (1.5, "kg"), (1.5, "kg | lb")),
    ),
}

FILE_CASES = {
    "delta": Case(
        {"products": {"id": [2**60 + 1, None], "title": ["a", "b"], "weight": [2, 3]}},
        WEIGHT,
        {},
        build_cells(2.0),
        [(None, None, "null_id", "b")],
    ),
    "partitioned_parquet": Case(
        {"export/kind=pan/a.parquet": {"id": [1], "title": ["a"]}, "export/_SUCCESS": ""},
        catalog={"source": "export", "category": "kind"},
        expected={"category": ["pan"]},
    ),
    "csv_files_with_different_headers": Case(
        {"a.csv.gz": gzip.compress(b"id,title,weight\n1,a,2.2\n"), "b.tsv": "Weight\ttitle\tid\n1.299\tb\t2\n"},
        WEIGHT,
        {"source": "*sv*"},
        build_cells(2.2, 1.299),
    ),
    "decimal_comma_from_other_cells": Case(
        {"p.csv": "id;title;weight\n1;a;1.299\n2;a;1.234,5\n3;a;1,5 kg\n4;a;-"},
        WEIGHT,
        {"placeholders": ["-"]},
        build_cells(1299.0, 1234.5, "1,5 kg", None),
    ),
    "decimal_comma_from_language": Case(
        {"p.csv": "id;title;weight\n1;a;1.299"}, WEIGHT, {"language": "es"}, build_cells(1299.0)
    ),
    "decimal_option_in_parquet": Case(build_parquet(weight=["1,299"]), WEIGHT, {"decimal": ","}, build_cells(1.299)),
    "numeric_placeholder_in_csv": Case(
        {"p.csv": "id,title,weight\n1,a,999.0\n2,a,2.0"}, WEIGHT, {"placeholders": [999]}, build_cells(None, 2.0)
    ),
    "json_mixed_types": Case(
        {
            "p.jsonl": format_json_lines({"weight": 1.299}, {"weight": "2 kg"}, {"weight": 2.5}, {})
            + '\n\n{"id": 9, "tit'
        },
        WEIGHT,
        {"language": "de"},
        build_cells(1.299, "2 kg", 2.5, None),
        [(None, None, "malformed_row", '{"id": 9, "tit')],
    ),
    "json_nested_bare_numbers": Case(
        {"p.jsonl": format_json_lines({"specs": [build_entry("1.299")]}, {"specs": [build_entry("2.5", "lb")]})},
        NESTED_WEIGHT,
        {"language": "de"},
        build_cells((1.299, "kg"), (2.5, "lb")),
    ),
    "rejects": Case(
        {"p.csv": f"id,title,locale\n1,a,\n2,b,\n2,c,\n\u200e,d,\n4,e,klingon\n5,{'x' * (MAX_TEXT_LENGTH + 1)},\n"},
        catalog={"language_column": "locale"},
        expected={"texts": [[("title", None, "a", False)]]},
        rejects=[
            ("2", None, "duplicate_id", "2 rows have this id"),
            ("2", None, "duplicate_id", "2 rows have this id"),
            ("\u200e", None, "null_id", "d"),
            ("4", None, "unknown_language", "klingon"),
            ("5", None, "text_too_long", f"title has {MAX_TEXT_LENGTH + 1} characters; the limit is {MAX_TEXT_LENGTH}"),
        ],
    ),
    "long_table": Case(
        {
            "p.parquet": {"id": [1, 2, 3], "title": ["a", "b", "c"]},
            "v.csv": "sku;attribute;value;unit\n1;Net Weight;2,2;lb\n1;net_weight;2,2;lb\n2;net weight;8 kg;\n"
            "2;net weight;16;kg\n3;colour;red;\n3;net weight;-;\n9;net weight;4;\n",
        },
        {"weight": {"unit": "kg", "column": "net weight"}},
        {"values": {"source": "v.csv", "id": "sku"}, "placeholders": ["-"]},
        build_cells((2.2, "lb"), "16.0 kg | 8 kg", None),
        [(None, "weight", "unknown_id", 'no product has the id {"id":"9"}')],
    ),
}


def build_path_case(column, specs, error):
    return Case(build_parquet(specs=specs), {"weight": {"unit": "kg", "column": column}}, error=error)


ERROR_CASES = {
    "misspelled_column": Case(
        build_parquet(a=[1]), catalog={"text": "titel"}, error="catalog.text: .* 'titel'. Did you mean 'title'"
    ),
    "ambiguous_name": Case(
        build_parquet(**{"Size A": [1], "size_a": [2]}), catalog={"category": "size a"}, error="could be any of"
    ),
    "struct_as_cell": build_path_case("specs", [{"ram": "8"}], "column: OUTER.INNER"),
    "misspelled_field": build_path_case("specs.rom", [{"ram": "8"}], "'specs' has no field 'rom'. Did you mean 'ram'"),
    "field_of_scalar": build_path_case("specs.Color.value", [{"Color": "red"}], "'specs.Color' holds single values"),
    "field_of_map_value": build_path_case(
        "specs.Color.value", pa.array([[("Color", "red")]], STRING_MAP), "'specs.Color' holds single values"
    ),
    "entry_name_in_other_case": build_path_case(
        "specs.Weight.value", [[build_entry(1.0)]], "no row has an entry .* Did you mean 'weight'"
    ),
    "misspelled_entry_field": build_path_case(
        "specs.weight.values", [[build_entry(1.0)]], "'specs.weight' has no field 'values'"
    ),
    "unnamed_entries": build_path_case(
        "specs.weight.value", [[{"code": "weight", "value": 1}]], "none of the fields name, key"
    ),
    "no_known_language": Case(
        build_parquet(a=[1]), catalog={"language_column": "title"}, error="'a' is not a language code"
    ),
    "ambiguous_decimal": Case({"p.csv": "id;title;weight\n1;a;1,299"}, WEIGHT, error="'1,299' in `weight` .*`decimal"),
    "no_rows": Case({"p.csv": "id,title\n"}, error="no readable row"),
    "corrupt_parquet": Case({"p.parquet": "text"}, error="Cannot read .*p.parquet"),
    "unknown_extension": Case({"p.dat": "id,title"}, error="Set `format`"),
    "json_document": Case({"p.json": '[\n{"id": 1}\n]'}, error="not JSON Lines"),
}


def write_case(case, directory):
    for name, content in case.files.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, dict):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        elif path.suffix:
            pq.write_table(pa.table(content), path)
        else:
            write_deltalake(path, pa.table(content))
    catalog = {"source": next(iter(case.files)), "id": "id", "text": "title", **case.catalog}
    (path := directory / "config.yaml").write_text(json.dumps({"catalog": catalog, "attributes": case.attributes}))
    return load_config(path)


class PandasReader:
    def read_catalog(self, config):
        products, rejects = read_catalog(config)
        rows = [tuple(None if pd.isna(value) else value for value in row) for row in rejects.itertuples(index=False)]
        return build_training_batch(products, config, {}).to_pylist(), rows

    def convert_frame(self, config):
        batch, attribute_names = build_product_batch(pd.read_parquet(config.catalog.source), config, {})
        return batch.to_pylist(), attribute_names


@dataclass
class SparkReader:
    spark: object

    def read_catalog(self, config):
        from latexspark.spark.catalog.reader import read_catalog

        catalog = read_catalog(self.spark, config)
        rejects = [(row.key[0], row.attribute, row.reason, row.detail) for row in catalog.rejects.collect()]
        return self._collect_products(catalog.products), rejects

    def convert_frame(self, config):
        from latexspark.spark.catalog.reader import convert_to_products

        products, attribute_names = convert_to_products(self.spark.read.parquet(config.catalog.source), config)
        return self._collect_products(products), attribute_names

    def _collect_products(self, products):
        return [row.asDict(recursive=True) for row in sorted(products.collect(), key=lambda row: row.key)]


@pytest.fixture(params=["pandas", "spark"])
def reader(request):
    return PandasReader() if request.param == "pandas" else SparkReader(request.getfixturevalue("spark"))


def select_columns(products, names):
    def convert_value(value):
        return [tuple(entry.values()) for entry in value] if isinstance(value, list) else value

    assert all(set(PRODUCT.names) <= set(product) for product in products)
    return {name: [convert_value(product[name]) for product in products] for name in names}


@pytest.mark.parametrize("name", [*FRAME_CASES, *FILE_CASES])
def test_catalog_gives_the_expected_products_and_rejects(reader, tmp_path, name):
    case = (FRAME_CASES | FILE_CASES)[name]
    products, rejects = reader.read_catalog(write_case(case, tmp_path))
    assert select_columns(products, case.expected) == case.expected
    assert sorted(rejects, key=str) == sorted(case.rejects, key=str)


@pytest.mark.parametrize("name", FRAME_CASES)
def test_frame_gives_the_expected_products(reader, tmp_path, name):
    case = FRAME_CASES[name]
    products, attribute_names = reader.convert_frame(write_case(case, tmp_path))
    assert (select_columns(products, case.expected), attribute_names) == (case.expected, list(case.attributes))


def test_frame_needs_only_the_id_and_text_columns(reader, tmp_path):
    attributes = {"weight": {"unit": "kg", "unit_column": "absent"}, "size": {"unit": "cm"}, "absent": {"unit": "W"}}
    case = Case(build_parquet(weight=[1.0], size=[2.0]), attributes, {"category": "absent", "label_where": "absent"})
    products, attribute_names = reader.convert_frame(write_case(case, tmp_path))
    assert attribute_names == ["size"]
    assert select_columns(products, ["cells", "trusted"]) == {"cells": [[("size", None, 2.0, None)]], "trusted": [True]}


@pytest.mark.parametrize("name", ERROR_CASES)
def test_invalid_catalog_raises_with_the_cause(reader, tmp_path, name):
    config = write_case(ERROR_CASES[name], tmp_path)
    with pytest.raises(InputError, match=ERROR_CASES[name].error):
        reader.read_catalog(config)
