"""Formats an extraction for display: the value, and its mention in context."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from latexspark.catalog.schema import compute_text_hash
from latexspark.text.markup import strip_markup

_CONTEXT_LENGTH = 55
_MAX_TITLE_LENGTH = 160


class Excerpt(NamedTuple):
    before: str
    mention: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}«{self.mention}»{self.after}" if self.mention else self.before


class Example(NamedTuple):
    id: list[str]
    title: str
    value: float | str
    confidence: float
    field: str | None  # None for a value without a span
    excerpt: Excerpt
    cell: str  # as the catalog stores it


def build_excerpt(raw_text: str, start: int, end: int, context_length: int = _CONTEXT_LENGTH) -> Excerpt:
    """Return `raw_text[start:end]` as plain text, with up to `context_length` characters on either side."""
    before, mention, after = map(_convert_to_line, (raw_text[:start], raw_text[start:end], raw_text[end:]))
    before, after = before.lstrip(" ·"), after.rstrip(" ·")
    if len(before) > context_length:
        before = "…" + re.sub(r"^\S{,20} ", " ", before[-context_length:])
    return Excerpt(before, mention, _truncate_text(after, context_length))


def build_example(row: Mapping[str, Any], product: Mapping[str, Any] | None) -> Example:
    """`row` is from `extractions`. If `product` has changed or is None, the row's offsets are invalid and unused."""
    texts, cells = (product["texts"], product["cells"]) if product else ([], [])
    excerpt = Excerpt(row["evidence"] or "", "", "")
    if row["evidence"] and row["field"] is None:
        excerpt = Excerpt(f"(inferred from: {row['evidence']})", "", "")
    if compute_text_hash(text["text"] for text in texts) == row["text_hash"]:
        for text in texts:
            if (text["field"], text["item"]) == (row["field"], row["item"]):
                excerpt = build_excerpt(text["text"], row["start"], row["end"])
    cell: Mapping[str, Any] = next((cell for cell in cells if cell["attribute"] == row["attribute"]), {})
    content = " ".join(format_value(cell[part]) for part in ("text", "number", "unit") if cell.get(part) is not None)
    return Example(
        id=row["id"],
        title=_truncate_text(_convert_to_line(texts[0]["text"]).strip(" ·"), _MAX_TITLE_LENGTH) if texts else "",
        value=row["value"] if row["text_value"] is None else row["text_value"],
        confidence=row["confidence"],
        field=row["field"],
        excerpt=excerpt,
        cell=_truncate_text(content, _CONTEXT_LENGTH),
    )


def format_value(value: float | str, unit: str | None = None) -> str:
    """Return a string as it is, and a number with five significant digits and its `unit`."""
    return value if isinstance(value, str) else f"{float(f'{value:.5g}'):.12g} {unit or ''}".strip()


def _convert_to_line(raw_text: str) -> str:
    plain_text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", strip_markup(raw_text).text)
    return re.sub(r"\s+", lambda whitespace: " · " if "\n" in whitespace[0] else " ", plain_text)


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else re.sub(r" \S{,20}$", " ", text[:max_length]) + "…"
