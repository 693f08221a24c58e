"""Conversion of marked-up text to plain text, with a map back to the original offsets.

A kernel finds all tags and entities, and each distinct name is rendered once. The remaining kinds of markup are
rare, and are matched one at a time by the patterns in `markup_rules`.
"""

import string
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray, ObjectArray
from latexspark.text import kernels
from latexspark.text.characters import list_code_points
from latexspark.text.markup_rules import OPENING_CHARACTERS, PAIR_CLOSERS, PAIR_OPENERS, match_markup, render_by_name

BOUNDARY = chr(kernels.BOUNDARY_CODE)
"""Separates texts that are processed as one string. No markup spans it."""

_CLASSES = np.zeros(kernels.MAX_CODE_POINT + 1, np.uint8)
_CLASSES[list_code_points(OPENING_CHARACTERS)] |= kernels.OPENS_MARKUP
_CLASSES[list_code_points(PAIR_OPENERS)] |= kernels.OPENS_PAIR
_CLASSES[list_code_points(PAIR_CLOSERS)] |= kernels.CLOSES_PAIR
_CLASSES[list_code_points(string.ascii_letters + string.digits + ":#")] |= kernels.IN_MARKUP_NAME


@dataclass(frozen=True, kw_only=True)
class PlainText:
    code_points: IntArray
    # Runs of text and of markup alternate. These are their start offsets on both sides, followed by the end offset.
    plain_starts: IntArray
    raw_starts: IntArray

    @cached_property
    def text(self) -> str:
        return str(self.code_points.data, "utf-32-le", "surrogatepass")

    def map_starts_to_raw(self, start: IntArray) -> IntArray:
        run = np.searchsorted(self.plain_starts[:-1], start, side="right") - 1
        return self.raw_starts[run] + np.where(run % 2, 0, start - self.plain_starts[run])

    def map_ends_to_raw(self, end: IntArray) -> IntArray:
        run = np.searchsorted(self.plain_starts[:-1], end - 1, side="right") - 1
        return np.where(run % 2, self.raw_starts[run + 1], self.raw_starts[run] + end - self.plain_starts[run])


def strip_markup(raw: str) -> PlainText:
    """Remove tags, scripts and invisible characters, and decode entities and escapes. Block tags become line breaks."""
    code_points = _encode_code_points(raw + BOUNDARY)
    start, end, renderings = _find_markup(raw, code_points)
    raw_starts = np.empty(2 * len(start) + 2, np.int64)
    raw_starts[0], raw_starts[1:-1:2], raw_starts[2:-1:2], raw_starts[-1] = 0, start, end, len(raw)
    if not len(start):
        return PlainText(code_points=code_points[:-1], plain_starts=raw_starts, raw_starts=raw_starts)

    lengths, source_starts = np.diff(raw_starts), raw_starts[:-1].copy()
    lengths[1::2] = np.fromiter(map(len, renderings), np.int64, len(renderings))
    source_starts[1::2] = len(code_points) + np.cumsum(lengths[1::2]) - lengths[1::2]
    source = np.concatenate([code_points, _encode_code_points("".join(renderings))])
    plain_starts = np.concatenate([[0], np.cumsum(lengths)])
    plain = np.empty(plain_starts[-1], np.uint32)
    kernels.copy_ranges(source, source_starts, plain_starts, plain)
    plain.flags.writeable = False  # like the array above, so that kernels are compiled for one type
    return PlainText(code_points=plain, plain_starts=plain_starts, raw_starts=raw_starts)


def _encode_code_points(text: str) -> IntArray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _find_markup(raw: str, code_points: IntArray) -> tuple[IntArray, IntArray, list[str]]:
    """Return the start and end offsets of the non-overlapping markup in `raw`, and its renderings."""
    start, end, name_hash = np.empty(len(raw), np.int64), np.empty(len(raw), np.int64), np.empty(len(raw), np.uint64)
    count = kernels.find_markup(code_points, _CLASSES, start, end, name_hash)
    start, end = start[:count], end[:count]
    if not count:
        return start, end, []
    _, first_row, name_index = np.unique(name_hash[:count], return_index=True, return_inverse=True)
    spans = zip(start[first_row].tolist(), end[first_row].tolist(), strict=True)
    by_name: ObjectArray = np.array([render_by_name(raw[left:right]) for left, right in spans], object)
    renderings = by_name[name_index]
    needs_context = np.array([rendering is None for rendering in by_name])[name_index]
    needs_context |= (by_name == " ")[name_index] & _may_split_numeral(code_points, start, end)

    is_markup, matched_end = ~needs_context, 0
    for row, offset in zip(np.flatnonzero(needs_context).tolist(), start[needs_context].tolist(), strict=True):
        if offset >= matched_end and (match := match_markup(raw, offset)):
            matched_end, renderings[row] = match
            end[row], is_markup[row] = matched_end, True
    rows = np.flatnonzero(is_markup)
    is_nested = start[rows[1:]] < np.maximum.accumulate(end[rows[:-1]])
    rows = np.concatenate([rows[:1], rows[1:][~is_nested]])
    return start[rows], end[rows], renderings[rows].tolist()


def _may_split_numeral(code_points: IntArray, start: IntArray, end: IntArray) -> BoolArray:
    """Return whether both neighbours of each tag are digits or signs, or the right one is another tag."""
    before, after = code_points[start - 1], code_points[end]
    is_inside = (before >= ord(",")) & (before <= ord("9")) | (before == ord("\N{MINUS SIGN}"))
    return is_inside & ((after >= ord(",")) & (after <= ord("9")) | (after == ord("<")))
