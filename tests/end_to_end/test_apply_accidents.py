"""Ordinary accidents of a nightly pipeline harm neither the catalog nor its fills."""

import shutil

import pyarrow as pa
import pytest
import yaml
from deltalake import DeltaTable

from latexspark.errors import InputError
from tests.support.fabricated_job import WriteBackJob
from tests.support.kettle_job import ATTRIBUTES, MODEL_DIRECTORY, UNINFORMATIVE_DESCRIPTION, KettleJob

pytestmark = pytest.mark.end_to_end

EMPTY_COUNT, FILLED_COUNT = 16, 8
FILLS = {(product_id, name) for product_id in range(EMPTY_COUNT) for name in ATTRIBUTES}


@pytest.fixture(scope="module")
def extracted_template(spark, tmp_path_factory):
    job = KettleJob(spark, tmp_path_factory.mktemp("extracted"))
    job.create_catalog(EMPTY_COUNT, FILLED_COUNT)
    job.backfill()
    return job


@pytest.fixture(scope="module")
def applied_template(extracted_template, tmp_path_factory):
    job = extracted_template.copy_to(tmp_path_factory.mktemp("applied"))
    assert job.apply() == dict.fromkeys(FILLS, "fill")
    return job


@pytest.fixture
def extracted_job(extracted_template, tmp_path):
    return extracted_template.copy_to(tmp_path)


@pytest.fixture
def applied_job(applied_template, tmp_path):
    return applied_template.copy_to(tmp_path)


def set_descriptions(job, descriptions):
    products = job.read_products().values()
    job.overwrite_catalog(row | {"description": descriptions[row["id"] % len(descriptions)]} for row in products)


def reload_without_fills(job):
    no_cells = dict.fromkeys(ATTRIBUTES)
    job.overwrite_catalog(row | no_cells if row["id"] < EMPTY_COUNT else row for row in job.read_products().values())


def test_only_the_products_and_attributes_that_were_read_lose_their_fills(applied_job, tmp_path):
    job, cells = applied_job, applied_job.read_cells()
    set_descriptions(job, [UNINFORMATIVE_DESCRIPTION])
    job.output_directory = tmp_path / "narrowed"
    job.extract(where="id < 2", attributes=["power"])

    withdrawn = {(0, "power"), (1, "power")}
    assert job.apply() == dict.fromkeys(withdrawn, "withdraw")
    assert job.read_cells() == {cell: value for cell, value in cells.items() if cell not in withdrawn}


def test_blank_descriptions_withdraw_nothing(applied_job, tmp_path):
    job = applied_job
    set_descriptions(job, [None, "", " \n", "<p>&nbsp;</p>", "N/A"])
    job.output_directory = tmp_path / "without an earlier run"
    job.extract()
    assert job.apply() == {}


def test_withdrawal_of_most_fills_needs_accept_shift(applied_job):
    job, cells = applied_job, applied_job.read_cells()
    set_descriptions(job, [UNINFORMATIVE_DESCRIPTION])
    job.extract()

    with pytest.raises(InputError, match=r"withdraw 32 of the catalog's 32 fills.*--accept-shift"):
        job.apply()
    assert job.read_cells() == cells
    assert job.apply(accept_shift=True) == dict.fromkeys(FILLS, "withdraw")


@pytest.mark.parametrize("rule", [{"min_confidence": 0.999}, {"max": 2100}, {"allowed": [2000]}])
def test_tightened_rule_stops_apply(extracted_job, rule):
    extracted_job.config["attributes"]["power"] |= rule
    with pytest.raises(InputError, match=r"of power have changed.*Run `backfill`"):
        extracted_job.apply()
    assert extracted_job.get_catalog_version() == 0


def test_tightened_rule_stops_apply_on_a_first_release_output_directory(spark, tmp_path):
    directory = shutil.copytree(MODEL_DIRECTORY.with_name("wide"), tmp_path / "wide")
    config = yaml.safe_load((directory / "config.yaml").read_text())
    config["attributes"]["weight"]["max"] = 1
    job = WriteBackJob(spark, directory, config)
    job.output_directory = directory / "output"
    with pytest.raises(InputError, match="`min_confidence` of weight have changed"):
        job.apply()


def test_tightened_rule_holds_only_for_the_products_that_were_read_again(extracted_job):
    job = extracted_job
    job.config["attributes"]["power"]["max"] = 2000
    job.extract(where="id < 2")

    with pytest.raises(InputError, match="of power have changed"):
        job.apply()
    assert job.apply(where="id < 2", dry_run=True).keys() == {(0, "power"), (0, "weight"), (1, "weight")}


def test_column_in_another_unit_is_not_written(extracted_job, caplog):
    job = extracted_job
    job.overwrite_catalog(job.read_products().values(), power=pa.float64())
    DeltaTable(job.catalog_path).update({"power": "power / 1000"})

    assert job.apply() == {cell: "unit_mismatch" if cell[1] == "power" else "fill" for cell in FILLS}
    assert "8 of the 8 numbers" in caplog.text
    assert "about 1000 times smaller" in caplog.text


def test_reload_is_repaired_without_overriding_people(applied_job):
    job, cells = applied_job, applied_job.read_cells()
    job.undo(where="id = 0")
    job.update_product(1, power="NULL")
    job.update_product(2, power="1234")
    reload_without_fills(job)

    outcomes = dict.fromkeys([(0, "power"), (0, "weight")], "undone")
    outcomes |= dict.fromkeys([(1, "power"), (2, "power")], "cleared")
    assert job.apply() == dict.fromkeys(FILLS, "fill") | outcomes
    assert job.read_cells() == {cell: value for cell, value in cells.items() if cell not in outcomes}


def test_reload_without_readable_history_waits_for_refill(applied_job):
    job = applied_job
    job.update_product(1, power="NULL")
    assert job.apply() == {(1, "power"): "cleared"}
    reload_without_fills(job)
    DeltaTable(job.catalog_path).vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)

    assert job.apply() == dict.fromkeys(FILLS, "emptied") | {(1, "power"): "cleared"}
    assert job.apply(refill=True, dry_run=True) == dict.fromkeys(FILLS, "fill") | {(1, "power"): "cleared"}


def test_fills_stay_ours_after_columns_and_id_are_widened(applied_job):
    job = applied_job
    job.overwrite_catalog(job.read_products().values(), id=pa.int64(), power=pa.float64(), weight=pa.float64())

    assert job.list_training_cells() == job.read_cells().keys() - FILLS
    assert job.apply(dry_run=True) == {}
    assert job.undo() == dict.fromkeys(FILLS, "undo")
    assert not job.read_cells().keys() & FILLS


def test_fills_stay_ours_after_column_and_id_are_renamed(applied_job, spark):
    job = applied_job
    spark.sql(f"ALTER TABLE {job.catalog_sql} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    for old_name, new_name in [("power", "wattage"), ("id", "sku")]:
        spark.sql(f"ALTER TABLE {job.catalog_sql} RENAME COLUMN {old_name} TO {new_name}")
    job.config["catalog"]["id"] = "sku"
    job.config["attributes"]["wattage"] = job.config["attributes"].pop("power")

    assert job.undo() == {(sku, name): "undo" for sku in range(EMPTY_COUNT) for name in ("weight", "wattage")}
    assert spark.sql(f"SELECT count(wattage), count(weight) FROM {job.catalog_sql}").first() == (8, 8)
    assert {row["column"] for row in job.read_change_log()} == {"weight", "wattage"}
