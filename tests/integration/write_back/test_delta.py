import pytest

from latexspark.errors import InputError
from latexspark.spark.runtime.delta import check_log_store


def test_s3_needs_a_log_store_that_excludes_other_writers(spark):
    key, location = "spark.delta.logStore.s3a.impl", "s3a://shop/products"  # only its scheme is read
    with pytest.raises(InputError, match="--only-writer"):
        check_log_store(spark, location)
    spark.conf.set(key, "io.delta.storage.S3DynamoDBLogStore")
    try:
        check_log_store(spark, location)
    finally:
        spark.conf.unset(key)
