"""`apply` writes categorical, boolean and multi-valued attributes, with one change for each cell."""

import pytest

from tests.support.fabricated_job import FabricatedJob, create_frame, read_rows

pytestmark = pytest.mark.end_to_end

MULTIPLE = {"type": "text", "multiple": True}
DOUBTED, FORBIDDEN = {"reason": "low_confidence"}, {"reason": "not_allowed"}


def test_classes_and_booleans_are_written_in_their_columns_types(spark, tmp_path):
    boolean = {"type": "boolean"}
    attributes = {"neck": {"type": "categorical"}, "flag": boolean, "bit": boolean}
    job = FabricatedJob(spark, tmp_path, attributes | {"word": boolean | {"true_values": ["Oui"]}})
    schema = "id string, title string, neck string, flag boolean, bit int, word string"
    job.create_catalog(schema, [{"id": "a"}, {"id": "b"}])
    no_span = {"field": None, "evidence": None}
    job.write_extractions(
        ("a", "neck", "V-neck", no_span),
        *(("a", name, "true") for name in ("flag", "bit", "word")),
        ("b", "flag", "false"),
    )

    job.apply()
    assert job.read_products()["a"] == {
        "id": "a",
        "title": "text",
        "neck": "V-neck",
        "flag": True,
        "bit": 1,
        "word": "Oui",
    }
    assert job.read_column("flag")["b"] is False


def test_multiple_values_are_one_change_and_outlast_a_less_confident_model(spark, tmp_path):
    job = FabricatedJob(spark, tmp_path, {"listed": MULTIPLE, "joined": MULTIPLE | {"separator": "; "}})
    job.create_catalog("id string, title string, listed array<string>, joined string", [{"id": "a"}])
    rows = [("a", name, value) for name in ("listed", "joined") for value in ("wool", "cotton")]
    job.write_extractions(*rows, ("a", "listed", "silk", DOUBTED))

    job.apply()
    assert (job.read_column("listed"), job.read_column("joined")) == ({"a": ["cotton", "wool"]}, {"a": "cotton; wool"})
    assert len(job.read_change_log()) == 2

    job.write_extractions((*rows[0], DOUBTED), rows[1], (*rows[2], FORBIDDEN), rows[3])
    assert job.apply(dry_run=True) == {("a", "joined"): "update"}


def test_long_table_gets_the_joined_values_in_one_row(spark, tmp_path):
    attributes = {"fabrics": MULTIPLE | {"separator": ", "}}
    job = FabricatedJob(spark, tmp_path, attributes, values={"source": "values"})
    job.create_catalog("id string, title string", [{"id": "a"}])
    original_row = {"id": "other", "attribute": "fabrics", "value": "silk"}
    values = create_frame(spark, "id string, attribute string, value string", [original_row])
    values.write.format("delta").save(str(tmp_path / "values"))
    job.write_extractions(("a", "fabrics", "wool"), ("a", "fabrics", "cotton"))

    job.apply()
    assert {row["id"]: row["value"] for row in read_rows(tmp_path / "values")} == {"other": "silk", "a": "cotton, wool"}
