"""Temporary changes to the flags of a running session."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession


@contextmanager
def disable_flag(spark: SparkSession, key: str) -> Iterator[None]:
    """Set `key`, whose default is true, to false for the block."""
    previous_value = None
    with suppress(PySparkException):  # an older version may lack the key, and serverless compute refuses to set it
        previous_value = spark.conf.get(key, None) or "true"
        spark.conf.set(key, "false")
    try:
        yield
    finally:
        if previous_value:
            with suppress(PySparkException):
                spark.conf.set(key, previous_value)
