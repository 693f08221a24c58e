"""What a release stored opens, whole, in every later one. The files in tests/data/format_1 never change."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

import latexspark

FORMAT_1 = Path(__file__).parents[1] / "data/format_1"
MODEL_DIRECTORY = next(FORMAT_1.glob("wide/output/models/*/model.json")).parent
DETECTOR_DIRECTORY = next(FORMAT_1.glob("wide/output/models/*/detector.json")).parent


def read_rows(table_directory, version=None):
    rows = pq.read_table(DeltaTable(table_directory, version=version).file_uris()).to_pylist()
    return sorted(rows, key=lambda row: (row["id"], row.get("attribute", "")))


def list_records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.fixture
def stored_copy(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "format_1")


@pytest.mark.parametrize(
    ("model_directory", "sample_prefix"),
    [(MODEL_DIRECTORY, "wide/sample_"), (FORMAT_1 / "quantity_model", "quantity_model/")],
    ids=["every_type", "quantities"],
)
def test_model_gives_the_recorded_extractions(model_directory, sample_prefix):
    products, expected = (
        pd.read_json(FORMAT_1 / f"{sample_prefix}{name}.jsonl", lines=True, dtype=False)
        for name in ("products", "extractions")
    )
    actual = latexspark.Extractor.load(model_directory).extract(products)[expected.columns]
    assert list_records(actual) == [pytest.approx(record, abs=0.005) for record in list_records(expected)]


def test_detector_finds_the_recorded_comparison():
    pytest.importorskip("spacy")
    (expected,) = read_rows(FORMAT_1 / "wide/output/comparisons")
    ((actual,),) = latexspark.ComparisonFinder.load(DETECTOR_DIRECTORY).find(["The S2 has a larger lens than the D70."])
    expected_texts = [expected[name]["text"] for name in ("predicate", "entity1", "entity2", "aspect")]
    assert [span.text for span in actual.elements] == expected_texts
    assert (actual.label, actual.confidence) == (expected["label"], pytest.approx(expected["confidence"], abs=0.005))


@pytest.mark.compatibility
def test_pinned_backfill_updates_the_stored_output_directory(spark, stored_copy):
    config, output = stored_copy / "wide/config.yaml", stored_copy / "wide/output"
    config.write_text(f"{config.read_text()}model: output/models/{MODEL_DIRECTORY.name}\n")
    stored_rows, stored_run_count = read_rows(output / "extractions"), DeltaTable(output / "runs").version() + 1

    latexspark.backfill(spark, config, output)

    # The cells that were missing have been filled since.
    expected = [row | {"status": "agrees"} if row["status"] == "missing" else row for row in stored_rows]
    actual = [{name: row[name] for name in stored_rows[0]} for row in read_rows(output / "extractions")]
    assert actual == [pytest.approx(row, abs=0.005) for row in expected]
    assert spark.read.format("delta").load(str(output / "runs")).count() == stored_run_count + 1


@pytest.mark.compatibility
@pytest.mark.parametrize(("shape", "cell_table"), [("wide", "products"), ("long", "values")])
def test_undo_restores_the_cells_of_the_stored_apply(spark, stored_copy, shape, cell_table):
    table_directory = stored_copy / shape / cell_table
    original_rows = read_rows(table_directory, version=0)
    assert read_rows(table_directory) != original_rows

    latexspark.undo(spark, stored_copy / shape / "config.yaml", stored_copy / shape / "output")

    assert read_rows(table_directory) == original_rows
