"""Runs spark-submit.sh and the embedded session against a Spark directory whose spark-submit records its call."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from latexspark.spark.runtime.settings import read_given_settings, read_properties

CHECKOUT = Path(__file__).parents[4]
DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
JOB_EXIT_STATUS = 3  # not 0, after which pyspark waits forever for the JVM
CLUSTER_DEFAULTS = """
# The cluster's own settings.
spark.sql.extensions             com.example.Audit
spark.sql.catalog.spark_catalog  com.example.Catalog
spark.driver.memory=20g
spark.jars                       /opt/audit.jar
"""


class RecordingSpark:
    def __init__(self, directory):
        self.home, self.record_path = directory, directory / "call.json"
        for name in ("bin", "conf", "delta"):
            (directory / name).mkdir()
        (directory / "delta/delta-spark_2.13-4.5.0.jar").touch()
        (directory / "config.yaml").touch()
        (directory / "bin/spark-submit").write_text(
            f"#!{sys.executable}\nimport json, os, pathlib, sys\n"
            f"pathlib.Path({str(self.record_path)!r}).write_text(json.dumps([sys.argv[1:], dict(os.environ)]))\n"
            f"sys.exit({JOB_EXIT_STATUS})\n"
        )
        (directory / "bin/spark-submit").chmod(0o755)

    def run_command(self, *command, **variables):
        environment = {name: value for name, value in os.environ.items() if "SPARK" not in name}
        environment |= {"SPARK_HOME": str(self.home), "VIRTUAL_ENV": sys.prefix, "PYTHONPATH": str(CHECKOUT)}
        environment |= variables
        return subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True, timeout=120)

    def submit_job(self, arguments, **variables):
        return self.run_command(CHECKOUT / "spark-submit.sh", *arguments.split(), **variables)

    def read_call(self):
        """Return the effective settings, the arguments and the environment of the recorded call."""
        arguments, environment = json.loads(self.record_path.read_text())
        return read_given_settings(arguments, self.home), arguments, environment


@pytest.fixture
def recording_spark(tmp_path):
    return RecordingSpark(tmp_path)


def test_defaults_apply_on_a_cluster_without_settings(recording_spark):
    assert recording_spark.submit_job("backfill config.yaml -o out").returncode == JOB_EXIT_STATUS
    settings, arguments, environment = recording_spark.read_call()
    assert read_properties(CHECKOUT / "conf/spark-defaults.conf").items() <= settings.items()
    assert arguments[-4:] == [str(CHECKOUT / "jobs/backfill.py"), "config.yaml", "-o", "out"]
    assert Path(environment["PYSPARK_PYTHON"]).parent == Path(sys.prefix, "bin")


@pytest.mark.parametrize("properties_path", ["conf/spark-defaults.conf", "other.conf"])
def test_cluster_settings_are_kept(recording_spark, properties_path):
    (recording_spark.home / properties_path).write_text(CLUSTER_DEFAULTS)
    options = "--properties-file other.conf" if properties_path == "other.conf" else ""
    recording_spark.submit_job(f"extract config.yaml -o out -- {options}", LATEXSPARK_JARS="delta")
    arguments, _ = json.loads(recording_spark.record_path.read_text())
    absolute_arguments = [str(recording_spark.home / each) if each == "other.conf" else each for each in arguments]
    expected = {
        "spark.sql.extensions": f"com.example.Audit,{DELTA_EXTENSION}",
        "spark.sql.catalog.spark_catalog": "com.example.Catalog",
        "spark.driver.memory": "20g",
        "spark.jars": f"/opt/audit.jar,{recording_spark.home}/delta/delta-spark_2.13-4.5.0.jar",
    }
    assert expected.items() <= read_given_settings(absolute_arguments, recording_spark.home).items()


def test_user_lists_are_joined_and_user_values_win(recording_spark):
    options = "--py-files=own.zip --conf spark.sql.extensions=com.example.Own --driver-memory 9g"
    recording_spark.submit_job(f"extract config.yaml -o out -- {options}")
    settings, _, _ = recording_spark.read_call()
    assert [Path(path).name for path in settings["spark.submit.pyFiles"].split(",")] == ["own.zip", "latexspark.zip"]
    assert settings["spark.sql.extensions"] == f"com.example.Own,{DELTA_EXTENSION}"
    assert settings["spark.driver.memory"] == "9g"


def test_cluster_deploy_mode_ships_the_config(recording_spark):
    config_path = recording_spark.home / "config.yaml"
    recording_spark.submit_job(f"backfill {config_path} -o hdfs:///out -- --deploy-mode cluster --files own.txt")
    settings, arguments, environment = recording_spark.read_call()
    assert settings["spark.files"] == f"own.txt,{config_path}"
    assert arguments[-3:] == ["config.yaml", "-o", "hdfs:///out"]
    assert not {"PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"} & environment.keys()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("", "JOB is one of: annotate apply"),
        ("backfill config.yaml -o out -- --jars", "--jars: expected one argument"),
        ("backfill config.yaml --output=out -- --deploy-mode cluster", "OUT must be a storage URI, not out"),
        ("backfill missing.yaml -o hdfs:///out -- --deploy-mode cluster", "missing.yaml"),
    ],
)
def test_invalid_arguments_exit_with_status_2(recording_spark, arguments, expected_message):
    result = recording_spark.submit_job(arguments)
    assert (result.returncode, recording_spark.record_path.exists()) == (2, False)
    assert expected_message in result.stderr


@pytest.mark.parametrize(
    ("master", "expected_address", "ships_jars"), [("local[2]", "127.0.0.1", False), ("k8s://127.0.0.1:1", None, True)]
)
def test_embedded_driver_binds_to_loopback_only_in_local_mode(recording_spark, master, expected_address, ships_jars):
    script = "from latexspark.spark.runtime.session import open_spark_session; open_spark_session().__enter__()"
    submit_arguments = f"--master {master} pyspark-shell"
    recording_spark.run_command(
        sys.executable, "-c", script, PYSPARK_SUBMIT_ARGS=submit_arguments, LATEXSPARK_JARS="delta"
    )
    settings, _, environment = recording_spark.read_call()
    assert (environment.get("SPARK_LOCAL_IP"), "spark.jars" in settings) == (expected_address, ships_jars)
