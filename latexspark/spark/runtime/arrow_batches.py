"""Carries Arrow batches to plain Python functions, and their results back."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from latexspark.storage.paths import normalize_location

BatchFunction = Callable[[pa.RecordBatch], pa.Table]

MAX_BATCH_BYTES = 8 << 20
"""A batch function receives no more than this at a time, unless one row is larger."""

_MIN_SPLIT_BYTES = 4 << 20  # Spark splits no file into smaller partitions
_CONNECT_CORES = 8  # a Connect client cannot query the count

_worker_cache: dict[str, BatchFunction] = {}


def map_batches(frame: DataFrame, function: BatchFunction, schema: pa.Schema, *, keyed: bool = True) -> DataFrame:
    """Run `function` over the frame's batches. It is broadcast once, and unpickled once in each Python worker.

    When keyed, `function` gets batches without `key` and adds a `row` column: for each row of its result, the index of
    the input row that it is about. The result then starts with that row's `key`.
    """
    pickled = cloudpickle.dumps(function)
    digest = hashlib.sha256(pickled).hexdigest()
    fetch_bytes = _broadcast_bytes(frame.sparkSession, pickled)

    def map_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for input_batch in batches:
            for batch in _split_batch(input_batch):
                yield from _apply_function(_load_function(digest, fetch_bytes), batch, schema, keyed).to_batches()

    key = [frame.schema["key"]] if keyed else []
    return _ensure_parallelism(frame).mapInArrow(map_partition, StructType([*key, *from_arrow_schema(schema)]))


def collect_table(frame: DataFrame, schema: pa.Schema) -> pa.Table:
    """Return a small frame on the driver."""
    if hasattr(frame, "toArrow"):
        return frame.toArrow().cast(schema)
    return pa.Table.from_pylist([row.asDict(recursive=True) for row in frame.collect()], schema)  # Spark 3.5


def build_sort_columns(keys: Sequence[tuple[str, str]]) -> list[Column]:
    """Return Arrow's sort keys as Spark columns."""
    return [F.desc(name) if direction == "descending" else F.asc(name) for name, direction in keys]


def count_cores(spark: SparkSession) -> int:
    return _CONNECT_CORES if is_connect(spark) else spark.sparkContext.defaultParallelism


@contextmanager
def cache_frame(frame: DataFrame) -> Iterator[DataFrame]:
    """Cache `frame` for the block. Serverless compute refuses to cache, and computes it again for each action."""
    with suppress(PySparkException):
        frame.persist()
    try:
        yield frame
    finally:
        with suppress(PySparkException):
            frame.unpersist()


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def _broadcast_bytes(spark: SparkSession, pickled: bytes) -> Callable[[], bytes]:
    if is_connect(spark):
        return lambda: pickled
    broadcast = spark.sparkContext.broadcast(pickled)
    return lambda: broadcast.value


def _load_function(digest: str, fetch_bytes: Callable[[], bytes]) -> BatchFunction:
    if digest not in _worker_cache:
        _worker_cache.clear()  # one model at a time
        pa.default_memory_pool().release_unused()
        _worker_cache[digest] = pickle.loads(fetch_bytes())
    return _worker_cache[digest]


def _split_batch(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Halve a batch until it is small enough, as Spark 3.5 counts only rows."""
    if batch.num_rows > 1 and batch.nbytes > MAX_BATCH_BYTES:
        for start, end in pairwise([0, batch.num_rows // 2, batch.num_rows]):
            # A copy, since the `values` of a sliced list array are still those of the whole.
            yield from _split_batch(batch.take(np.arange(start, end)))
    elif batch.num_rows:
        yield batch


def _apply_function(function: BatchFunction, batch: pa.RecordBatch, schema: pa.Schema, keyed: bool) -> pa.Table:
    if not keyed:
        return function(batch).select(schema.names).cast(schema)
    result = function(batch.select([name for name in batch.schema.names if name != "key"]))
    keys = pa.chunked_array([batch["key"]]).take(result["row"].cast(pa.int64()))
    return result.select(schema.names).cast(schema).add_column(0, "key", keys)


def _ensure_parallelism(frame: DataFrame) -> DataFrame:
    """Shuffle only a frame whose files cannot give each core a partition."""
    core_count = count_cores(frame.sparkSession)
    files = frame.inputFiles()
    if not 0 < len(files) < core_count or sum(map(_count_splits, files)) >= core_count:
        return frame
    return frame.repartition(core_count, "key") if "key" in frame.columns else frame.repartition(core_count)


def _count_splits(file: str) -> int:
    path = Path(normalize_location(file))
    if path.suffix != ".parquet" or not path.is_file():
        return 1
    return min(pq.read_metadata(path).num_row_groups, path.stat().st_size // _MIN_SPLIT_BYTES + 1)
