"""Converts a sample of raw rows to flat columns, named as a config would name them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from latexspark.catalog.cells import BLANK_CHARACTERS
from latexspark.catalog.column_names import ENTRY_NAME_FIELDS, fold_name

_MAX_TEXT_LENGTH = 4_000
_MAX_COLUMN_COUNT = 5_000
# Programs write numbers in scientific notation, and sellers do not. From E+10 on, it is an id and stays a string.
_SCIENTIFIC_NUMBER = re.compile(r"[+-]?\d[.,]?\d*[eE](-\d\d?|\+0?\d)")
# Not `none` or `0`: they say that the product lacks the attribute, and such a cell must not be filled.
_PLACEHOLDER = r"[\W_]{1,4}|#?n[/.]?a\.?|n[/.][cd]\.?|k\.a\.|null|nan|tb[acd]|unknown|not (?:specified|available)|\\n"


def build_sample_frame(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Return a frame of numbers, non-blank strings and nulls. A list of strings becomes one string of lines."""
    flat_rows = [dict(cell for name, value in row.items() for cell in _flatten_value(name, value)) for row in rows]
    cell_counts = pd.Series([name for row in flat_rows for name in row], dtype=object).value_counts(sort=False)
    kept_names = set(cell_counts.nlargest(_MAX_COLUMN_COUNT).index)
    return pd.DataFrame(flat_rows, columns=[name for name in cell_counts.index if name in kept_names], dtype=object)


def _flatten_value(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner_value in value.items():
            yield from _flatten_value(f"{path}.{key}", inner_value)
    elif isinstance(value, list):
        for entry in (entry for entry in value if isinstance(entry, dict)):
            if name_field := next((key for key in entry if key.lower() in ENTRY_NAME_FIELDS), None):
                other_fields = {key: entry[key] for key in entry if key != name_field}
                yield from _flatten_value(f"{path}.{entry[name_field]}", other_fields)
        yield from _flatten_value(path, "\n".join(str(item) for item in value if isinstance(item, str | int | float)))
    elif isinstance(value, str):
        if text := value.strip(BLANK_CHARACTERS)[:_MAX_TEXT_LENGTH]:
            yield path, float(text.replace(",", ".")) if _SCIENTIFIC_NUMBER.fullmatch(text) else text
    elif value is not None:
        yield path, str(value) if isinstance(value, bool) else value


def find_placeholders(column: pd.Series) -> list[str]:
    """Return the distinct contents of `column` that represent an empty cell."""
    contents = pd.Series(column.dropna().unique(), dtype=object).astype(str)
    return contents[contents.str.fullmatch(_PLACEHOLDER, case=False)].tolist()


def drop_empty_cells(column: pd.Series) -> pd.Series:
    return column[column.notna() & ~column.isin(find_placeholders(column))]


def split_name(name: str) -> list[str]:
    """Return the lowercase words of a column name: `itemWeight (kg)` gives item, weight and kg."""
    pairs = zip(f" {name}", name, strict=False)
    spaced = "".join(
        f" {current}" if previous.islower() and current.isupper() else current for previous, current in pairs
    )
    return fold_name(spaced.translate(str.maketrans("()[]", "    "))).split()
