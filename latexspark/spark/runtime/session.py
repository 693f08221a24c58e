"""The Spark session: the platform's if there is one, else an embedded one."""

import atexit
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pyspark.sql import SparkSession

from latexspark.progress import time_stage
from latexspark.spark.runtime.jars import find_delta_jars, find_spark_home, list_jars_to_submit, require_java
from latexspark.spark.runtime.settings import is_local_master, merge_settings, read_given_settings

# Set by spark-submit, for Spark Connect and by Databricks.
_PLATFORM_VARIABLES = ("PYSPARK_GATEWAY_PORT", "SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION")
# The JIT compiler shares the cores with the Python workers. This halves its work, and the code is as quick.
_LESS_INLINING = "-XX:MaxInlineLevel=4 -XX:FreqInlineSize=80 -XX:InlineSmallCode=800"


@contextmanager
def open_spark_session() -> Iterator[SparkSession]:
    """Only a session that was started here is configured or stopped."""
    if active := SparkSession.getActiveSession():
        yield active
        return
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True  # they print each error as JSON, even one that is handled
    if any(name in os.environ for name in _PLATFORM_VARIABLES):
        yield SparkSession.builder.getOrCreate()
        return

    from pyspark import SparkContext  # a Connect-only client has none

    require_java()
    jars = find_delta_jars()
    with time_stage("Starting Spark"):
        SparkContext(gateway=_embedded_jvm(jars))
        spark = SparkSession.builder.getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


@cache  # a Python process gets one JVM, however many sessions it starts
def _embedded_jvm(jars: Path) -> Any:
    from pyspark import SparkConf
    from pyspark.java_gateway import launch_gateway

    scratch = Path(mkdtemp(prefix="latexspark-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    given_settings = read_given_settings(shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")), find_spark_home())
    settings = _get_common_settings(jars)
    if is_local_master(given_settings["spark.master"]):
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= _get_local_settings(scratch)
    else:  # executors on other hosts must reach the driver, and need Delta's jars
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings["spark.jars"] = ",".join(map(str, list_jars_to_submit()))
    conf = SparkConf(loadDefaults=False).setAll(list(merge_settings(settings, given_settings).items()))
    log = Path(os.environ.get("LATEXSPARK_SPARK_LOG") or scratch / "spark.log")
    with log.open("ab") as sink:
        try:
            return launch_gateway(conf, {"stdout": sink, "stderr": sink})
        except RuntimeError:
            raise RuntimeError(f"Spark did not start:\n{log.read_text()[-2000:]}") from None


def _get_common_settings(jars: Path) -> dict[str, str]:
    memory_gb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 30
    return {
        "spark.app.name": "latexspark",
        # Spark's jars go first, as Delta's dependencies repeat some of them.
        "spark.driver.extraClassPath": os.pathsep.join([str(find_spark_home() / "jars/*"), str(jars / "*")]),
        "spark.driver.extraJavaOptions": f"-XX:+UseParallelGC {_LESS_INLINING}",
        "spark.driver.memory": f"{min(max(memory_gb // 4, 1), 8)}g",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # Each of these costs a Spark job a commit, a class loader a query, or a stack walk a column.
        "spark.databricks.delta.writeChecksumFile.enabled": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        # A batch of 4,096 long descriptions does not fit the heap.
        "spark.sql.parquet.columnarReaderBatchSize": "512",
        "spark.sql.execution.arrow.maxBytesPerBatch": "32m",
        # Else a Parquet file from pandas is refused for a timestamp column that no job reads.
        "spark.sql.legacy.parquet.nanosAsLong": "true",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def _get_local_settings(temporary_directory: Path) -> dict[str, str]:
    core_count = os.cpu_count() or 1
    return {
        "spark.sql.warehouse.dir": str(temporary_directory / "warehouse"),
        "spark.sql.shuffle.partitions": str(2 * core_count),
        # A few uneven tasks would leave cores idle at the end.
        "spark.sql.files.minPartitionNum": str(4 * core_count),
        "spark.databricks.delta.snapshotPartitions": "1",
    }
