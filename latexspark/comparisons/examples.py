"""Labelled sentences, as people write them down."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from latexspark.catalog.delimited import read_lines
from latexspark.comparisons.records import ELEMENTS, LABELS, Comparison, Example, Span
from latexspark.comparisons.sentences import MAX_SENTENCE_LENGTH
from latexspark.errors import InputError, did_you_mean
from latexspark.progress import log
from latexspark.storage.files import location_exists, open_filesystem
from latexspark.storage.paths import join_location
from latexspark.text.markup import strip_markup

MAX_EXAMPLES = 50_000

_KEYS = (*ELEMENTS, "label")
_LETTER = r"[^\W\u2e80-\u9fff]"  # of the scripts that are written with spaces
_WITHIN_A_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}")


def read_examples(location: str) -> list[Example]:
    """From JSON Lines, or from a Parquet file or folder."""
    is_json = re.search(r"\.(jsonl|ndjson|json)(\.gz)?$", location, re.IGNORECASE)
    return _gather(_json_rows(location) if is_json else _parquet_rows(location), location)


def examples_of(rows: Iterable[Mapping[str, Any]] | pd.DataFrame) -> list[Example]:
    rows = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows
    return _gather(enumerate(rows, 1), "the examples")


def _json_rows(location: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(location, "utf-8", "Save JSON Lines as UTF-8."), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except ValueError as error:
            cause = f"{line.strip()[:40]!r} is not a JSON object ({error})"
            raise InputError(f"In {location}, row {number}: {cause}. Write one whole object a line.") from None


def _parquet_rows(location: str) -> Iterator[tuple[int, Any]]:
    if location_exists(join_location(location, "_delta_log")):  # its folder holds deleted rows too
        raise InputError(f"{location} is a Delta table. Save the examples as Parquet or JSON Lines.")
    system, path = open_filesystem(location)
    try:
        table = pq.read_table(path, filesystem=system)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read {location}. Examples are Parquet, or JSON Lines named *.jsonl: {error}"
        ) from None
    return enumerate(table.slice(0, MAX_EXAMPLES + 1).to_pylist(), 1)


def _gather(rows: Iterable[tuple[int, Any]], origin: str) -> list[Example]:
    """Rows with the same text are one example."""
    found: dict[str, list[Comparison]] = {}
    for count, (number, row) in enumerate(rows):
        if count == MAX_EXAMPLES:
            raise InputError(f"There are more than {MAX_EXAMPLES:,} rows in {origin}, which is the limit.")
        try:
            text, comparisons = _read_row(row)
        except ValueError as error:
            named = f" (id {row['id']})" if isinstance(row, Mapping) and "id" in row else ""
            raise InputError(f"In {origin}, row {number}{named}: {error}") from None
        found.setdefault(text, []).extend(comparisons)
    examples = [Example(text, list(dict.fromkeys(each))) for text, each in found.items()]
    short = [example for example in examples if len(example.text) <= MAX_SENTENCE_LENGTH]
    if skipped := len(examples) - len(short):
        log.warning("Skipped %d examples of more than %d characters.", skipped, MAX_SENTENCE_LENGTH)
    if not any(example.comparisons for example in short):
        raise InputError(f"No sentence in {origin} has a comparison, so there is nothing to learn.")
    return short


def _read_row(row: Any) -> tuple[str, list[Comparison]]:
    row = _folded(row)
    text = row.get("text")
    if not isinstance(text, str) or not text.strip():
        raise ValueError("it has no `text`.")
    if "comparisons" in row:
        given = [] if _is_absent(row["comparisons"]) else row["comparisons"]
        listed = given if isinstance(given, list | tuple | np.ndarray) else [given]
    elif "predicate" in row:  # a row for each comparison
        own = {key: row.get(key) for key in _KEYS}
        listed = [] if all(map(_is_absent, own.values())) else [own]
    else:
        raise ValueError("it has no `comparisons`. Give an empty list for a sentence that compares nothing.")
    return _without_markup(text, [_read_comparison(text, _folded(each)) for each in listed])


def _without_markup(text: str, comparisons: list[Comparison]) -> tuple[str, list[Comparison]]:
    """As a detector is shown a review."""
    plain = strip_markup(text).text

    def move(span: Span) -> Span:
        moved = Span.of(plain, *(len(strip_markup(text[:edge]).text) for edge in (span.start, span.end)))
        if not moved.text.strip():
            raise ValueError(f"'{span.text}' is markup, not words.")
        return moved

    return plain, comparisons if plain == text else [comparison.moved(move) for comparison in comparisons]


def _read_comparison(text: str, given: dict[str, Any]) -> Comparison:
    if unknown := given.keys() - {*_KEYS, "confidence"}:
        raise ValueError(f"unknown key '{min(unknown)}'. {did_you_mean(min(unknown), _KEYS)}")
    predicate, entity1, entity2, aspect = (_read_span(text, name, given.get(name)) for name in ELEMENTS)
    if predicate is None:
        raise ValueError("a comparison has no `predicate`.")
    label = str(given.get("label")).strip().lower()
    if label not in LABELS:
        raise ValueError(f"the label of '{predicate.text}' is {given.get('label')!r}, not one of {', '.join(LABELS)}.")
    return Comparison(predicate, entity1, entity2, aspect, label)


def _read_span(text: str, name: str, given: Any) -> Span | None:
    if isinstance(given, list | tuple | np.ndarray) and len(given) == 2:
        given = {"start": given[0], "end": given[1]}
    parts = given if isinstance(given, Mapping) else {"text": given}
    parts = {key: value for key, value in parts.items() if not _is_absent(value)}
    if not parts:
        return None
    if parts.keys() & {"start", "end"}:
        return _at_offsets(text, name, parts.get("start"), parts.get("end"), parts.get("text"))
    if not isinstance(parts.get("text"), str):
        raise ValueError(f"{name} is {given!r}. Give its words in quotes, or its `start` and `end`.")
    return _quoted(text, name, parts["text"], parts.get("occurrence"))


def _at_offsets(text: str, name: str, start: Any, end: Any, quoted: Any) -> Span:
    start, end = (int(edge) if isinstance(edge, str) and edge.isdecimal() else edge for edge in (start, end))
    whole = all(isinstance(edge, Real) and edge % 1 == 0 for edge in (start, end))  # pandas makes floats of them
    if not (whole and 0 <= start < end <= len(text) and text[int(start) : int(end)].strip()):
        raise ValueError(f"{name} runs from {start} to {end}, which is no span of its {len(text)} characters.")
    span = Span.of(text, int(start), int(end))
    if quoted not in (None, span.text):
        raise ValueError(f"{name} is '{quoted}', but its offsets hold '{span.text}'.")
    if quoted is None and any(_WITHIN_A_WORD.match(text, edge) for edge in (span.start, span.end)):
        raise ValueError(
            f"{name} is '{span.text}', which cuts a word. Offsets count characters, and `end` is past the last."
        )
    return span


def _quoted(text: str, name: str, words: str, occurrence: Any) -> Span:
    pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words.split())
    pattern = rf"(?<!{_LETTER}){pattern}(?!{_LETTER})"
    places = list(re.finditer(pattern, text)) or list(re.finditer(pattern, text, re.IGNORECASE))
    if not places:
        raise ValueError(f"{name} '{words}' is not in the sentence: {text[:200]}")
    if occurrence is None and len(places) == 1:
        occurrence = 1
    if occurrence not in range(1, len(places) + 1):
        raise ValueError(
            f"the sentence has {name} '{words}' {len(places)} times. "
            f"Say which, as {json.dumps({'text': words, 'occurrence': 1}, ensure_ascii=False)}, or give its offsets."
        )
    return Span.of(text, *places[int(occurrence) - 1].span())


def _folded(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(f"{given!r:.100} is not an object with named parts.")
    return {str(key).strip().lower(): value for key, value in given.items()}


def _is_absent(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else pd.api.types.is_scalar(value) and pd.isna(value)
