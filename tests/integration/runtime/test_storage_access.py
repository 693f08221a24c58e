"""Storage that only Spark can reach: Arrow has no `viewfs`, and the mount table is a setting of the session."""

import gzip
import random
from contextlib import ExitStack
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from latexspark import Extractor
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.sources import read_source
from latexspark.spark.output.tables import OutputDirectory
from latexspark.storage.files import (
    delete_file,
    list_directory,
    location_exists,
    open_filesystem,
    read_bytes,
    write_bytes,
)
from latexspark.storage.lease import hold_lease

pytestmark = pytest.mark.compatibility


@pytest.fixture
def set_spark_conf(spark):
    def set_conf(key, value):
        if (previous_value := spark.conf.get(key, None)) is None:
            stack.callback(spark.conf.unset, key)
        else:
            stack.callback(spark.conf.set, key, previous_value)
        spark.conf.set(key, value)

    with ExitStack() as stack:
        yield set_conf


@pytest.fixture
def remote_uri(tmp_path, set_spark_conf):
    """The URI of `tmp_path`. Hadoop caches a file system by authority, so each test has its own."""
    authority = uuid4().hex
    set_spark_conf(f"fs.viewfs.mounttable.{authority}.link./data", tmp_path.as_uri())
    return f"viewfs://{authority}/data"


def test_files_round_trip(remote_uri):
    content, location = random.Random(0).randbytes(2_500_000), f"{remote_uri}/my files/weights"
    assert (location_exists(location), list_directory(f"{remote_uri}/my files")) == (False, [])
    write_bytes(location, b"old")
    write_bytes(location, content)
    assert read_bytes(location) == content
    assert list_directory(f"{remote_uri}/my files") == ["weights"]
    delete_file(location)
    with pytest.raises(FileNotFoundError):
        read_bytes(location)


def test_arrow_serves_a_scheme_that_spark_has_no_connector_for(spark):
    filesystem, _ = open_filesystem("mock:///models")  # Arrow's in-memory file system
    assert filesystem.type_name == "mock"


def test_parquet_directory_is_read_with_seeks(remote_uri, tmp_path):
    table = pa.table({"id": range(1000)})
    (tmp_path / "examples").mkdir()
    pq.write_table(table, tmp_path / "examples/part.parquet")
    filesystem, path = open_filesystem(f"{remote_uri}/examples")
    assert pq.read_table(path, filesystem=filesystem) == table


def test_model_is_saved_and_loaded(remote_uri, model_directory):
    for path in model_directory.iterdir():
        write_bytes(f"{remote_uri}/model/{path.name}", path.read_bytes())
    assert Extractor.load(f"{remote_uri}/model").model_id == model_directory.name


def test_lease_excludes_a_second_run(remote_uri, monkeypatch):
    monkeypatch.setattr("latexspark.storage.lease._RENEWAL_INTERVAL_SECONDS", 0.1)
    with hold_lease(remote_uri), pytest.raises(InputError, match="Another run is writing"), hold_lease(remote_uri):
        pass
    assert list_directory(f"{remote_uri}/_state/lease") == []


@pytest.mark.parametrize(("encoding", "prefix"), [("windows-1252", ""), ("utf-16", ""), ("utf-16-be", "\ufeff")])
def test_csv_bytes_reach_the_parser_unchanged(spark, remote_uri, tmp_path, encoding, prefix):
    content = f'{prefix}id,title\r\n007,"Café 55""\r\n\r\nnoir"\r\n8,thé\r\n'.encode(encoding)
    (tmp_path / "my [1].csv").write_bytes(content)
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress("title;id\nmaté;9".encode(encoding)))
    source = read_source(spark, SourceConfig(source=f"{remote_uri}/*.csv*", encoding=encoding), ["id"])
    rows = source.frame.select("id", "title").collect()
    assert sorted(rows) == [("007", 'Café 55"\r\n\r\nnoir'), ("8", "thé"), ("9", "maté")]


def test_csv_splits_are_joined_in_order(spark, remote_uri, tmp_path, set_spark_conf):
    expected = [(f"{index:03}", f"first {index}\nsecond {index}") for index in range(300)]
    (tmp_path / "products.csv").write_text("id,title\n" + "".join(f'{key},"{title}"\n' for key, title in expected))
    set_spark_conf("spark.sql.files.maxPartitionBytes", "1000")
    source = read_source(spark, SourceConfig(source=f"{remote_uri}/products.csv"), ["id"])
    assert sorted(source.frame.select("id", "title").collect()) == expected


def test_json_array_is_refused(spark, remote_uri, tmp_path):
    (tmp_path / "products.json").write_text('[\n{"id": 1}\n]')
    with pytest.raises(InputError, match="is not JSON Lines"):
        read_source(spark, SourceConfig(source=f"{remote_uri}/products.json"), ["id"])


def test_bare_paths_stay_local_under_another_default_filesystem(spark, remote_uri, tmp_path, set_spark_conf):
    write_deltalake(tmp_path / "delta", pa.table({"id": [1]}))
    pq.write_table(pa.table({"id": [2]}), tmp_path / "products.parquet")
    set_spark_conf("fs.defaultFS", remote_uri.removesuffix("data"))
    sources = [
        read_source(spark, SourceConfig(source=str(tmp_path / name)), ["id"]) for name in ("delta", "products.parquet")
    ]
    output = OutputDirectory(spark, tmp_path / "100% out")
    output.write("rows", sources[0].frame.union(sources[1].frame))
    assert sorted(spark.sql(f"SELECT id FROM {output.quote_table('rows')}").collect()) == [(1,), (2,)]
    assert len(list(tmp_path.glob("100% out/rows/_delta_log/*.json"))) == 1


def test_local_output_that_executors_cannot_read_is_refused(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("latexspark.spark.output.tables.is_local_master", lambda master: False)
    OutputDirectory(spark, tmp_path / "out").check_reachable()
    assert not list(tmp_path.iterdir())

    # As if the probe were written to another host's disk.
    monkeypatch.setattr("latexspark.spark.output.tables.write_bytes", lambda location, content: None)
    with pytest.raises(InputError, match="executors cannot read"):
        OutputDirectory(spark, tmp_path / "out").check_reachable()
