"""`apply` fills a cell of every type and shape, and `undo` restores exactly the original rows."""

from decimal import Decimal

import pytest
from deltalake import DeltaTable

from latexspark.errors import InputError
from latexspark.spark.catalog.column_paths import resolve_path
from latexspark.spark.write_back.nested_updates import NestedColumns
from tests.support.fabricated_job import FabricatedJob, create_frame, read_rows

pytestmark = pytest.mark.end_to_end

KG = {"unit": "kg"}


def test_types_and_limits(spark, tmp_path):
    attributes = dict.fromkeys(("words", "whole", "real", "fixed", "short", "low", "high"), KG)
    attributes |= {"brand": {"type": "text"}}
    job = FabricatedJob(spark, tmp_path, attributes, language_column="locale")
    columns = """id string, title string, locale string, words string, whole tinyint, real float, fixed decimal(4,2),
        short varchar(5), low double, high double, brand array<string>"""
    spark.sql(f"""
        CREATE TABLE {job.catalog_sql} ({columns}) USING delta TBLPROPERTIES (
            'delta.constraints.light' = 'low IS NULL OR low < 100',
            'delta.constraints.ordered' = 'low IS NULL OR high IS NULL OR low <= high')""")
    rows = [
        {"id": "a", "words": " - ", "whole": 0, "real": "NaN", "brand": []},
        {"id": "b", "locale": "de", "words": ""},
        {"id": "c", "words": "ask us", "whole": 7},
        {"id": "edited", "title": "other text"},
        {"id": "twin"},
        {"id": "twin"},
    ]
    rows = create_frame(
        spark,
        columns.replace("varchar(5)", "string"),
        [{"title": "text", **row} for row in rows],
    )
    rows.write.format("delta").mode("append").save(str(job.catalog_path))
    original_rows, version = repr(sorted(job.read_products().items())), job.get_catalog_version()
    expected = {
        ("a", "words", 1.299): "fill",
        ("a", "whole", 16): "fill",
        ("a", "real", 15.6): "fill",
        ("a", "fixed", 15.6): "fill",
        ("a", "short", 16): "fill",
        ("a", "low", 500): "check_constraint",
        ("a", "high", 600): "fill",
        ("a", "brand", 'O\'Neill "x"'): "fill",
        ("b", "words", 1.299): "fill",
        ("b", "whole", 15.6): "does_not_fit",
        ("b", "fixed", 1.299): "does_not_fit",
        ("b", "short", 15.6): "does_not_fit",
        ("c", "words", 5): None,
        ("c", "whole", 5): None,
        ("c", "fixed", 100): "does_not_fit",
        ("c", "low", 9): "check_constraint",
        ("c", "high", 8): "check_constraint",
        ("edited", "words", 5): "text_changed",
        ("twin", "words", 5): None,
    }
    job.write_extractions(*expected, ("c", "real", 5, {"reason": "low_confidence"}))

    assert job.apply() == {case[:2]: outcome for case, outcome in expected.items() if outcome}
    a = job.read_products()["a"]
    assert (a["whole"], a["real"], a["fixed"], a["short"]) == (16, pytest.approx(15.6), Decimal("15.6"), "16 kg")
    assert (a["low"], a["high"], a["brand"]) == (None, 600, ['O\'Neill "x"'])
    assert job.read_column("words") == {"a": "1.299 kg", "b": "1,299 kg", "c": "ask us", "edited": None, "twin": None}
    assert job.get_catalog_version() == version + 1
    assert job.list_training_cells() == {("c", "words"), ("c", "whole")}

    assert set(job.undo().values()) == {"undo"}
    assert repr(sorted(job.read_products().items())) == original_rows  # as text, since NaN equals nothing


def test_nested_cells_and_units(spark, tmp_path):
    attributes = {
        "ram": {"unit": "GB", "column": "specs.it's ram"},
        "disk": {"unit": "GB", "column": "specs.disk"},
        "weight": KG | {"column": "facts.weight.value", "unit_column": "facts.weight.unit"},
        "width": {"unit": "cm", "column": "size.width", "unit_column": "size.unit"},
        "height": {"unit": "cm", "column": "size.height", "unit_column": "size.unit"},
    }
    job = FabricatedJob(spark, tmp_path, attributes)
    job.create_catalog(
        """id string, title string, specs map<string, string>, size struct<width double, height double, unit string>,
        facts array<struct<name string, value double, unit string>>""",
        [
            {"id": "null"},
            {"id": "empty", "specs": {}, "facts": [], "size": {}},
            {
                "id": "partial",
                "specs": {"disk": None, "colour": "red"},
                "facts": [{"name": "weight", "unit": "g"}, {"name": "age", "value": 3}],
                "size": {"height": 2, "unit": "in"},
            },
            {"id": "odd", "facts": [{"name": "weight", "unit": "bags"}], "size": {"height": 2}},
            {"id": "measured"},
            {"id": "twice", "facts": [{"name": "weight"}, {"name": "weight", "value": 2}]},
        ],
    )
    original_rows = job.read_products()
    values = {"ram": 16, "disk": 512, "weight": 1.5, "width": 25.4, "height": 10}
    job.write_extractions(
        *((product_id, name, value) for product_id in original_rows for name, value in values.items())
    )

    skipped = {cell: outcome for cell, outcome in job.apply().items() if outcome != "fill"}
    assert skipped == {
        ("odd", "weight"): "unknown_unit",
        ("odd", "width"): "shared_unit",
        ("twice", "weight"): "repeated_rows",
    }
    filled_rows = job.read_products()
    for product_id in ("null", "empty"):
        assert dict(filled_rows[product_id]["specs"]) == {"it's ram": "16 GB", "disk": "512 GB"}
        assert filled_rows[product_id]["facts"] == [{"name": "weight", "value": 1.5, "unit": "kg"}]
        assert filled_rows[product_id]["size"] == {"width": 25.4, "height": 10, "unit": "cm"}
    assert filled_rows["partial"]["specs"] == [("disk", "512 GB"), ("colour", "red"), ("it's ram", "16 GB")]
    assert filled_rows["partial"]["facts"] == [
        {"name": "weight", "value": 1500, "unit": "g"},
        original_rows["partial"]["facts"][1],
    ]
    assert filled_rows["partial"]["size"] == {"width": 10, "height": 2, "unit": "in"}

    job.update_product("measured", size="named_struct('width', 25.4, 'height', 12.0, 'unit', 'cm')")
    assert job.undo()["measured", "height"] == "edited"
    original_rows["measured"]["size"] = {"width": None, "height": 12, "unit": "cm"}
    assert job.read_products() == original_rows


