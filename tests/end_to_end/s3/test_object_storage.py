"""`make test-s3`: a real S3 server on loopback. Nothing here may reach AWS or a metadata service."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import fs

from latexspark import Extractor
from latexspark.attributes.serialization import MODEL_FORMAT
from latexspark.errors import InputError
from latexspark.spark.runtime.jars import find_spark_home
from latexspark.storage.files import list_directory, read_bytes, write_bytes
from latexspark.storage.lease import hold_lease
from tests.support.editable_catalog import EditableCatalog

KEY, SECRET, REGION = "testing", "not-a-secret", "us-east-1"
OUT = "s3a://shop/out"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    url = f"http://127.0.0.1:{ports['s3.port']}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    given = {"ENDPOINT_URL": url, "REGION": REGION, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
    for name, value in (given | {"EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)

    identity = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."]
    command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=32"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with (tmp_path / "weed.log").open("w") as log, subprocess.Popen(command, cwd=tmp_path, stderr=log) as server:
        try:
            while not is_listening(ports["s3.port"]):
                assert server.poll() is None, (tmp_path / "weed.log").read_text()
                time.sleep(0.2)
            fs.S3FileSystem(endpoint_override=url, region=REGION, allow_bucket_creation=True).create_dir("shop")
            yield url
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_out_models_and_the_catalog_live_on_s3(endpoint, tmp_path, monkeypatch):
    (hadoop,) = find_spark_home().glob("jars/hadoop-client-api-*.jar")
    settings = {
        "endpoint": endpoint,
        "endpoint.region": REGION,
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": KEY,
        "secret.key": SECRET,
    }
    options = [f"--packages org.apache.hadoop:hadoop-aws:{hadoop.stem.rpartition('-')[2]}"]
    options += [f"--conf spark.hadoop.fs.s3a.{name}={value}" for name, value in settings.items()]
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", " ".join([*options, "pyspark-shell"]))

    # The server refuses these keys, so a job succeeds only with the ones in Spark's settings.
    job_environment = os.environ | {"AWS_ACCESS_KEY_ID": "unknown", "AWS_SECRET_ACCESS_KEY": "unknown"}

    def backfill():
        command = [sys.executable, "-m", "latexspark", "backfill", shop.save_files(), "-o", OUT]
        subprocess.run(command, env=job_environment, check=True)

    def rows(table):
        delta = DeltaTable(f"s3://shop/out/{table}", storage_options={"allow_http": "true"})
        return delta.to_pyarrow_table().to_pylist()

    shop = EditableCatalog(None, tmp_path, None, count=150)
    shop.config["training"] = {"max_epochs": 1}
    del shop.config["attributes"]["colour"]
    backfill()
    before, model = rows("extractions"), MODEL_FORMAT.find_newest_model(f"{OUT}/models")
    assert {row["model_id"] for row in before} == {Extractor.load(model).model_id}
    assert b"<html" in read_bytes(f"{OUT}/report.html")

    shop.config["model"] = model
    del shop.products[:10]
    backfill()
    assert sorted(map(repr, rows("extractions"))) == sorted(repr(row) for row in before if row["id"] >= "P00010")
    assert sorted(run["redone"] for run in rows("runs")) == [10, 150]

    catalog, options = "s3://shop/products", {"allow_http": "true"}
    products = DeltaTable(tmp_path / "products").to_pyarrow_table()
    write_deltalake(catalog, products, storage_options=options)
    shop.config["catalog"]["source"] = catalog.replace("s3:", "s3a:")
    apply = [sys.executable, "-m", "latexspark", "apply", shop.save_files(), "-o", OUT]
    refused = subprocess.run(apply, env=job_environment, capture_output=True, text=True)
    assert (refused.returncode, "--only-writer" in refused.stderr) == (2, True)
    assert DeltaTable(catalog, storage_options=options).version() == 0
    subprocess.run([*apply, "--only-writer"], env=job_environment, check=True)
    filled = DeltaTable(catalog, storage_options=options).to_pyarrow_table()
    gained = sum(products[name].null_count - filled[name].null_count for name in products.column_names)
    assert 0 < gained <= max(rows("runs"), key=lambda run: run["started"])["changed"]


def test_lease_excludes_a_second_run_without_spark(endpoint):
    with hold_lease(OUT), pytest.raises(InputError, match="Another run is writing"), hold_lease(OUT):
        pass


def test_file_is_replaced_without_spark(endpoint):
    for content in (b"old", b"new"):
        write_bytes(f"{OUT}/models/weights", content)
    assert read_bytes(f"{OUT}/models/weights") == b"new"
    assert list_directory(f"{OUT}/models") == ["weights"]
