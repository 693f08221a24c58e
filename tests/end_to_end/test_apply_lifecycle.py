"""The life of a fill: repeated runs of `apply`, people's edits, crashes and other writers."""

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from latexspark.cli import main
from latexspark.errors import InputError
from latexspark.spark.write_back import commands
from latexspark.spark.write_back.merge import merge_changes
from tests.support.fabricated_job import FabricatedJob

pytestmark = pytest.mark.end_to_end

SCHEMA = "id string, title string, ram string, price int"


class SimulatedCrash(BaseException):
    pass


@pytest.fixture
def job(spark, tmp_path):
    return FabricatedJob(spark, tmp_path, {"ram": {"unit": "GB"}})


def create_empty_products(job, product_ids):
    job.create_catalog(SCHEMA, [{"id": product_id} for product_id in product_ids])
    job.write_extractions(*((product_id, "ram", 16) for product_id in product_ids))


def crash_apply(job, monkeypatch, *, before_crash):
    """Run `apply` with `before_crash` in place of its merge, and leave its plan pending."""

    def crash(*arguments):
        before_crash(*arguments)
        raise SimulatedCrash

    with monkeypatch.context() as patch, pytest.raises(SimulatedCrash):
        patch.setattr(commands, "merge_changes", crash)
        job.apply()


def expire_history(job):
    """Delete the commits before a new checkpoint, as Delta's log cleanup does."""
    for price in ("1", "2"):
        job.update_product("a", price=price)
    DeltaTable(job.catalog_path).create_checkpoint()
    for commit_file in sorted(job.catalog_path.glob("_delta_log/*.json"))[:-1]:
        commit_file.unlink()


def test_fills_follow_the_text_and_yield_to_people(job, tmp_path):
    product_ids = ["kept", "updated", "withdrawn", "cleared", "replaced", "doubted", "unread"]
    job.create_catalog(SCHEMA, [{"id": product_id, "ram": "-"} for product_id in product_ids])
    job.write_extractions(*((product_id, "ram", 16) for product_id in product_ids))
    job.apply()
    (change,) = (row for row in job.read_change_log() if row["id"] == "kept")
    expected = {"old_value": "-", "new_value": "16 GB", "evidence": "says 16", "model_id": "m1", "state": "applied"}
    assert expected.items() <= change.items()
    (run,) = pq.read_table(DeltaTable(job.output_directory / "runs").file_uris()).to_pylist()
    assert (run["command"], run["input_version"], run["changed"]) == ("apply", 0, len(product_ids))

    for product_id in ("updated", "withdrawn", "unread"):
        job.update_product(product_id, title="'new'")
    job.update_product("cleared", ram="''")
    job.update_product("replaced", ram="'8 GB'", title="'new'")
    job.output_directory = tmp_path / "another out"
    job.write_extractions(
        *((product_id, "ram", 16) for product_id in ("kept", "cleared", "unread")),
        *((product_id, "ram", 32, {"title": "new"}) for product_id in ("updated", "replaced")),
        ("withdrawn", "ram", 16, {"title": "new", "reason": "low_confidence"}),
        ("doubted", "ram", 16, {"reason": "low_confidence"}),
    )
    outcomes = {("updated", "ram"): "update", ("withdrawn", "ram"): "withdraw", ("cleared", "ram"): "cleared"}
    assert job.apply() == outcomes
    first_cells = dict.fromkeys(product_ids, "16 GB") | {"cleared": "", "replaced": "8 GB"}
    assert job.read_column("ram") == first_cells | {"updated": "32 GB", "withdrawn": "-"}

    job.update_product("updated", price="5")
    job.undo()
    assert job.read_column("ram") == first_cells
    assert job.read_column("price")["updated"] == 5
    version = job.get_catalog_version()
    assert job.undo() == {}
    assert job.apply(refill=True) == dict.fromkeys(outcomes, "undone") | {("cleared", "ram"): "cleared"}
    assert job.get_catalog_version() == version
    assert job.apply(force_refill=True, dry_run=True) == outcomes | {("cleared", "ram"): "fill"}


