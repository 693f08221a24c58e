"""The attribute type of flags, such as waterproof. Its classes are `true` and `false`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import cast

import numpy as np
import pandas as pd
from babel import Locale

from latexspark.arrays.arrow import convert_to_numpy
from latexspark.attributes.attribute import ANY_LANGUAGE, CELL_ORIGIN, Alias, Attribute
from latexspark.attributes.base import MiningBatch
from latexspark.attributes.boolean.spellings import (
    FALSE,
    OPPOSITES,
    TRUE,
    USUAL_VALUES,
    find_opposite_spelling,
    list_name_phrases,
)
from latexspark.attributes.categorical.classes import Phrase
from latexspark.attributes.categorical.closed_set import ClosedSetType
from latexspark.attributes.schema import FormatError
from latexspark.attributes.values import CellFormats, FormattedCells, RawCells, ReasonArray, Values, create_null_array
from latexspark.config.attributes import BooleanConfig
from latexspark.text.cue_lexicon import ContextCue


class BooleanType(ClosedSetType):
    name = "boolean"
    config_classes = (BooleanConfig,)
    blocking_cues = ContextCue.NEGATION | ContextCue.DISTANT_NEGATION | ContextCue.EXCLUSION
    interpreted_cues = ContextCue.NEGATION | ContextCue.DISTANT_NEGATION
    pools_unstated_cells = False

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        super().__init__(attributes, aliases)
        self._values_by_spelling = {
            index: USUAL_VALUES
            | {each.strip().casefold(): value for value in OPPOSITES for each in self._list_configured(index, value)}
            for index in self.own_indices
        }

    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        contents = convert_to_numpy(cells.join_contents().fill_null(""))
        parse_content = cache(lambda index, content: self._values_by_spelling[index].get(content.casefold()))
        text = np.array(list(map(parse_content, cells.attribute_index.tolist(), contents)), object)
        is_valid = pd.notna(text)
        return Values(
            product_index=cells.product_index,
            attribute_index=cells.attribute_index,
            number=np.full(len(cells), np.nan),
            resolution=np.zeros(len(cells)),
            text=np.where(is_valid, text, contents),
            is_valid=is_valid,
        )

    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        """A numeric column gets 1 or 0."""
        is_valid, text = (values.text == TRUE) | (values.text == FALSE), create_null_array(len(values))
        rows = np.flatnonzero(is_valid & ~cell_formats.is_number)
        text[rows] = list(map(cache(self._find_spelling), values.attribute_index[rows].tolist(), values.text[rows]))
        return FormattedCells(
            product_index=values.product_index,
            attribute_index=values.attribute_index,
            text=text,
            number=np.where(is_valid & cell_formats.is_number, values.text == TRUE, np.nan),
            unit=cell_formats.unit,
            format_error=np.where(is_valid, create_null_array(len(values)), FormatError.DOES_NOT_FIT.value),
        )

    def check_constraints(self, values: Values) -> ReasonArray:
        return create_null_array(len(values))

    def list_declared_classes(self, attribute_index: int) -> Sequence[str]:
        return [FALSE, TRUE]

    def list_phrases(
        self, attribute_index: int, class_names: Sequence[str], synonyms: Sequence[Phrase]
    ) -> list[Phrase]:
        phrases = list_name_phrases(self.attributes[attribute_index].name, TRUE)
        for value in OPPOSITES:
            for spelling in self._list_configured(attribute_index, value):
                if spelling.casefold() not in USUAL_VALUES:
                    phrases += list_name_phrases(spelling, value)
        return phrases + [synonym._replace(negated_value=OPPOSITES[synonym.value]) for synonym in synonyms]

    def list_cell_spellings(self, batch: MiningBatch) -> Iterable[tuple[int, str, str]]:
        cells = batch.cells[self.own_mask[batch.cells.attribute_index]]
        values, contents = self.parse_values(cells, batch.batch.locale), cells.join_contents().to_pylist()
        rows = np.flatnonzero(values.is_valid).tolist()
        return [(int(values.attribute_index[row]), contents[row], values.text[row]) for row in rows]

    def build_cell_aliases(self, name: str, counts: Counter[tuple[str, str]]) -> list[Alias]:
        aliases = []
        for value in OPPOSITES:
            if own := {spelling: count for (spelling, other), count in sorted(counts.items()) if other == value}:
                usual = max(own, key=own.__getitem__)
                aliases.append(
                    Alias(name, ANY_LANGUAGE, usual, CELL_ORIGIN, own[usual], sum(own.values()), None, text_value=value)
                )
        return aliases

    def _list_configured(self, attribute_index: int, value: str) -> list[str]:
        config = cast(BooleanConfig, self.attributes[attribute_index].config)
        return config.true_values if value == TRUE else config.false_values

    def _find_spelling(self, attribute_index: int, value: str) -> str:
        """Return the config's spelling, or else the column's, or else the counterpart of its other value's."""

        def list_spellings(own_value: str) -> list[str]:
            aliases = self.list_aliases(attribute_index, CELL_ORIGIN)
            mined = [alias.alias for alias in aliases if alias.text_value == own_value]
            return self._list_configured(attribute_index, own_value) + mined

        counterparts = map(find_opposite_spelling, list_spellings(OPPOSITES[value]))
        return next(filter(None, [*list_spellings(value), *counterparts]), value)
