"""Reads CSV and TSV files as spreadsheets and shop systems write them.

Spark's own reader replaces bytes that it cannot decode, and merges the rows after a stray quote into one field.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import pyarrow as pa

from latexspark.catalog.column_names import fold_name
from latexspark.catalog.delimited_records import Record, RowFormat, is_padded, parse_header, parse_records
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.redaction import redact_secrets
from latexspark.storage.files import open_stream

PARSE_ERROR_COLUMN = "_latexspark_parse_error"

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINE_COUNT = 50
_PADDING_SAMPLE_LINE_COUNT = 200
_MAX_BATCH_ROW_COUNT = 10_000
_MAX_BATCH_LENGTH = 1 << 24  # in characters


@dataclass(frozen=True, kw_only=True)
class DelimitedFile:
    location: str
    encoding: str
    header_row: int  # a line number, from 1
    header: Record
    columns: list[str]
    row_format: RowFormat

    def read_rows(self) -> Iterator[tuple[list[str], str | None]]:
        """Yield the fields of each row, and a parse error if they do not align with the header."""
        line_number = self.header_row + len(self.header.lines)
        lines = islice(read_lines(self.location, self.encoding), line_number - 1, None)
        for fields, raw_lines in parse_records(lines, self.row_format):
            if _is_data_row(fields, self.header):
                if self.row_format.accepts_fields(fields):
                    yield fields[: len(self.columns)], None
                else:
                    mismatch = f"has {len(fields)} fields where the header has {len(self.columns)}"
                    raw_text = "".join(raw_lines).rstrip()[:1000]
                    yield fields, f"{redact_secrets(self.location)}, line {line_number}, {mismatch}: {raw_text}"
            line_number += len(raw_lines)

    def read_batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Yield the rows in the `schema` from `merge_schemas`. Empty fields and absent columns are null."""
        rows: list[list[str | None]] = []
        batch_length = 0
        for fields, parse_error in self.read_rows():
            if parse_error:  # its cells may be shifted, so keep only the id
                id_fields = {index: field for index, field in enumerate(fields) if index in self.row_format.id_indices}
                fields = [id_fields.get(index, "") for index in range(len(self.columns))]
            rows.append([*fields, parse_error])
            batch_length += sum(map(len, fields))
            if batch_length > _MAX_BATCH_LENGTH or len(rows) == _MAX_BATCH_ROW_COUNT:
                yield self._build_batch(rows, schema)
                rows, batch_length = [], 0
        if rows:
            yield self._build_batch(rows, schema)

    def _build_batch(self, rows: list[list[str | None]], schema: pa.Schema) -> pa.RecordBatch:
        names = map(fold_name, [*self.columns, PARSE_ERROR_COLUMN])
        cells_by_name = dict(zip(names, zip(*rows, strict=True), strict=True))
        columns = [cells_by_name.get(fold_name(name), [None] * len(rows)) for name in schema.names]
        return pa.record_batch([pa.array([cell or None for cell in cells], pa.string()) for cells in columns], schema)


def merge_schemas(files: Sequence[DelimitedFile]) -> pa.Schema:
    """Return a string column for each column name in `files`, and `PARSE_ERROR_COLUMN`."""
    names: dict[str, str] = {}
    for name in chain.from_iterable(file.columns for file in files):
        names.setdefault(fold_name(name), name)
    return pa.schema([(name, pa.string()) for name in [*names.values(), PARSE_ERROR_COLUMN]])


def read_lines(location: str, encoding: str, hint: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file, with their line ends. `hint` ends the message for a decoding error."""
    try:
        with io.TextIOWrapper(open_stream(location), encoding, newline="") as text:
            yield text.readline().removeprefix("\ufeff")
            yield from text
    except UnicodeError as error:
        hint = hint or "Set `encoding`: spreadsheets save windows-1252 or utf-16."
        context = ""
        if isinstance(error, UnicodeDecodeError):
            context = f" near {error.object[max(error.start - 20, 0) : error.end + 10]!r}"
        raise InputError(f"{location} is not {encoding} text{context}. {hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {location}: {error}") from None


def open_delimited(location: str, source: SourceConfig, id_columns: Sequence[str]) -> DelimitedFile:
    """Read the header of the file at `location`. The delimiter is the one with which it contains `id_columns`."""
    lines = list(islice(read_lines(location, source.encoding), source.header_row + _PADDING_SAMPLE_LINE_COUNT))
    line_index, delimiter, header = _find_header(location, lines, source, id_columns)
    columns = _build_column_names(header.fields)
    folded_names = list(map(fold_name, header.fields))
    row_format = RowFormat(
        delimiter=delimiter,
        is_padded=is_padded(header.lines[0], delimiter),
        column_count=len(columns),
        max_field_count=len(header.fields),
        id_indices=[folded_names.index(fold_name(name)) for name in id_columns],
    )
    # Some exporters end every row except the header with a delimiter.
    sample = parse_records(iter(lines[line_index + len(header.lines) :]), row_format)
    field_counts = [len(fields) for fields, _ in sample if _is_data_row(fields, header) and len(fields) >= len(columns)]
    if len(field_counts) > 1:
        row_format = replace(row_format, max_field_count=max(len(header.fields), min(field_counts)))
    return DelimitedFile(
        location=location,
        encoding=source.encoding,
        header_row=line_index + 1,
        header=header,
        columns=columns,
        row_format=row_format,
    )


def _find_header(
    location: str, lines: Sequence[str], source: SourceConfig, id_columns: Sequence[str]
) -> tuple[int, str, Record]:
    """Return the line index, the delimiter and the record of the header."""
    line_indices = [
        index
        for index in range(source.header_row - 1, min(len(lines), source.header_row + _HEADER_SEARCH_LINE_COUNT))
        if not re.fullmatch(r'[\s,;|"]*|"?sep=.["\s]*', lines[index])  # Excel's `sep=` line is not a header
    ]
    if not line_indices:
        raise InputError(
            f"{location} is empty" + (f" from line {source.header_row}." if source.header_row > 1 else ".")
        )

    def parse_candidates(line_index: int) -> list[tuple[str, Record]]:
        delimiters = source.delimiter or _DELIMITERS
        candidates = [(delimiter, parse_header(lines[line_index:], delimiter)) for delimiter in delimiters]
        return sorted(candidates, key=lambda candidate: -len(candidate[1].fields))

    for line_index in line_indices:
        for delimiter, header in parse_candidates(line_index):
            if set(map(fold_name, id_columns)) <= set(map(fold_name, header.fields)):
                if line_index > line_indices[0]:
                    raise InputError(
                        f"{location} has other lines above its header. Set `header_row: {line_index + 1}` to skip them."
                    )
                return line_index, delimiter, header
    names = parse_candidates(line_indices[0])[0][1].fields
    missing_name = next(name for name in id_columns if fold_name(name) not in map(fold_name, names))
    hint = did_you_mean(missing_name, [name[:60] for name in names])
    if len(names) == 1:
        hint = f"Its header parses as one column, {names[0][:60]!r}: set `delimiter` or `encoding`."
    raise InputError(f"{location} has no id column '{missing_name}'. {hint}")


def _is_data_row(fields: list[str], header: Record) -> bool:
    return fields != header.fields and any(map(str.strip, fields))


def _build_column_names(header_fields: list[str]) -> list[str]:
    """Drop trailing blank names, and number duplicates, so that the config has to specify which one it means."""
    while not header_fields[-1].strip():
        header_fields = header_fields[:-1]
    names = [name.strip() or "column" for name in header_fields]
    counts = Counter(map(fold_name, names))
    return [name if counts[fold_name(name)] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
