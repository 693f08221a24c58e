"""Parses bare numbers in text files. Their decimal separator is that of the program that wrote the file."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.numbers import get_decimal_symbol

from latexspark.arrays.arrow import convert_to_numpy
from latexspark.arrays.types import FloatArray
from latexspark.config import CatalogConfig
from latexspark.errors import InputError

# Both are by decimal separator, and valid in RE2 and in Java.
GROUPING_PATTERNS = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}
NUMBER_PATTERNS = {
    separator: rf"^[+-]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{3}}){{1,6}})([{separator}]\d+)?|[{separator}]\d+)"
    r"([eE][+-]\d+)?\z"
    for separator, grouping in GROUPING_PATTERNS.items()
}


class SeparatorEvidence(NamedTuple):
    """What the cells of one attribute show."""

    requires_point: bool  # a cell is a number only with a decimal point
    requires_comma: bool
    ambiguous_cell: str | None  # such as `1.299`, whose value depends on the separator


def get_file_separators(delimiter: str) -> str:
    """Return the decimal separators that programs write in a file with this field `delimiter`."""
    return {",": ".", ";": ","}.get(delimiter, ".,")


def select_separators(
    evidence: Mapping[str, SeparatorEvidence], file_separators: str, catalog: CatalogConfig
) -> dict[str, str]:
    """Return the decimal separator of each attribute that has an ambiguous cell."""
    language_separator = get_decimal_symbol(catalog.language)
    is_plausible = language_separator in file_separators and not catalog.language_column
    fallback = _find_only_separator(evidence.values()) or (language_separator if is_plausible else None)
    separators = {}
    for name, attribute_evidence in evidence.items():
        if attribute_evidence.ambiguous_cell:
            if (separator := _find_only_separator([attribute_evidence]) or fallback) is None:
                raise InputError(
                    f"'{attribute_evidence.ambiguous_cell}' in `{name}` could have a decimal separator or a thousands "
                    'separator, and the file does not show which. Beside its `source`, set `decimal: "."` or '
                    '`decimal: ","`.'
                )
            separators[name] = separator
    return separators


def parse_bare_numbers(
    texts: Mapping[str, pa.Array], decimal: str | None, file_separators: str | None, catalog: CatalogConfig
) -> dict[str, FloatArray]:
    """Return, by attribute, the value of each of `texts` that is a bare number, and NaN for the others.

    Without `decimal` and `file_separators` the result is empty: strings are then parsed by the row's locale.
    """
    if decimal is None and file_separators is None:
        return {}
    numbers = {name: (_parse_numbers(text, "."), _parse_numbers(text, ",")) for name, text in texts.items()}
    if decimal:
        separators = dict.fromkeys(texts, decimal)
    else:
        evidence = {name: _collect_evidence(texts[name], *numbers[name]) for name in texts}
        separators = select_separators(evidence, file_separators or "", catalog)
    ordered = {name: pair[::-1] if separators.get(name) == "," else pair for name, pair in numbers.items()}
    return {name: np.where(np.isnan(preferred), other, preferred) for name, (preferred, other) in ordered.items()}


def _parse_numbers(text: pa.Array, separator: str) -> FloatArray:
    numbers = pc.if_else(pc.match_substring_regex(text, NUMBER_PATTERNS[separator]), text, None)
    ungrouped = pc.replace_substring_regex(numbers, GROUPING_PATTERNS[separator] + r"|^\+", "")
    return convert_to_numpy(pc.replace_substring(ungrouped, separator, ".").cast(pa.float64()))


def _collect_evidence(text: pa.Array, with_point: FloatArray, with_comma: FloatArray) -> SeparatorEvidence:
    allows_point, allows_comma = ~np.isnan(with_point), ~np.isnan(with_comma)
    is_ambiguous = allows_point & allows_comma & (with_point != with_comma)
    return SeparatorEvidence(
        requires_point=bool((allows_point & ~allows_comma).any()),
        requires_comma=bool((allows_comma & ~allows_point).any()),
        ambiguous_cell=pc.min(text.filter(pa.array(is_ambiguous))).as_py(),
    )


def _find_only_separator(evidence: Iterable[SeparatorEvidence]) -> str | None:
    separators = "".join("." * item.requires_point + "," * item.requires_comma for item in evidence)
    return separators[0] if len(set(separators)) == 1 else None
