import os
from collections import defaultdict
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from latexspark.spark.runtime.arrow_batches import MAX_BATCH_BYTES, count_cores, map_batches

pytestmark = pytest.mark.compatibility


def test_results_get_the_keys_of_their_rows(spark):
    def words(batch):
        assert batch.schema.names == ["text"]
        found = [(row, word) for row, text in enumerate(batch["text"].to_pylist()) for word in text.split()]
        return pa.table({"word": [word for _, word in found], "row": [row for row, _ in found]})

    rows = [((2**60 + 1, "a"), "x y"), ((None, "b"), "z"), ((3, "c"), "")]
    frame = spark.createDataFrame(rows, "key struct<`sku.no`: long, shop: string>, text string").repartition(5)
    found = map_batches(frame, words, pa.schema({"word": pa.string()})).collect()
    assert sorted(found, key=lambda row: row.word) == [(rows[0][0], "x"), (rows[0][0], "y"), (rows[1][0], "z")]


def test_work_is_unpickled_once_in_each_worker(spark):
    class Work:
        def __getstate__(self):
            return "state"

        def __setstate__(self, state):
            self.copy = uuid4().hex

        def __call__(self, batch):
            return pa.table({"process": [os.getpid()], "copy": [self.copy]})

    schema = pa.schema({"process": pa.int64(), "copy": pa.string()})
    copies = defaultdict(set)
    for process, copy in map_batches(spark.range(12, numPartitions=12), Work(), schema, keyed=False).collect():
        copies[process].add(copy)
    assert 0 < len(copies) < 12
    assert all(len(seen) == 1 for seen in copies.values())


def test_one_small_file_of_huge_texts_reaches_every_core_in_bounded_batches(spark, tmp_path):
    pq.write_table(pa.table({"id": range(40), "texts": [["x" * 1_000_000]] * 40}), tmp_path / "one.parquet")
    frame = spark.read.parquet(str(tmp_path / "one.parquet")).select(F.struct("id").alias("key"), "texts")

    def measure(batch):
        return pa.table({"row": range(len(batch)), "bytes": [batch["texts"].values.nbytes] * len(batch)})

    rows = map_batches(frame, measure, pa.schema({"bytes": pa.int64()})).select("*", F.spark_partition_id()).collect()
    assert sorted(row.key.id for row in rows) == list(range(40))
    assert max(row.bytes for row in rows) <= MAX_BATCH_BYTES
    assert len({row[-1] for row in rows}) == count_cores(spark)
