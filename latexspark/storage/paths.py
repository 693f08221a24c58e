"""Operations on locations, each of which is a local path or a storage URI."""

import glob
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit


def is_uri(location: str) -> bool:
    return ":/" in location


def normalize_location(location: str | Path) -> str:
    """Return a resolved path if `location` is local, and else the URI without a trailing slash."""
    location = str(location)
    if location.startswith("file:"):
        location = unquote(urlsplit(location).path)
    return location.rstrip("/") if is_uri(location) else str(Path(location).expanduser().resolve())


def join_location(location: str, *names: str) -> str:
    return "/".join([location.rstrip("/"), *names])


def contains_location(directory: str, location: str) -> bool:
    """Return whether `location` is `directory` or is inside it."""
    return PurePosixPath(normalize_location(location)).is_relative_to(normalize_location(directory))


def to_spark_uri(location: str) -> str:
    """Return `location` such that Spark resolves it as this process does, and not against `fs.defaultFS`."""
    if is_uri(location) or location.startswith("/Volumes/"):  # Databricks gives Spark a Volume at its mount path
        return location
    path = normalize_location(location)
    # Hadoop takes the characters of a path literally, so it is not percent-encoded.
    return f"dbfs:{path.removeprefix('/dbfs')}" if path.startswith("/dbfs/") else f"file:{path}"


def resolve_spark_source(location: str) -> str:
    """Return `to_spark_uri(location)`, unless `location` is not on this machine. Spark may still find it then."""
    is_local = Path(location).parent.is_dir() or glob.glob(location)  # noqa: PTH207
    return to_spark_uri(location) if is_local else location
