import os
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
import yaml
from deltalake import DeltaTable, write_deltalake
from pyspark.errors import PySparkException

from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.sources import allow_pinned_versions, read_source
from latexspark.spark.output.tables import OutputDirectory
from latexspark.spark.runtime.jars import find_delta_jars, find_spark_home
from tests.end_to_end.cluster.conftest import start_servers

pytestmark = pytest.mark.skipif(pyspark.__version__ < "4", reason="pip's Spark 3.5 has no Connect server")


@pytest.fixture(scope="module")
def connect_url(tmp_path_factory):
    with start_servers(tmp_path_factory.mktemp("connect")) as servers:
        port = servers.free_port()
        settings = {
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": port,
            "spark.driver.extraClassPath": f"{find_spark_home()}/jars/*:{find_delta_jars()}/*",
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.sql.shuffle.partitions": 2,
            "spark.databricks.delta.snapshotPartitions": 1,
            "spark.ui.enabled": "false",
        }
        command = [find_spark_home() / "bin/spark-submit", "--master", "local[2]"]
        command += [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
        command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
        servers.start("server", *command, PYSPARK_PYTHON=sys.executable)
        servers.wait_for_port(port)
        yield f"sc://127.0.0.1:{port}"


@pytest.fixture
def remote_spark(connect_url, monkeypatch):
    from pyspark.sql.connect.session import SparkSession

    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    session = SparkSession.builder.remote(connect_url).create()
    yield session
    session.stop()


def test_backfill_and_apply_through_spark_connect(connect_url, servers, config, assert_same_as_in_process, tmp_path):
    settings = yaml.safe_load(config.read_text())
    write_deltalake(tmp_path / "catalog", pq.read_table(settings["catalog"]["source"]))
    settings["catalog"]["source"] = "catalog"
    config.write_text(yaml.safe_dump(settings))
    for name in ("backfill", "apply"):
        command = [sys.executable, "-m", "latexspark", name, config, "-o", "out"]
        assert servers.start(name, *command, SPARK_REMOTE=connect_url).wait(600) == 0, servers.log(name)
    (model,) = (tmp_path / "out/models").iterdir()
    assert_same_as_in_process(tmp_path / "out", model)
    assert DeltaTable(tmp_path / "catalog").version() == 1
    for log_directory in tmp_path.rglob("_delta_log"):
        assert DeltaTable(log_directory.parent).schema().fields  # readable without Spark


def test_month_old_version_stays_readable_after_a_new_commit(remote_spark, tmp_path):
    write_deltalake(tmp_path, pa.table({"id": [1]}))
    commit_time = time.time() - 30 * 86_400
    os.utime(*tmp_path.glob("_delta_log/*.json"), (commit_time, commit_time))
    remote_spark.conf.set("spark.connect.session.planCache.enabled", "false")  # a whole run evicts its plans
    with allow_pinned_versions(remote_spark):
        source = read_source(remote_spark, SourceConfig(source=str(tmp_path)), ["id"])
        write_deltalake(tmp_path, pa.table({"id": [2]}), mode="append")
        assert remote_spark.read.format("delta").load(str(tmp_path)).count() == 2
        assert source.frame.collect() == [(1,)]
    with pytest.raises(PySparkException, match="TIME_TRAVEL_BEYOND"):  # the session has its own setting again
        source.frame.select("id").collect()


def test_csv_is_read_with_the_storage_access_of_the_server(remote_spark, tmp_path):
    (tmp_path / "products.csv").write_bytes("id;title\n007;thé\n".encode("windows-1252"))
    remote_spark.conf.set("fs.viewfs.mounttable.shop.link./data", tmp_path.as_uri())
    origin = SourceConfig(source="viewfs://shop/data/products.csv", encoding="windows-1252")
    assert read_source(remote_spark, origin, ["id"]).frame.select("id", "title").collect() == [("007", "thé")]


def test_output_that_only_the_server_can_access_is_refused(remote_spark, tmp_path):
    remote_spark.conf.set("fs.viewfs.mounttable.output.link./data", tmp_path.as_uri())
    with pytest.raises(InputError, match="The driver cannot access OUT"):
        OutputDirectory(remote_spark, "viewfs://output/data/out").check_reachable()
