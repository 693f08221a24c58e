"""The Hadoop file systems of a running Spark session, as Arrow file systems.

They carry the session's connectors and credentials, which Arrow's own file systems do not see.
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow import fs

_TRANSFER_BYTES = 1 << 20  # each transfer is one base64 message to the JVM


def find_hadoop_filesystem(uri: str) -> fs.FileSystem | None:
    """Return the session's file system for `uri`, or None if this process has no JVM or no connector for `uri`."""
    # Not imported: this module must work without pyspark, and no session exists unless pyspark is loaded.
    sql_module = sys.modules.get("pyspark.sql")
    session = sql_module and sql_module.SparkSession._instantiatedSession  # None on Spark Connect and on executors
    if not session:
        return None
    try:
        return fs.PyFileSystem(_HadoopHandler(session, uri))
    except OSError as error:
        # The last is from a Databricks cluster that restricts calls into the JVM.
        if re.search("UnsupportedFileSystemException|ClassNotFoundException|Py4JSecurityException", str(error)):
            return None
        raise


@contextmanager
def _convert_java_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError, Py4JJavaError

    try:
        yield
    except Py4JError as error:
        message = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
        raise (FileNotFoundError if "FileNotFoundException" in message else OSError)(message) from None


class _HadoopHandler(fs.FileSystemHandler):
    """The operations that `storage` uses. Paths are whole URIs."""

    @_convert_java_errors()
    def __init__(self, session: Any, uri: str) -> None:
        self._hadoop = session._jvm.org.apache.hadoop
        self._create_path = self._hadoop.fs.Path
        # Unlike the context's configuration, this one includes the keys from spark.conf.set.
        configuration = session._jsparkSession.sessionState().newHadoopConf()
        self._filesystem = self._create_path(uri).getFileSystem(configuration)

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return [self._get_info(path) for path in paths]

    def _get_info(self, path: str) -> fs.FileInfo:
        try:
            with _convert_java_errors():
                return _convert_status(path, self._filesystem.getFileStatus(self._create_path(path)))
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        directory = selector.base_dir
        try:
            with _convert_java_errors():
                statuses = self._filesystem.listStatus(self._create_path(directory))
        except FileNotFoundError:
            if selector.allow_not_found:
                return []
            raise
        entries = [_convert_status(f"{directory}/{status.getPath().getName()}", status) for status in statuses]
        for entry in entries.copy():
            if selector.recursive and not entry.is_file:
                entries += self.get_file_info_selector(fs.FileSelector(entry.path, recursive=True))
        return entries

    def create_dir(self, path: str, recursive: bool) -> None:
        """Do nothing: Hadoop creates a file's parent directories where the store has them."""

    @_convert_java_errors()
    def delete_file(self, path: str) -> None:
        self._filesystem.delete(self._create_path(path), False)

    @_convert_java_errors()
    def move(self, source: str, destination: str) -> None:
        self.delete_file(destination)  # Hadoop's rename does not replace a file
        if not self._filesystem.rename(self._create_path(source), self._create_path(destination)):
            raise OSError(f"Cannot rename {source} to {destination}.")

    @_convert_java_errors()
    def open_input_file(self, path: str) -> pa.NativeFile:
        size = self._filesystem.getFileStatus(self._create_path(path)).getLen()
        reader = _HadoopReader(self._hadoop, self._filesystem.open(self._create_path(path)), size)
        return pa.PythonFile(io.BufferedReader(reader, _TRANSFER_BYTES), "r")

    open_input_stream = open_input_file

    @_convert_java_errors()
    def open_output_stream(self, path: str, metadata: Any) -> pa.NativeFile:
        return pa.PythonFile(_HadoopWriter(self._filesystem.create(self._create_path(path), True)), "w")

    def _raise_unsupported(self, *arguments: Any, **options: Any) -> None:
        raise NotImplementedError

    copy_file = delete_dir = delete_dir_contents = delete_root_dir_contents = open_append_stream = _raise_unsupported


def _convert_status(path: str, status: Any) -> fs.FileInfo:
    file_type = fs.FileType.Directory if status.isDirectory() else fs.FileType.File
    return fs.FileInfo(path, file_type, mtime_ns=status.getModificationTime() * 1_000_000, size=status.getLen())


class _HadoopReader(io.RawIOBase):
    def __init__(self, hadoop: Any, stream: Any, size: int) -> None:
        self._hadoop, self._stream, self._size, self._position = hadoop, stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    @_convert_java_errors()
    def readinto(self, buffer: Any) -> int:
        byte_count = min(len(buffer), _TRANSFER_BYTES, self._size - self._position)
        if byte_count <= 0:
            return 0
        self._stream.seek(self._position)
        # py4j passes a byte array by value, so the JVM must return the bytes and cannot fill `buffer`.
        content = self._hadoop.io.DataOutputBuffer(byte_count)
        content.write(self._stream, byte_count)
        buffer[:byte_count] = content.getData()
        self._position += byte_count
        return byte_count

    @_convert_java_errors()
    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class _HadoopWriter(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    @_convert_java_errors()
    def write(self, content: Any) -> int:
        view = memoryview(content)
        for start in range(0, len(view), _TRANSFER_BYTES):
            self._stream.write(bytearray(view[start : start + _TRANSFER_BYTES]))
        return len(view)

    @_convert_java_errors()
    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()
