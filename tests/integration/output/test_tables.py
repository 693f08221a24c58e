import pytest
from deltalake import DeltaTable, QueryBuilder

from latexspark.errors import InputError
from latexspark.spark.output.tables import OutputDirectory, check_output

pytestmark = pytest.mark.compatibility


def rows_of(output, name):
    reader = QueryBuilder().register("t", DeltaTable(output.get_location(name)))
    return reader.execute("select * from t").read_all().to_struct_array().to_pylist()


def test_awkward_id_names_are_readable_outside_spark_and_come_back(spark, tmp_path):
    output = OutputDirectory(spark, tmp_path / "my out")
    frame = spark.sql("select struct('007' as `Item No.`, 2L as Value) as key, 1.5D as value")
    assert not output.exists("found")
    output.write("found", frame)

    assert rows_of(output, "found") == [{"Item_No.": "007", "id_Value": 2, "value": 1.5}]
    assert output.read("found").first().asDict(True) == {"key": {"Item No.": "007", "Value": 2}, "value": 1.5}
    with pytest.raises(InputError, match="has the id Item No"):
        output.replace_slice("found", spark.sql("select struct(1 as sku) as key"), frame, None)


def test_a_slice_replaces_only_its_own_rows_in_one_commit(spark, tmp_path):
    def frame(run, values):
        return spark.sql(
            f"select struct(id) as key, attribute, '{run}' as run from values {values} as t(id, attribute)"
        )

    output = OutputDirectory(spark, tmp_path)
    old = frame("old", "(1, 'ram'), (1, 'disk'), (2, 'ram'), (3, 'ram'), (null, null)")
    output.replace_slice("found", old, None, ["ram"])
    keys = frame("", "(1, ''), (2, ''), (null, '')").select("key")
    output.replace_slice("found", frame("new", "(1, 'ram')"), keys, ["ram"])

    assert sorted(tuple(row.values()) for row in rows_of(output, "found")) == [
        (1, "disk", "old"),
        (1, "ram", "new"),
        (3, "ram", "old"),
    ]
    assert DeltaTable(output.get_location("found")).version() == 1


def test_a_missing_table_is_named(spark, tmp_path):
    with pytest.raises(InputError, match="no `aliases` table"):
        OutputDirectory(spark, tmp_path / "not" / "there").read("aliases")


def test_a_store_without_a_connector_is_refused(spark):
    with pytest.raises(InputError, match="no connector for nosuchstore:/out"):
        OutputDirectory(spark, "nosuchstore:/out").check_reachable()


@pytest.mark.parametrize(
    ("output", "source"),
    [("shop", "shop"), ("shop/out", "shop"), (".", "extractions"), ("s3a://b/x/", "s3a://b/x/rejects/a.csv")],
)
def test_an_output_on_top_of_the_catalog_is_refused(output, source):
    with pytest.raises(InputError, match="would change the catalog"):
        check_output(output, [source])