def test_command_line_shows_and_stops_without_writing(job, capsys):
    job.create_catalog(SCHEMA, [{"id": "a"}, {"id": "b", "ram": "8 GB"}, {"id": "c", "ram": "4 GB"}])
    conflict = {"status": "conflicts"}
    job.write_extractions(
        ("a", "ram", 16), ("b", "ram", 32, conflict), ("c", "ram", 64, conflict | {"confidence": 0.99})
    )
    files, arguments = set(job.catalog_path.rglob("*")), [str(job.save_config()), "-o", str(job.output_directory)]

    main(["apply", *arguments, "--dry-run"])
    assert 'a ram fill null "16 GB" says 16' in " ".join(capsys.readouterr().out.split())
    for command, cause in [(["apply", "--max-changes", "0"], "would change 1 cells"), (["undo"], "nothing to undo")]:
        with pytest.raises(SystemExit, match="2"):
            main([*command, *arguments])
        assert cause in capsys.readouterr().err
    main(["conflicts", *arguments])
    assert "c ram 4 GB 64 GB says 64 0.99 b ram 8 GB 32 GB" in " ".join(capsys.readouterr().out.split())
    assert set(job.catalog_path.rglob("*")) == files


def test_concurrent_edit_of_a_planned_cell_stops_the_merge(job, monkeypatch):
    create_empty_products(job, "ab")

    def edit_then_merge(*arguments):
        job.update_product("a", ram="'16 GB'")
        merge_changes(*arguments)

    monkeypatch.setattr(commands, "merge_changes", edit_then_merge)
    with pytest.raises(InputError, match="Another writer"):
        job.apply()
    assert job.read_column("ram") == {"a": "16 GB", "b": None}
    assert {row["state"] for row in job.read_change_log()} == {"abandoned"}


@pytest.mark.parametrize("is_history_expired", [False, True])
def test_crash_after_the_merge_leaves_a_run_that_can_be_undone(job, monkeypatch, is_history_expired):
    create_empty_products(job, "abc")

    def edit_then_merge(*arguments):
        job.update_product("b", price="5")
        merge_changes(*arguments)

    crash_apply(job, monkeypatch, before_crash=edit_then_merge)
    assert {row["state"] for row in job.read_change_log()} == {"pending"}
    job.update_product("c", ram="'8 GB'")
    if is_history_expired:
        expire_history(job)

    assert job.undo() == {("a", "ram"): "undo", ("b", "ram"): "undo", ("c", "ram"): "edited"}
    assert job.read_column("ram") == {"a": None, "b": None, "c": "8 GB"}
    assert job.read_column("price")["b"] == 5
    assert {row["state"] for row in job.read_change_log()} == {"applied"}


def test_unmerged_plan_is_abandoned_after_the_history_expires(job, monkeypatch):
    create_empty_products(job, "abc")
    crash_apply(job, monkeypatch, before_crash=lambda *arguments: None)
    job.update_product("c", ram="'16 GB'")
    expire_history(job)

    assert job.apply() == {("a", "ram"): "fill", ("b", "ram"): "fill"}
    assert sorted(row["state"] for row in job.read_change_log()) == ["abandoned"] * 3 + ["applied"] * 2


def test_thousand_attributes_are_filled_and_undone(spark, tmp_path):
    columns = [f"column_{index}" for index in range(500)]
    keys = [f"key_{index}" for index in range(250)]
    fields = [f"field_{index}" for index in range(250)]
    attributes = {name: {"unit": "kg"} for name in columns}
    attributes |= {name: {"unit": "kg", "column": f"specs.{name}"} for name in keys}
    attributes |= {name: {"unit": "kg", "column": f"sizes.{name}"} for name in fields}
    job = FabricatedJob(spark, tmp_path, attributes)
    column_types, field_types = (", ".join(f"{name} double" for name in names) for names in (columns, fields))
    schema = f"id string, title string, specs map<string, double>, sizes struct<{field_types}>, {column_types}"
    job.create_catalog(schema, [{"id": "a"}])
    original_products = job.read_products()
    expected = {name: index + 1 for index, name in enumerate(attributes)}
    job.write_extractions(*(("a", name, value) for name, value in expected.items()))

    job.apply()
    product = job.read_products()["a"]
    assert {name: product[name] for name in columns} | dict(product["specs"]) | product["sizes"] == expected
    job.undo()
    assert job.read_products() == original_products
