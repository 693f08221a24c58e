"""Parses and formats the cells of text attributes, and resolves the synonyms in `allowed`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow.compute as pc

from latexspark.arrays.arrow import convert_to_numpy
from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import BoolArray, IntArray, ObjectArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.cell_template import parse_cell_template
from latexspark.attributes.schema import FormatError
from latexspark.attributes.text.known_values import KnownValues, Phrases
from latexspark.attributes.text.spans import hash_texts
from latexspark.attributes.values import CellFormats, FormattedCells, RawCells, Values, create_null_array

COMPACT_IDENTIFIER = re.compile(r"(?=.*\d)[^\W_]{4,}")
_IDENTIFIER_SEPARATOR = re.compile(r"(?<=[^\W_])[-./_](?=[^\W_])")


class AllowedValues:
    """The `allowed` mappings of some attributes, by attribute index."""

    def __init__(self, synonyms: Mapping[int, Mapping[str, Sequence[str]]]) -> None:
        self._synonyms = synonyms
        self.canonical_values = {
            index: {spelling: value for value, others in own.items() for spelling in (value, *others)}
            for index, own in synonyms.items()
        }

    @cached_property
    def phrases(self) -> KnownValues:
        """Each allowed value and synonym."""
        entries = [(index, *pair) for index, own in self.canonical_values.items() for pair in own.items()]
        phrase_hash, first_token_hash = hash_texts([spelling for _, spelling, _ in entries])
        phrases = Phrases(
            phrase_hash=phrase_hash,
            first_token_hash=first_token_hash,
            value_hash=hash_texts([value for _, _, value in entries])[0],
            attribute_index=np.array([index for index, _, _ in entries], np.int64),
            cell_count=np.ones(len(entries), np.int64),
        )
        return KnownValues(phrases)

    def list_spellings(self, attribute_index: int, value: str) -> list[str]:
        return [value, *self._synonyms.get(attribute_index, {}).get(value, [])]

    def resolve_synonyms(self, attribute_index: IntArray, text: ObjectArray) -> ObjectArray:
        """Return `text`, with each allowed value and synonym replaced by the value as the config spells it."""
        text = text.copy()
        for index, canonical_values in self.canonical_values.items():
            rows = np.flatnonzero(attribute_index == index)
            spellings = HashIndex(hash_texts(list(canonical_values))[0])
            spelling_index = spellings.find_indices(hash_texts(text[rows].tolist())[0])
            is_known = spelling_index >= 0
            text[rows[is_known]] = np.array(list(canonical_values.values()), object)[spelling_index[is_known]]
        return text

    def find_violations(self, values: Values) -> BoolArray:
        is_violation = np.zeros(len(values), bool)
        for index, canonical_values in self.canonical_values.items():
            rows = np.flatnonzero(values.attribute_index == index)
            is_violation[rows] = [text not in canonical_values for text in values.text[rows]]
        return is_violation


def compact_identifier(text: str) -> str:
    """Return `AB1200` for `AB-12.00`. A `text` that is no identifier is returned unchanged."""
    compact = _IDENTIFIER_SEPARATOR.sub("", text)
    return compact if COMPACT_IDENTIFIER.fullmatch(compact) else text


def parse_text_cells(cells: RawCells, allowed_values: AllowedValues) -> Values:
    contents = cells.join_contents().fill_null("")
    return Values(
        product_index=cells.product_index,
        attribute_index=cells.attribute_index,
        number=np.full(len(cells), np.nan),
        resolution=np.zeros(len(cells)),
        text=allowed_values.resolve_synonyms(cells.attribute_index, convert_to_numpy(contents)),
        is_valid=convert_to_numpy(pc.match_substring_regex(contents, r"[\pL\pN]")),
    )


def format_text_values(values: Values, formats: CellFormats, attributes: Sequence[Attribute]) -> FormattedCells:
    get_template = cache(lambda index: parse_cell_template(attributes[index], has_unit_cell=False))
    text, format_error = create_null_array(len(values)), np.full(len(values), FormatError.DOES_NOT_FIT.value, object)
    for row in np.flatnonzero(values.text.astype(bool) & ~formats.is_number):
        text[row], format_error[row] = get_template(values.attribute_index[row]).render(values.text[row], ""), None
    return FormattedCells(
        product_index=values.product_index,
        attribute_index=values.attribute_index,
        text=text,
        number=np.full(len(values), np.nan),
        unit=formats.unit,
        format_error=format_error,
    )
