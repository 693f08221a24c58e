"""Categorical, boolean and multi-valued attributes, from training to `undo`, in typed Delta columns."""

from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from deltalake import DeltaTable, write_deltalake

import latexspark
from tests.support.frames import NAMES

pytestmark = pytest.mark.end_to_end

ATTRIBUTES = {
    "pattern": {"type": "categorical"},
    "waterproof": {"type": "boolean"},
    "fabrics": {"type": "categorical", "multiple": True},
}


def generate_jacket(random, index):
    pattern, is_waterproof = random.choice(["Striped", "Plain", "Floral"]), random.random() < 0.5
    fabrics = sorted(random.sample(["Cotton", "Wool", "Nylon", "Linen"], random.randint(1, 2)))
    claim = "waterproof" if is_waterproof else "not waterproof"
    title = f"{' '.join(random.sample(NAMES, 2))} {pattern.lower()} jacket in {' and '.join(fabrics).lower()}, {claim}"
    return {"id": index, "title": title, "pattern": pattern, "waterproof": is_waterproof, "fabrics": fabrics}


def read_rows(table_directory, sort_key="id"):
    return pq.read_table(DeltaTable(table_directory).file_uris()).sort_by(sort_key).to_pylist()


def test_empty_cells_are_filled_counted_and_restored(spark, tmp_path):
    random = Random(0)
    expected = [generate_jacket(random, index) for index in range(200)]
    original = [row if row["id"] % 4 else row | dict.fromkeys(ATTRIBUTES) for row in expected]
    write_deltalake(tmp_path / "products", pa.Table.from_pylist(original))
    config, output = tmp_path / "config.yaml", tmp_path / "out"
    catalog = {"source": "products", "id": "id", "text": "title"}
    config.write_text(yaml.safe_dump({"catalog": catalog, "attributes": ATTRIBUTES}))

    latexspark.backfill(spark, config, output)
    (run,) = read_rows(output / "runs", "started")
    assert {each["attribute"]: each["can_fill"] for each in run["attributes"]} == dict.fromkeys(ATTRIBUTES, 50)

    latexspark.apply(spark, config, output)
    assert [row | {"fabrics": sorted(row["fabrics"])} for row in read_rows(tmp_path / "products")] == expected

    latexspark.undo(spark, config, output)
    assert read_rows(tmp_path / "products") == original
