"""Splits and joins the cells of `multiple` attributes, whatever their type."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import IntArray, ObjectArray
from latexspark.attributes.attribute import SEPARATOR_ORIGIN, Alias, Attribute
from latexspark.attributes.schema import FormatError
from latexspark.attributes.values import FormattedCells, Values
from latexspark.catalog.cells import VALUE_SEPARATOR
from latexspark.text.terms import hash_spellings

DEFAULT_SEPARATOR = ", "

_CANDIDATE_SIGNS = "|;\n,/"  # from the least to the most likely to occur inside a value
_MIN_RELATIVE_CELL_COUNT = 0.2  # of the cell count of the most frequent sign
_MIN_RECURRING_FRACTION = 0.5  # of the parts around a slash: "Red/Blue" has two values, and "AC/DC" one


class CellSeparators:
    """The separator of each `multiple` attribute: the config's, or else the mined one, or else the default."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias]) -> None:
        mined = {alias.attribute: alias.alias for alias in aliases if alias.origin == SEPARATOR_ORIGIN}
        self.multiple_mask = np.array([attribute.config.multiple for attribute in attributes], bool)
        self._separators = [config.separator or mined.get(name, DEFAULT_SEPARATOR) for name, config, _ in attributes]

    def split_contents(self, attribute_index: IntArray, text: ObjectArray) -> tuple[IntArray, ObjectArray]:
        """Return the row index and the text of each value in `text`. Every row gives at least one."""
        rows = np.flatnonzero(self.multiple_mask[attribute_index] & text.astype(bool))
        split = cache(split_content)
        parts = [split(text[row], self._separators[attribute_index[row]]) for row in rows.tolist()]
        part_counts = np.ones(len(text), np.int64)
        part_counts[rows] = [len(cell_parts) for cell_parts in parts]
        row_index = np.repeat(np.arange(len(text)), part_counts)
        part_text = text[row_index]
        part_text[np.isin(row_index, rows)] = [part for cell_parts in parts for part in cell_parts]
        return row_index, part_text

    def drop_duplicates(self, values: Values) -> Values:
        """Return `values` without those that repeat an earlier value of their cell."""
        rows = np.flatnonzero(self.multiple_mask[values.attribute_index] & values.is_valid)
        if not len(rows):
            return values
        hashes = combine_hashes(hash_spellings(values.text[rows]), values.cell_key[rows])
        is_kept = np.ones(len(values), bool)
        is_kept[np.delete(rows, np.unique(hashes, return_index=True)[1])] = False
        return values[is_kept]

    def join_contents(self, parts: FormattedCells) -> FormattedCells:
        """Return one row for each cell of `parts`, which are ordered by cell. An error in one part fails its cell."""
        start_index = group_rows(parts.cell_key).start_index
        cells, end_index = parts[start_index], np.append(start_index[1:], len(parts))
        text, format_error = cells.text.copy(), cells.format_error.copy()
        for row in np.flatnonzero(self.multiple_mask[cells.attribute_index]).tolist():
            own, separator = parts[start_index[row] : end_index[row]], self._separators[cells.attribute_index[row]]
            format_error[row] = next(filter(None, own.format_error), None)
            if all(own.text):
                text[row] = separator.join(own.text)
                if split_content(text[row], separator) != own.text.tolist():
                    format_error[row] = FormatError.READS_DIFFERENTLY.value
            elif len(own) > 1:  # a numeric column holds one value
                format_error[row] = FormatError.DOES_NOT_FIT.value
        return replace(cells, text=text, format_error=format_error)


def split_content(content: str, separator: str) -> list[str]:
    """Return the non-empty values of a cell. The readers join the elements of an array with `VALUE_SEPARATOR`."""
    parts = (part.strip() for part in _compile_separator(separator).split(content))
    return list(filter(None, parts)) or [content]


def infer_separator(cell_counts: Mapping[str, int]) -> str:
    """Return the separator of the cells in `cell_counts`, with its most frequent spacing."""
    spellings: dict[str, Counter[str]] = {sign: Counter() for sign in _CANDIDATE_SIGNS}
    for content, count in sorted(cell_counts.items()):
        for sign in _CANDIDATE_SIGNS:
            if match := re.search(rf"(?<=\S) ?\r?{re.escape(sign)} ?(?=\S)(?![^(]*\))", content):
                spellings[sign][match[0]] += count
    if compute_recurring_fraction(cell_counts, "/") <= _MIN_RECURRING_FRACTION:
        spellings["/"].clear()
    min_cell_count = max(_MIN_RELATIVE_CELL_COUNT * max(counts.total() for counts in spellings.values()), 1)
    frequent = (counts.most_common(1)[0][0] for counts in spellings.values() if counts.total() >= min_cell_count)
    return next(frequent, DEFAULT_SEPARATOR)


def compute_recurring_fraction(cell_counts: Mapping[str, int], separator: str) -> float:
    """Return the fraction of the parts around `separator` that also occur in a cell with another content."""
    cells = [split_content(content, separator) for content in {content.casefold() for content in cell_counts}]
    part_counts = Counter(part for parts in cells for part in set(parts))
    is_recurring = [part_counts[part] > 1 for parts in cells if len(parts) > 1 for part in parts]
    return sum(is_recurring) / max(len(is_recurring), 1)


@cache
def _compile_separator(separator: str) -> re.Pattern[str]:
    """Spacing is optional, except between digits, as in `1,5 l`. A separator inside brackets does not split."""
    sign, exact = re.escape(separator.strip() or separator[-1]), re.escape(separator)
    return re.compile(rf"{re.escape(VALUE_SEPARATOR)}|(?:{exact}|(?<!\d){sign}|{sign}(?!\d))(?![^(]*\))")
