import os
import shlex
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

from latexspark.spark.runtime.jars import find_spark_home

ROOT = Path(__file__).parents[3]


def test_a_killed_executor_changes_nothing(servers, config, model_directory, assert_same_as_in_process, tmp_path):
    # With -S the executors' Python has the dependencies, but not the checkout that is installed beside them.
    python, executors = tmp_path / "python", tmp_path / "executors"
    packages, noted = shlex.quote(sysconfig.get_path("purelib")), shlex.quote(str(executors))
    python.write_text(
        f"#!/bin/sh\necho $PPID >>{noted}\n"
        f'PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{packages} exec {shlex.quote(sys.executable)} -S "$@"\n'
    )
    python.chmod(0o755)
    missing = subprocess.run(
        [python, "-c", "import torchcrf, latexspark"],
        cwd=tmp_path,
        env=servers.environment,
        capture_output=True,
        text=True,
    )
    assert "No module named 'latexspark'" in missing.stderr
    executors.unlink()

    port, spark_class = servers.free_port(), find_spark_home() / "bin/spark-class"
    master, here = f"spark://127.0.0.1:{port}", ["--host", "127.0.0.1", "--webui-port", 0]
    no_rest = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
    servers.start("master", spark_class, "org.apache.spark.deploy.master.Master", *here, "--port", port, **no_rest)
    servers.wait_for_port(port)
    for name in ("first", "second"):
        size = ["--cores", 1, "--memory", "1g", "--work-dir", tmp_path / name]
        servers.start(name, spark_class, "org.apache.spark.deploy.worker.Worker", *here, *size, master)

    config.write_text(f"{config.read_text()}model: {model_directory}\n")
    options = [
        "--master",
        master,
        "--conf",
        "spark.sql.shuffle.partitions=3",
        "--conf",
        "spark.databricks.delta.snapshotPartitions=1",
    ]
    job = servers.start(
        "job", ROOT / "spark-submit.sh", "extract", config, "-o", "out", "--", *options, PYSPARK_PYTHON=str(python)
    )
    servers.wait_until(lambda: executors.exists() and executors.read_text().strip())
    os.kill(int(executors.read_text().split()[0]), signal.SIGKILL)  # it has just begun a Python task

    assert job.wait(600) == 0, servers.log("job")
    assert len([*tmp_path.glob("first/app-*/*"), *tmp_path.glob("second/app-*/*")]) == 3
    assert_same_as_in_process(tmp_path / "out", model_directory)
