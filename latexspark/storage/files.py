"""Reads and writes files at a local path or a storage URI."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from latexspark.errors import InputError
from latexspark.storage.hadoop import find_hadoop_filesystem
from latexspark.storage.paths import is_uri, join_location, normalize_location

# Arrow's names for the stores that have no directories and no rename, and that replace an object in one request.
_OBJECT_STORES = ("s3", "gcs", "abfs")

_substitute: ContextVar[tuple[str, io.BufferedReader] | None] = ContextVar("substitute", default=None)


def open_filesystem(location: str | Path) -> tuple[fs.FileSystem, str]:
    """Return the file system for `location`, and the path in it. A URI goes through Spark's connector if it can."""
    location = normalize_location(location)
    if mounted := re.fullmatch(r"dbfs:/+(.*)", location):
        location = f"/{mounted[1]}" if mounted[1].startswith("Volumes/") else f"/dbfs/{mounted[1]}"
    if not is_uri(location):
        return fs.LocalFileSystem(), location
    try:
        if hadoop_filesystem := find_hadoop_filesystem(location):
            return hadoop_filesystem, location
        return fs.FileSystem.from_uri(re.sub(r"^s3[an]:", "s3:", location))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot open {location}: {error}") from None


def location_exists(location: str | Path) -> bool:
    filesystem, path = open_filesystem(location)
    return filesystem.get_file_info(path).type != fs.FileType.NotFound


def list_directory(location: str | Path) -> list[str]:
    """Return the sorted names in a directory, which may not exist."""
    filesystem, path = open_filesystem(location)
    return sorted(entry.base_name for entry in filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True)))


def list_modification_times(location: str) -> dict[str, float]:
    """Return the time of each file in a directory, in seconds by the storage's clock."""
    filesystem, path = open_filesystem(location)
    entries = filesystem.get_file_info(fs.FileSelector(path))
    return {join_location(location, entry.base_name): entry.mtime_ns / 1e9 for entry in entries if entry.is_file}


def get_file_version(location: str | Path) -> tuple[int | None, int | None]:
    """Return the size and the modification time, which distinguish versions without reading the file."""
    filesystem, path = open_filesystem(location)
    entry = filesystem.get_file_info(path)
    return entry.size, entry.mtime_ns


def delete_file(location: str | Path) -> None:
    filesystem, path = open_filesystem(location)
    with suppress(FileNotFoundError):
        filesystem.delete_file(path)


def open_stream(location: str | Path) -> pa.NativeFile:
    """Return the file's bytes, decompressed if its extension names a compression."""
    if (substitute := _substitute.get()) and substitute[0] == location:
        return pa.PythonFile(substitute[1], "r")
    filesystem, path = open_filesystem(location)
    return filesystem.open_input_stream(path)


@contextmanager
def substitute_stream(location: str, stream: io.BufferedReader) -> Iterator[None]:
    """Make `open_stream(location)` return `stream`, for a file that this process has no access to."""
    previous = _substitute.get()
    _substitute.set((location, stream))
    try:
        yield
    finally:
        _substitute.set(previous)


def read_bytes(location: str | Path) -> bytes:
    with open_stream(location) as stream:
        return stream.read()


def write_bytes(location: str | Path, content: bytes) -> None:
    """Write a file and its parent directories. A reader never finds a part of `content`."""
    filesystem, path = open_filesystem(location)
    if filesystem.type_name in _OBJECT_STORES:
        _write_directly(filesystem, path, content)
        return
    temporary_path = f"{path.rpartition('/')[0]}/.{uuid4().hex}.tmp"
    try:
        _write_directly(filesystem, temporary_path, content)
        filesystem.move(temporary_path, path)
    except OSError:
        with suppress(OSError):  # on a full disk it occupies the space that is needed
            filesystem.delete_file(temporary_path)
        raise


def touch_file(location: str) -> None:
    """Create an empty file, or update its modification time. There is no rename, so it never disappears meanwhile."""
    _write_directly(*open_filesystem(location), b"")


def _write_directly(filesystem: fs.FileSystem, path: str, content: bytes) -> None:
    if filesystem.type_name not in _OBJECT_STORES:  # there it would write a marker object for each parent
        filesystem.create_dir(path.rpartition("/")[0] or "/")
    with filesystem.open_output_stream(path, compression=None) as stream:
        stream.write(content)
