"""Identifies the format of a catalog's files, for both the pandas and the Spark reader."""

import glob
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from latexspark.catalog.delimited import read_lines
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.storage.paths import is_uri

JSON_ENCODING_HINT = "Save JSON Lines as UTF-8."

_FORMAT_BY_EXTENSION = {
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["csv", "tsv", "tab"], "csv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
}


def check_source_exists(location: str) -> None:
    """Raise if `location` is a local path or pattern that matches nothing."""
    path = Path(location)
    if is_uri(location) or path.exists() or glob.glob(location):  # noqa: PTH207
        return
    sibling_names = [entry.name for entry in path.parent.glob("*")]
    hint = "A relative path starts at the config's directory."
    raise InputError(
        f"There is no catalog at {location}. {did_you_mean(path.name, sibling_names) if sibling_names else hint}"
    )


def detect_format(source: SourceConfig, files: Sequence[str]) -> str:
    """Return `parquet`, `csv` or `jsonl` for the `files` of a `source` that is not a Delta table."""
    if source.format == "delta":
        raise InputError(f"{source.source} is not a Delta table: it has no commit in `_delta_log`.")
    if not files:
        raise InputError(f"{source.source} holds no data. Names that start with `_` or `.` are skipped.")
    if source.format:
        return _FORMAT_BY_EXTENSION[source.format]
    file_by_format = {
        _FORMAT_BY_EXTENSION.get(re.sub(r"\.(gz|bz2)$", "", file).rpartition(".")[2].lower()): file for file in files
    }
    if None in file_by_format:
        raise InputError(
            f"Cannot detect the format of {file_by_format[None]} from its name. Set `format` to csv, tsv, jsonl or "
            "parquet; save a spreadsheet as CSV."
        )
    if len(file_by_format) > 1:
        raise InputError(f"{source.source} mixes formats. Select one with a pattern, such as `*.csv`.")
    return str(*file_by_format)


def check_json_lines(file: str) -> None:
    """Raise if `file` is empty, or is one JSON document that spans several lines."""
    lines = [line.strip() for line in islice(read_lines(file, "utf-8", JSON_ENCODING_HINT), 1000) if line.strip()]
    if not lines:
        raise InputError(f"{file} is empty.")
    if lines[0] in ("{", "[") or (lines[0].startswith("[") and len(lines) > 1):
        raise InputError(f"{file} is not JSON Lines. Write one object a line, as `jq -c '.[]'` does.")
