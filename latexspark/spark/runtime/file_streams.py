"""Lets Python parse files that only Spark has access to.

Spark's text reader splits a file at each byte 0x0A and decodes nothing, so joining its lines restores the bytes.
Inside the functions here, `open_stream` returns those bytes. Local files are opened directly.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from latexspark.spark.runtime.sql import escape_glob
from latexspark.storage.files import substitute_stream
from latexspark.storage.paths import is_uri

FileParser = Callable[[int], Iterator[pa.RecordBatch]]
"""Takes an index into `locations`, and opens that file once."""


def read_file_head(spark: SparkSession, location: str, line_count: int) -> AbstractContextManager[None]:
    """Return a context in which `location` can be opened once, and has at least its first `line_count` lines."""
    if not is_uri(location):
        return nullcontext()
    first_split = _read_lines(spark, [location]).where("split_start = 0")
    return _substitute_lines(location, [row.line for row in first_split.select("line").take(line_count + 1)])


def map_files(spark: SparkSession, locations: Sequence[str], parse_file: FileParser, schema: pa.Schema) -> DataFrame:
    """Return the batches that `parse_file` yields for each of `locations`. One task parses a whole file."""
    file_indices = {_normalize_uri(location): index for index, location in enumerate(locations)}

    def parse_local_files(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for file_index in batch["id"].to_pylist():
                yield from parse_file(file_index)

    def parse_remote_files(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        for encoded_uri, file_rows in groupby(rows, itemgetter(0)):
            file_index = file_indices[_normalize_uri(unquote(encoded_uri))]
            with _substitute_lines(locations[file_index], (line for _, line in file_rows)):
                yield from parse_file(file_index)

    if not is_uri(locations[0]):
        tasks = spark.range(len(locations), numPartitions=len(locations))
        return tasks.mapInArrow(parse_local_files, from_arrow_schema(schema))
    lines = _read_lines(spark, locations).withColumn("line_order", F.monotonically_increasing_id())
    ordered = lines.repartition(len(locations), "uri").sortWithinPartitions("uri", "split_start", "line_order")
    return ordered.select("uri", "line").mapInArrow(parse_remote_files, from_arrow_schema(schema))


def _read_lines(spark: SparkSession, locations: Sequence[str]) -> DataFrame:
    text = spark.read.text([escape_glob(location) for location in locations], lineSep="\n")
    return text.select(
        F.col("_metadata.file_path").alias("uri"),
        F.col("_metadata.file_block_start").alias("split_start"),
        F.col("value").cast("binary").alias("line"),
    )


def _normalize_uri(uri: str) -> str:
    """Hadoop writes a URI without an authority with either one slash or three."""
    return uri.replace(":///", ":/", 1)


def _substitute_lines(location: str, lines: Iterable[bytes]) -> AbstractContextManager[None]:
    return substitute_stream(location, io.BufferedReader(_ChunkReader(_join_lines(lines))))


def _join_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    byte_count = 0
    for line_index, line in enumerate(lines):
        chunk = b"\n" + line if line_index else line
        byte_count += len(chunk)
        yield chunk
    if byte_count % 2:  # Spark drops a final 0x0A, which in big-endian UTF-16 is half of a code unit
        yield b"\n"


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._pending = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or memoryview(next(self._chunks, b""))
        byte_count = min(len(buffer), len(pending))
        buffer[:byte_count], self._pending = pending[:byte_count], pending[byte_count:]
        return byte_count
