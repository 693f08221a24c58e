"""One catalog, in each shape and file form, gives the same products."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from latexspark.catalog.schema import PRODUCT, compute_text_hash
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.product_columns import build_text_hash_column
from latexspark.spark.catalog.reader import convert_to_products, read_catalog

TITLES = {"007": 'Café laptop 15.6", slim 😀', "8": "Two\nlines", "9": None}
CELLS = [("007", "screen", 15.6, None), ("007", "weight", 2.2, "lb"), ("8", "weight", 1.299, "kg")]
WIDE = [
    {"id": "007", "title": TITLES["007"], "screen": 15.6, "weight": 2.2, "weight_unit": "lb"},
    {"id": "8", "title": TITLES["8"], "screen": None, "weight": 1.299, "weight_unit": "kg"},
    {"id": "9", "title": None, "screen": None, "weight": None, "weight_unit": None},
]
BARE = [{"id": id_, "title": title} for id_, title in TITLES.items()]
EXPECTED = [
    {
        "key": {"id": id_},
        "texts": [{"field": "title", "item": None, "text": title, "shared": False}] if title else [],
        "language": "en",
        "category": None,
        "family": None,
        "trusted": True,
        "corrections": [],
        "cells": [
            {"attribute": name, "text": None, "number": number, "unit": unit}
            for owner, name, number, unit in CELLS
            if owner == id_
        ],
    }
    for id_, title in TITLES.items()
]


def create_config(source, screen=None, weight=None, **catalog):
    return JobConfig(
        catalog={"source": source and str(source), "id": "id", "text": "title", **catalog},
        attributes={
            "screen": {"unit": "inch", **(screen or {})},
            "weight": {"unit": "kg", **({"unit_column": "weight_unit"} if weight is None else weight)},
        },
    )


def write_parquet(path, rows, **types):
    columns = {name: pa.array([row[name] for row in rows], types.get(name)) for name in rows[0]}
    pq.write_table(pa.table(columns), path)
    return path


def write_text(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    return path


def entries(id_):
    return [(name, {"value": number, "unit": unit}) for owner, name, number, unit in CELLS if owner == id_]


IN_SPECS = {
    "screen": {"column": "specs.screen.value"},
    "weight": {"column": "specs.weight.value", "unit_column": "specs.weight.unit"},
}


def write_float32_parquet(directory, spark):
    rows = [row | {"screen": row["screen"] or float("nan")} for row in WIDE]
    return create_config(write_parquet(directory / "shop [2] é.parquet", rows, screen=pa.float32()))


def write_delta(directory, spark):
    write_deltalake(directory / "products", pa.Table.from_pylist(WIDE))
    return create_config(directory / "products")


def write_table_name(directory, spark):
    spark.read.parquet(str(write_parquet(directory / "p.parquet", WIDE))).createOrReplaceTempView("shop_products")
    return create_config(None, table="shop_products")


def write_nested(directory, spark):
    rows = [row | {"specs": dict(entries(row["id"]))} for row in BARE]
    return create_config(write_parquet(directory / "p.parquet", rows), **IN_SPECS)


def write_map_entries(directory, spark):
    kind = pa.map_(pa.string(), pa.struct({"value": pa.float64(), "unit": pa.string()}))
    rows = [row | {"specs": entries(row["id"])} for row in BARE]
    return create_config(write_parquet(directory / "p.parquet", rows, specs=kind), **IN_SPECS)


def write_json_list_entries(directory, spark):
    rows = [row | {"specs": [{"name": name, **entry} for name, entry in entries(row["id"])]} for row in BARE]
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    return create_config(write_text(directory / "p.jsonl", lines, "utf-8-sig"), **IN_SPECS)


def write_long_table(directory, spark):
    values = "sku,attribute,value,unit\n007,Screen,15.6,\n007,kg,2.2,lb\n8,kg,1.299,kg\n8,kg,1.299,kg\n9,color,red,\n"
    values_config = {"source": str(write_text(directory / "values.csv", values)), "id": "sku"}
    return create_config(write_parquet(directory / "p.parquet", BARE), weight={"column": "kg"}, values=values_config)


def write_german_excel(directory, spark):
    content = (
        "ID;Title;Screen;Weight;Weight Unit;Item No.\r\n"
        '007;"Café laptop 15.6"", slim 😀";15,6;2,2;lb;1\r\n;;;;;\r\n8;"Two\nlines";-;1,299;kg;2\r\n9;;;;;3\r\n'
    )
    return create_config(write_text(directory / "my shop [1].csv", content, "utf-8-sig"), placeholders=["-"])


def write_csv_directory_with_headers_in_two_orders(directory, spark):
    first = 'id,title,screen,weight,weight_unit\n007,"Café laptop 15.6"", slim 😀",15.6,2.2,lb\n'
    (directory / "a.csv.gz").write_bytes(gzip.compress(first.encode()))
    write_text(directory / "b.tsv", 'weight\tweight_unit\ttitle\tid\n1.299\tkg\t"Two\nlines"\t8\n\t\t\t9\n')
    return create_config(directory)


def collect_products(products):
    return sorted((row.asDict(recursive=True) for row in products.collect()), key=lambda row: row["key"]["id"])


@pytest.mark.parametrize(
    "shape",
    [
        write_float32_parquet,
        write_delta,
        write_table_name,
        write_nested,
        write_map_entries,
        write_json_list_entries,
        write_long_table,
        write_german_excel,
        write_csv_directory_with_headers_in_two_orders,
    ],
)
def test_every_shape_gives_the_same_products(spark, tmp_path, shape):
    assert collect_products(read_catalog(spark, shape(tmp_path, spark)).products) == EXPECTED


def test_a_callers_frame_needs_only_ids_and_text(spark, tmp_path):
    rows = [{"id": row["id"], "title": row["title"], "screen": row["screen"], "weight": 1.0} for row in WIDE]
    frame = spark.read.parquet(str(write_parquet(tmp_path / "p.parquet", rows)))
    products, given = convert_to_products(
        frame, create_config("unread.csv", category="absent", label_where="absent = 1")
    )

    assert given == ["screen"]  # a weight without its unit column is not taken for kilograms
    assert products.columns == ["key", *PRODUCT.names]
    assert collect_products(products.withColumn("hash", build_text_hash_column())) == [
        product
        | {
            "cells": [cell for cell in product["cells"] if cell["attribute"] == "screen"],
            "hash": compute_text_hash(entry["text"] for entry in product["texts"]),
        }
        for product in EXPECTED
    ]


def test_a_json_number_beside_decimal_commas_is_not_read_as_thousands(spark, tmp_path):
    rows = [{"id": index, "title": "a", "weight": weight} for index, weight in enumerate([1.299, "1,5"])]
    source = write_text(tmp_path / "p.jsonl", "\n".join(map(json.dumps, rows)))
    catalog = {"source": str(source), "id": "id", "text": "title", "language": "de"}
    with pytest.raises(InputError, match=r"'1\.299' in `weight` could be a JSON number"):
        read_catalog(spark, JobConfig(catalog=catalog, attributes={"weight": {"unit": "kg"}}))
