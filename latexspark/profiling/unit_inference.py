"""Infers which columns hold quantities, and their unit: from the cells, else the column name, else the text."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from babel import Locale

from latexspark.attributes.numeric.conversion import match_numbers
from latexspark.config.attributes import CountConfig, NumericConfig, QuantityConfig
from latexspark.profiling.sample import split_name
from latexspark.text.mentions import MentionFlag
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.tokens import TokenKind, tokenize_texts
from latexspark.text.units import Unit, compute_conversion, get_unit_lexicon

_MAX_CELL_LENGTH = 60
_CELL_SAMPLE_SIZE = 500
_MIN_MATCH_COUNT = 3
_TEXT_BATCH_SIZE = 1_000
_NON_UNIT_NAME_SUFFIXES = ("min", "sec", "year", "month", "day")


class UnitEvidence(StrEnum):
    """The values complete the comment `unit from ...` in a generated config."""

    CELLS = "the cells"
    NAME = "its name"
    TEXT = "the text"


class InferredConfig(NamedTuple):
    config: NumericConfig
    evidence: UnitEvidence


def parse_numbers(texts: pd.Series, locale: Locale) -> pd.DataFrame:
    """Return a row for each number: its label in `texts` as `row`, `unit` and `family` or "", and the next `word`."""
    parts = []
    for start in range(0, len(texts), _TEXT_BATCH_SIZE):
        batch = texts.iloc[start : start + _TEXT_BATCH_SIZE]
        tokens = tokenize_texts(batch.tolist())
        mentions, context = parse_mentions(tokens, locale)
        mentions = mentions[mentions.has_unit | ~mentions.has_flag(MentionFlag.IN_IDENTIFIER | MentionFlag.PRICE)]
        text_index, next_token = tokens.find_text_indices(mentions.first_token), mentions.unit_token
        words = np.array(tokens.get_surface_forms(tokens.start[next_token], tokens.end[next_token]), object)
        is_word = (tokens.kind[next_token] == TokenKind.WORD) | np.isin(words, ["x", "X", "×"])
        columns = {
            "row": batch.index[text_index],
            "is_leading": mentions.first_token - tokens.text_start[text_index] <= 1,
            "value": mentions.value,
            "resolution": mentions.resolution,
            "unit": np.where(mentions.has_unit, context.units.unit_name[mentions.spelling_index], ""),
            "family": np.where(mentions.has_unit, context.units.family[mentions.spelling_index], ""),
            "word": np.where(is_word & ~mentions.has_flag(MentionFlag.DIMENSION), words, ""),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


class UnitInferrer:
    """`texts` has the whole text of each product."""

    def __init__(self, texts: pd.Series, locale: Locale) -> None:
        self._locale, self._lexicon = locale, get_unit_lexicon(locale)
        self._text_numbers = parse_numbers(texts, locale)

    def infer_config(self, name: str, cells: pd.Series, unit_cells: pd.Series | None) -> InferredConfig | None:
        """Return the config of the column `name`; None if its `cells` are not numbers, or nothing shows their unit."""
        contents = cells.astype(str)
        if unit_cells is not None:
            contents += " " + unit_cells[cells.index].fillna("")
        sample = contents.iloc[:: max(len(contents) // _CELL_SAMPLE_SIZE, 1)]
        numbers = parse_numbers(sample.where(sample.str.len() <= _MAX_CELL_LENGTH, ""), self._locale)
        numbers = numbers[numbers["is_leading"]].drop_duplicates("row")
        if len(numbers) < 0.5 * len(sample):
            return None
        bare_numbers = numbers[(numbers["unit"] == "") & (numbers["word"] == "")]
        if config := self._infer_from_cells(numbers, bare_numbers):
            return InferredConfig(config, UnitEvidence.CELLS)
        if len(bare_numbers) < 0.5 * len(sample):
            return None
        if unit := self._find_unit_in_name(name):
            return InferredConfig(self._create_config(unit), UnitEvidence.NAME)
        if unit := self._find_unit_in_text(bare_numbers):
            return InferredConfig(self._create_config(unit), UnitEvidence.TEXT)
        stated = bare_numbers.merge(self._text_numbers[self._text_numbers["unit"] == ""], on=["row", "value"])
        if (bare_numbers["value"] % 1 == 0).mean() > 0.95 and stated["row"].nunique() >= 0.3 * len(bare_numbers):
            return InferredConfig(CountConfig(), UnitEvidence.TEXT)
        return None

    def count_uncovered_units(self, covered_units: Collection[str], min_count: int) -> list[tuple[str, int]]:
        """Return the most common unit, and the product count, of each family that `covered_units` lack."""
        families = [unit.family for unit in map(self._lexicon.find_unit, covered_units) if unit]
        groups = self._text_numbers[~self._text_numbers["family"].isin([*families, ""])].groupby("family")
        counts = [(self._symbols[numbers["unit"].mode()[0]], numbers["row"].nunique()) for _, numbers in groups]
        return sorted(((unit, count) for unit, count in counts if count >= min_count), key=lambda item: -item[1])

    @cached_property
    def _symbols(self) -> dict[str, str]:
        """The spelling for a config of each unit name."""
        symbols = {unit.name: unit.name for _, unit in self._lexicon.spellings}
        for surface_form, unit in reversed(get_unit_lexicon(Locale("en")).spellings):
            is_abbreviated = unit.name != "inch" and unit.family != "time" and len(surface_form) < len(unit.name)
            if is_abbreviated and self._lexicon.find_unit(surface_form) == unit:
                symbols[unit.name] = surface_form
        return symbols

    def _create_config(self, unit: Unit) -> QuantityConfig:
        return QuantityConfig(unit=self._symbols[unit.name])

    def _infer_from_cells(self, numbers: pd.DataFrame, bare_numbers: pd.DataFrame) -> QuantityConfig | None:
        quantities, words = numbers[numbers["unit"] != ""], numbers["word"][numbers["unit"] == ""].str.lower()
        custom_unit = next(iter(words[words != ""].mode()), None)
        if custom_unit and (words == custom_unit).sum() > max(len(quantities), 0.3 * len(numbers)):
            return QuantityConfig(unit=custom_unit)
        if len(quantities) < 0.1 * len(numbers):
            return None
        family = quantities["family"].mode()[0]
        # Bare numbers among the cells will be read in the configured unit, so their unit takes precedence.
        unit = self._find_unit_in_text(bare_numbers, family) if len(bare_numbers) > 0.2 * len(numbers) else None
        unit_counts = quantities["unit"][quantities["family"] == family].value_counts()
        return self._create_config(unit or Unit(unit_counts.index[0], family))

    def _find_unit_in_name(self, name: str) -> Unit | None:
        """Find the unit of `weight_kg` or `Capacity (L)`. A single letter, as in `size_l`, needs brackets."""
        if bracketed := re.search(r"[(\[](.+)[)\]]\s*$", name):
            return self._lexicon.find_unit(bracketed[1])
        words = split_name(name)
        has_suffix = len(words) > 1 and len(words[-1]) > 1 and words[-1] not in _NON_UNIT_NAME_SUFFIXES
        return self._lexicon.find_unit(words[-1]) if has_suffix else None

    def _find_unit_in_text(self, bare_numbers: pd.DataFrame, required_family: str | None = None) -> Unit | None:
        """Return the unit in which most of `bare_numbers` equal a quantity in the text of their product."""
        pairs = self._text_numbers.merge(bare_numbers[["row", "value", "resolution"]], on="row", suffixes=("", "_cell"))
        pairs = pairs[pairs["value_cell"] > 0]
        unitless_match_count = pairs[(pairs["unit"] == "") & (pairs["value"] == pairs["value_cell"])]["row"].nunique()
        scores = {}
        for family, group in pairs[pairs["unit"] != ""].groupby("family"):
            if required_family not in (None, family) or group["row"].nunique() < _MIN_MATCH_COUNT:
                continue
            unit_index, unit_names = pd.factorize(group["unit"])
            for target in dict.fromkeys(unit for _, unit in self._lexicon.spellings if unit.family == family):
                conversions = np.array([compute_conversion(Unit(name, family), target) for name in unit_names])
                factor, offset = conversions[unit_index].T
                number, resolution = group["value"] * factor + offset, group["resolution"] * factor
                is_match = match_numbers(number, resolution, group["value_cell"], group["resolution_cell"])
                # Of two equivalent units, prefer the one that the text uses.
                scores[target] = group["row"][is_match].nunique() + 0.5 * (target.name in unit_names)
        best_unit = max(scores, key=scores.__getitem__, default=None)
        min_score = max(_MIN_MATCH_COUNT, 0.1 * len(bare_numbers), 0.4 * unitless_match_count)
        return best_unit if best_unit and scores[best_unit] >= min_score else None
