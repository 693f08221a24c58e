"""The attribute type whose value is one of the catalog's own options, such as a colour or a neckline."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from babel import Locale

from latexspark.arrays.types import IntArray, ObjectArray
from latexspark.attributes.attribute import ANY_LANGUAGE, CELL_ORIGIN, Alias, Attribute
from latexspark.attributes.base import MiningBatch
from latexspark.attributes.categorical.classes import Phrase, build_class_table, count_classes
from latexspark.attributes.categorical.closed_set import ClosedSetType
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.text.cells import AllowedValues, format_text_values, parse_text_cells
from latexspark.attributes.values import (
    CellFormats,
    FormattedCells,
    RankedCandidates,
    RawCells,
    ReasonArray,
    Values,
    create_null_array,
    create_reason_array,
)
from latexspark.config.attributes import CategoricalConfig
from latexspark.text.cue_lexicon import ContextCue


class CategoricalType(ClosedSetType):
    name = "categorical"
    config_classes = (CategoricalConfig,)
    blocking_cues = ContextCue.NEGATION
    pools_unstated_cells = True

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        super().__init__(attributes, aliases)
        allowed = {index: each for index in self.own_indices if (each := attributes[index].config.allowed) is not None}
        self._allowed_values = AllowedValues(allowed)
        # The config's spelling of a class comes before the catalog's.
        usual_spellings = {
            index: self._allowed_values.canonical_values.get(index)
            or {alias.alias: alias.alias for alias in self.list_aliases(index, CELL_ORIGIN)}
            for index in self.own_indices
        }
        self._spellings = build_class_table((index, list(own)) for index, own in usual_spellings.items())
        self._usual_spellings = np.array(
            [each for own in usual_spellings.values() for each in own.values()] + [""], object
        )

    def parse_values(self, cells: RawCells, locale: Locale) -> Values:
        values = parse_text_cells(cells, AllowedValues({}))
        return replace(values, text=self._respell_classes(values.attribute_index, values.text))

    def format_values(self, values: Values, cell_formats: CellFormats, locale: Locale) -> FormattedCells:
        """A class that is a number, such as a shoe size, also fits a numeric column."""
        cells = format_text_values(values, cell_formats, self.attributes)
        number = np.where(cell_formats.is_number, pd.to_numeric(values.text, errors="coerce"), np.nan)
        return replace(
            cells,
            number=number,
            format_error=np.where(np.isfinite(number), create_null_array(len(values)), cells.format_error),
        )

    def check_constraints(self, values: Values) -> ReasonArray:
        return create_reason_array(self._allowed_values.find_violations(values), RejectionReason.NOT_ALLOWED)

    def list_declared_classes(self, attribute_index: int) -> Sequence[str]:
        return list(self.attributes[attribute_index].config.allowed or ())

    def list_phrases(
        self, attribute_index: int, class_names: Sequence[str], synonyms: Sequence[Phrase]
    ) -> list[Phrase]:
        spellings = self._allowed_values.list_spellings
        return [*(Phrase(text, name) for name in class_names for text in spellings(attribute_index, name)), *synonyms]

    def list_cell_spellings(self, batch: MiningBatch) -> Iterable[tuple[int, str, str]]:
        return zip(batch.values.attribute_index.tolist(), batch.values.text, batch.values.text, strict=True)

    def build_cell_aliases(self, name: str, counts: Counter[tuple[str, str]]) -> list[Alias]:
        return [
            Alias(name, ANY_LANGUAGE, usual, CELL_ORIGIN, counts[usual, usual], count, None, text_value=usual)
            for usual, count in count_classes(spelling for spelling, _ in counts.elements()).items()
        ]

    def resolve_classes(self, ranked: RankedCandidates) -> RankedCandidates:
        if not self._allowed_values.canonical_values:
            return ranked
        ranked = replace(ranked, text=self._respell_classes(ranked.attribute_index, ranked.text))
        # `allowed` may have made two classes of a `multiple` cell synonyms.
        order = np.argsort(-ranked.mention_probability, kind="stable")
        is_duplicate = pd.DataFrame({"cell": ranked.cell_key[order], "text": ranked.text[order]}).duplicated()
        return ranked[np.sort(order[~is_duplicate.to_numpy()])]

    def _respell_classes(self, attribute_index: IntArray, text: ObjectArray) -> ObjectArray:
        spelling_index = self._spellings.find_classes(attribute_index, text)
        return np.where(spelling_index >= 0, self._usual_spellings[spelling_index], text)
