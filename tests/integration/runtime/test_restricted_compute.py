"""What Databricks refuses on governed tables and on serverless compute. The refusals are injected."""

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyspark.errors import AnalysisException

from latexspark.config.catalog import SourceConfig
from latexspark.spark.catalog.sources import read_source
from latexspark.spark.runtime.arrow_batches import cache_frame


@pytest.fixture
def table_name(spark, tmp_path):
    write_deltalake(tmp_path, pa.table({"id": [1]}))
    spark.catalog.createTable("governed_products", str(tmp_path), "delta")
    yield "governed_products"
    spark.sql("DROP TABLE governed_products")


def test_table_without_time_travel_is_read_unpinned(spark, table_name, monkeypatch):
    def refuse_time_travel(reader, key, value):
        raise AnalysisException("[ROW_LEVEL_SECURITY_FEATURE_NOT_SUPPORTED.TIME_TRAVEL]")

    monkeypatch.setattr(type(spark.read), "option", refuse_time_travel)
    source = read_source(spark, SourceConfig(table=table_name), ["id"])
    assert (source.version, source.frame.collect()) == (None, [(1,)])


def test_frame_is_usable_where_caching_is_refused(spark, monkeypatch):
    def refuse_caching(frame):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS]")

    frame = spark.range(3)
    monkeypatch.setattr(type(frame), "persist", refuse_caching)
    monkeypatch.setattr(type(frame), "unpersist", refuse_caching)
    with cache_frame(frame) as cached_frame:
        assert cached_frame.count() == 3
