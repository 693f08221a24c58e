"""Splits the lines of a CSV or TSV file into records, so that a quoting error affects only its own record."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_FIELD_LENGTH = 1 << 24  # bounds the lookahead after an unclosed quote
MIN_ROW_LINE_FRACTION = 2 / 3  # above it, the lines of a multi-line record are separate rows
_LITERAL_QUOTE = "\ud800"  # a lone surrogate, which decoded text cannot contain


class Record(NamedTuple):
    fields: list[str]
    lines: list[str]


@dataclass(frozen=True, kw_only=True)
class RowFormat:
    delimiter: str
    is_padded: bool  # a space follows each delimiter, as in `id, title, ram`
    column_count: int
    max_field_count: int  # above `column_count` if the file pads its rows with blank fields
    id_indices: Sequence[int]  # empty if the id columns are not known yet

    def accepts_fields(self, fields: Sequence[str]) -> bool:
        """Return whether `fields` align with the header. An extra field is an error even if it is blank, since an
        unquoted delimiter shifts an empty last column there."""
        has_valid_count = self.column_count <= len(fields) <= self.max_field_count
        return has_valid_count and not any(map(str.strip, fields[self.column_count :]))


def parse_records(lines: Iterator[str], row_format: RowFormat) -> Iterator[Record]:
    """Yield the records of `lines`. Each is the first parse that `row_format` accepts, or else the first parse."""
    csv.field_size_limit(MAX_FIELD_LENGTH)
    buffer: deque[str] = deque()

    def peek_lines() -> Iterator[str]:
        yield from buffer
        for line in lines:
            buffer.append(line)
            yield line

    # In `"12\", red"` and in `"C:\",8` the same characters mean different things.
    ambiguous_escape = re.compile(rf'\\"(?:{re.escape(row_format.delimiter)}|\r?$)')

    def parse_candidates() -> Iterator[Record]:
        for is_lenient in (True, False) if ambiguous_escape.search(buffer[0]) else (False, True):
            record = _parse_quoted_record(peek_lines(), row_format, is_lenient=is_lenient)
            if record and not _spans_rows(record.lines, row_format):
                yield record
        yield Record(_split_line_leniently(buffer[0], row_format.delimiter), [buffer[0]])

    while buffer or next(peek_lines(), None) is not None:
        accepted = (record for record in parse_candidates() if row_format.accepts_fields(record.fields))
        record = next(accepted, None) or next(parse_candidates())
        for _ in record.lines:
            buffer.popleft()
        yield record


def parse_header(lines: Sequence[str], delimiter: str) -> Record:
    """Return the first record of `lines`."""
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded(lines[0], delimiter), strict=True)
        return Record(next(reader), list(lines[: reader.line_num]))
    except csv.Error:
        return Record(_split_line_leniently(lines[0], delimiter), [lines[0]])


def is_padded(header_line: str, delimiter: str) -> bool:
    return delimiter != " " and f"{delimiter} " in header_line


def _parse_quoted_record(lines: Iterable[str], row_format: RowFormat, *, is_lenient: bool) -> Record | None:
    """Parse one record by RFC 4180. With `is_lenient`, a quote after a backslash or inside a field is literal."""
    consumed_lines = []

    def consume_lines() -> Iterator[str]:
        for line in lines:
            consumed_lines.append(line)
            yield _mask_literal_quotes(line, row_format) if is_lenient else line

    try:
        fields = next(
            csv.reader(
                consume_lines(), delimiter=row_format.delimiter, skipinitialspace=row_format.is_padded, strict=True
            )
        )
    except csv.Error:
        return None
    return Record([field.replace(_LITERAL_QUOTE, '"') for field in fields] if is_lenient else fields, consumed_lines)


def _mask_literal_quotes(line: str, row_format: RowFormat) -> str:
    delimiter = re.escape(row_format.delimiter)
    padding = f"(?<!{delimiter} )" if row_format.is_padded else ""
    pattern = rf'(\\\\)|\\"|(?<=[^{delimiter}"]){padding}"(?! *(?:{delimiter}|[\r\n]|$)|")'
    return re.sub(pattern, lambda match: match[1] or _LITERAL_QUOTE, line)


def _spans_rows(lines: Sequence[str], row_format: RowFormat) -> bool:
    """Return whether `lines` are separate rows that two stray quotes joined, and not a field with line breaks."""
    if len(lines) == 1:
        return False
    split_lines = [_split_line_leniently(line, row_format.delimiter) for line in lines if line.strip()]
    row_ids = [
        "".join(fields[index] for index in row_format.id_indices or [0])
        for fields in split_lines
        # In prose, a space follows a comma or semicolon.
        if row_format.accepts_fields(fields)
        and (row_format.is_padded or row_format.delimiter not in ",;" or not any(field[:1] == " " for field in fields))
    ]
    row_ids = [row_id for row_id in row_ids if row_id.strip()]
    # Two lines can have the right field count by coincidence, so their ids must also be alike.
    if len(row_ids) == 2 and len({any(map(str.isdigit, row_id)) for row_id in row_ids}) > 1:
        return False
    return len(row_ids) > MIN_ROW_LINE_FRACTION * len(split_lines)


def _split_line_leniently(line: str, delimiter: str) -> list[str]:
    """Split one `line` whose quotes may be unclosed, inch marks, or escaped with backslashes."""
    separator = re.escape(delimiter)
    pattern = rf'{separator}(?: *"((?:\\"|""|[^"])*|[^{separator}]*)" *(?={separator}|$)|([^{separator}]*))'
    matches = re.findall(pattern, delimiter + line.rstrip("\r\n"))
    return [re.sub(r'[\\"]"', '"', quoted) or unquoted for quoted, unquoted in matches]