def test_a_struct_with_another_required_field_is_not_created(spark):
    rows = spark.sql("SELECT * FROM VALUES (named_struct('weight', double(null), 'code', 1)), (null) AS rows(box)")
    is_unreachable = NestedColumns(rows.schema).format_unreachable(resolve_path(rows.schema, "box.weight", "column"))
    assert [row[0] for row in rows.selectExpr(is_unreachable).collect()] == [False, True]


def test_named_long_table(spark, tmp_path):
    values = tmp_path / "values"
    job = FabricatedJob(spark, tmp_path, {"item_weight": KG}, values={"table": "apply_values", "id": "sku"})
    job.create_catalog(
        "id string, title string", [{"id": product_id} for product_id in ("1", "2", "3", "4", "001", "5")]
    )
    rows = [(1, "3", "lb"), (2, "-", "g"), (4, None, None), (4, "", None)]
    rows = [{"sku": sku, "attribute": "Item Weight", "value": value, "unit": unit} for sku, value, unit in rows]
    table = create_frame(spark, "sku int, attribute string, value string, unit string", rows)
    table.write.format("delta").saveAsTable("apply_values", path=str(values))
    job.write_extractions(*((product_id, "item_weight", 1.5) for product_id in ("1", "2", "3", "4", "001")))

    outcomes = {product_id: outcome for (product_id, _), outcome in job.apply().items()}
    assert outcomes == {"2": "fill", "3": "fill", "4": "repeated_rows", "001": "does_not_fit"}
    filled = [{**rows[1], "value": "1500"}, {"sku": 3, "attribute": "Item Weight", "value": "1.5", "unit": "kg"}]
    assert sorted(read_rows(values), key=repr) == sorted([rows[0], *filled, *rows[2:]], key=repr)
    assert spark.table("apply_values_latexspark_changes").where("state = 'applied'").count() == 2

    job.undo()
    assert sorted(read_rows(values), key=repr) == sorted(rows, key=repr)


def test_undo_keeps_an_inserted_row_that_a_person_has_edited(spark, tmp_path):
    values_path = tmp_path / "values"
    job = FabricatedJob(spark, tmp_path, {"weight": KG}, values={"source": "values"})
    job.create_catalog("id string, title string", [{"id": "edited"}, {"id": "untouched"}])
    original_row = {"id": "other", "attribute": "weight", "value": "2 kg", "note": None}
    values = create_frame(spark, "id string, attribute string, value string, note string", [original_row])
    values.write.format("delta").save(str(values_path))
    job.write_extractions(("edited", "weight", 1.5), ("untouched", "weight", 1.5))
    job.apply()
    DeltaTable(values_path).update({"note": "'checked'"}, predicate="id = 'edited'")

    assert set(job.undo().values()) == {"undo"}
    edited_row = {"id": "edited", "attribute": "weight", "value": None, "note": "checked"}
    assert sorted(read_rows(values_path), key=repr) == [edited_row, original_row]


def test_a_csv_catalog_gets_a_copy_and_a_list_of_changes(spark, tmp_path):
    source, copy = tmp_path / "products.csv", tmp_path / "filled.csv"
    source.write_text('id,title,Net Weight,note\n007,text,," 55"" TV"\n8,text,2 kg,\n')
    job = FabricatedJob(spark, tmp_path, {"net_weight": KG}, source=str(source))
    job.write_extractions(("007", "net_weight", 1.5), ("8", "net_weight", 1.5))
    with pytest.raises(InputError, match=r"not a Delta table.*--changes-only"):
        job.apply()
    with pytest.raises(InputError, match="is the catalog"):
        job.apply(to=source)

    job.apply(to=copy)
    lines = {line for part in copy.glob("*.csv") for line in part.read_text().splitlines()}
    assert lines == {"id,title,Net Weight,note", '007,text,1.5 kg," 55"" TV"', "8,text,2 kg,"}
    assert [(row["id"], row["new_value"], row["state"]) for row in read_rows(job.output_directory / "changes")] == [
        ("007", "1.5 kg", "proposed")
    ]

    original_text = source.read_text()
    source.write_text(original_text.replace("007,text,", "007,text,1.5 kg"))  # its owner imports the change
    assert job.list_training_cells() == {("8", "net_weight")}
    assert job.apply(changes_only=True) == {}
    source.write_text(original_text)
    assert job.apply(changes_only=True) == {("007", "net_weight"): "emptied"}
