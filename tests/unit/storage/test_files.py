import pytest

from latexspark.storage.files import open_filesystem
from latexspark.storage.paths import resolve_spark_source, to_spark_uri


@pytest.mark.parametrize(
    ("location", "expected_path"),
    [
        ("dbfs:/Volumes/main/shop/files", "/Volumes/main/shop/files"),
        ("dbfs:///Volumes/main/shop/files", "/Volumes/main/shop/files"),
        ("dbfs:/mnt/shop", "/dbfs/mnt/shop"),
    ],
)
def test_dbfs_uri_maps_to_its_mount_path(location, expected_path):
    filesystem, path = open_filesystem(location)
    assert (filesystem.type_name, path) == ("local", expected_path)


@pytest.mark.parametrize(
    ("location", "expected_uri"),
    [
        ("/Workspace/Users/a b/products.csv", "file:/Workspace/Users/a b/products.csv"),
        ("/Volumes/main/shop/files", "/Volumes/main/shop/files"),
        ("/dbfs/mnt/shop", "dbfs:/mnt/shop"),
        ("hdfs:///shop/out", "hdfs:///shop/out"),
    ],
)
def test_spark_uri_does_not_depend_on_the_default_filesystem(location, expected_uri):
    assert to_spark_uri(location) == expected_uri


def test_source_is_qualified_only_if_it_is_on_this_machine(tmp_path):
    assert resolve_spark_source(f"{tmp_path}/*.csv") == f"file:{tmp_path}/*.csv"
    assert resolve_spark_source(f"{tmp_path}/absent/products") == f"{tmp_path}/absent/products"
