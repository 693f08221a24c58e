import pytest

import latexspark
from latexspark.errors import InputError
from latexspark.spark.output.tables import OutputDirectory
from latexspark.spark.runtime.sql import quote_table_name
from tests.support.editable_catalog import EditableCatalog

pytestmark = pytest.mark.end_to_end


@pytest.fixture
def schema(spark):
    spark.sql("CREATE SCHEMA shop")
    yield "spark_catalog.shop"
    spark.sql("DROP SCHEMA shop CASCADE")


def test_a_catalog_and_its_results_go_by_name(spark, tmp_path, model_directory, schema):
    shop = EditableCatalog(spark, tmp_path, model_directory, count=30)
    shop.config["catalog"] |= {"source": None, "table": f"{schema}.products"}
    shop.config["output_schema"] = schema
    config = shop.save_files()
    spark.catalog.createTable(f"{schema}.products", str(tmp_path / "products"), "delta")
    before = latexspark.backfill(spark, config, shop.output_directory).collect()

    del shop.products[:10]
    latexspark.backfill(spark, shop.save_files(), shop.output_directory)
    kept = {row for row in before if row.id >= "P00010"}
    assert set(spark.table(f"{schema}.extractions").collect()) == kept != set(before)
    runs = spark.table(f"{schema}.runs").orderBy("started").select("input_version", "redone")
    assert runs.collect() == [(0, 30), (1, 10)]
    assert not list(shop.output_directory.glob("*/_delta_log"))

    with pytest.raises(InputError, match="products was not made by latexspark"):
        OutputDirectory(spark, shop.output_directory, schema=schema).write("products", spark.range(1))
    with pytest.raises(InputError, match="there is no schema no-such"):
        OutputDirectory(spark, shop.output_directory, schema="no-such").check_reachable()


def test_names_reach_sql_quoted():
    assert quote_table_name("main.my-shop.`a.b``c`") == "`main`.`my-shop`.`a.b``c`"
    assert quote_table_name("x`; DROP TABLE y") == "`x``; DROP TABLE y`"
