"""Converts a number and the word after it to a value of each attribute that it could belong to."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from babel import Locale

from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.attribute import NO_ALIAS, PACK_TOTAL, TIMES_TOTAL, Alias, Attribute
from latexspark.config.attributes import NumericConfig
from latexspark.text.function_words import TokenRole
from latexspark.text.mentions import MentionFlag, Mentions, ParserContext
from latexspark.text.phrase_index import PhraseIndex
from latexspark.text.unit_table import IMPERIAL_UNITS
from latexspark.text.units import Unit, UnitLexicon, compute_conversion, get_unit_lexicon

_MAX_ROUNDING_ERROR = 0.03  # relative: "1 TB" may be 1024 GB, but not 512
_FLOATING_POINT_ERROR = 1e-6
_SIGNIFICANT_DIGITS = 12
_MIN_REGION_SUPPORT_RATIO = 3  # of the cells that show one size of the pint and the gallon to those that show the other


class UnitSource(IntEnum):
    """Why a number is taken to be in an attribute's unit. The integers are part of stored feature hashes."""

    NONE = 0
    BUILT_IN = 1
    ALIAS = 2
    IMPLICIT = 3  # the number has no unit


class Conversions(NamedTuple):
    """One row for each compatible pair of a mention and an attribute."""

    mention_index: IntArray
    attribute_index: IntArray
    factor: FloatArray
    secondary_factor: FloatArray  # of the imperial unit, where the size of a pint or a gallon is unknown; else NaN
    offset: FloatArray
    unit_source: IntArray
    end: IntArray  # of the mention, including its alias


def get_numeric_configs(attributes: Sequence[Attribute]) -> dict[int, NumericConfig]:
    """Return the config of each numeric attribute, by attribute index."""
    return {index: each.config for index, each in enumerate(attributes) if isinstance(each.config, NumericConfig)}


def compute_count_mask(attributes: Sequence[Attribute]) -> BoolArray:
    """Return which of `attributes` are numeric and have no unit."""
    return np.array([attribute.config.is_numeric and attribute.unit is None for attribute in attributes], bool)


def round_significant_digits(numbers: FloatArray) -> FloatArray:
    """Remove the floating-point error of a conversion, so that 60 inches is exactly 152.4 cm."""
    max_exponent = _SIGNIFICANT_DIGITS - 1
    exponent = np.floor(np.log10(np.maximum(np.abs(numbers), 1e-30))).clip(-max_exponent, max_exponent)
    scale = 10.0 ** (max_exponent - exponent)
    return np.round(numbers * scale) / scale


def match_numbers(
    number: FloatArray, resolution: FloatArray, other_number: FloatArray, other_resolution: FloatArray
) -> BoolArray:
    """Return whether two numbers are equal within the rounding that either shows."""
    magnitude = np.maximum(np.abs(number), np.abs(other_number))
    tolerance = np.minimum(np.maximum(resolution, other_resolution) / 2, _MAX_ROUNDING_ERROR * magnitude)
    return np.abs(number - other_number) <= tolerance + _FLOATING_POINT_ERROR * magnitude


class Converter:
    """The units and aliases of one locale.

    Each table has a column for each attribute, a last row for "no match", and NaN where there is no conversion.
    """

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias], locale: Locale) -> None:
        lexicon = get_unit_lexicon(locale)
        self._unit_factor, self._unit_offset = _build_unit_tables(attributes, lexicon)
        self._secondary_factor = _resolve_regional_units(self._unit_factor, attributes, aliases, lexicon, locale)

        entries = list(_list_alias_factors(attributes, aliases, locale))
        self._aliases = PhraseIndex([surface_form for _, surface_form, _ in entries])
        self._alias_factor = np.full((len(entries) + 1, len(attributes)), np.nan)
        self._is_banned = np.zeros(self._alias_factor.shape, bool)
        for row, (column, _, factor) in zip(self._aliases.first_index, entries, strict=True):
            self._alias_factor[row, column], self._is_banned[row, column] = factor, np.isnan(factor)

        notation_index = self._aliases.find_indices([NO_ALIAS, TIMES_TOTAL, PACK_TOTAL])
        self.is_count = compute_count_mask(attributes)
        self._implicit_factor = np.where(self.is_count, 1.0, self._alias_factor[notation_index[0]])
        self._stores_totals = np.isfinite(self._alias_factor[notation_index[1:]])
        self._has_alias_factor, self._has_unit_factor = np.isfinite(self._alias_factor), np.isfinite(self._unit_factor)
        self._allows_bare = np.isfinite(self._implicit_factor) & ~self._is_banned

    def convert_mentions(
        self, mentions: Mentions, context: ParserContext, attribute_mask: BoolArray | None = None
    ) -> Conversions:
        """`attribute_mask`, of shape (mention_count, attribute_count), limits the pairs that are tried."""
        tokens, unit_token = context.tokens, mentions.unit_token
        alias_index, alias_length = self._aliases.match_longest(tokens, unit_token)
        # Neither a word after a model name nor the x of "800 x 600" is a unit.
        alias_index[mentions.has_flag(MentionFlag.IN_IDENTIFIER) & ~tokens.is_adjacent[unit_token]] = -1
        is_inner_dimension = mentions.dimension_position < mentions.dimension_count
        alias_index[is_inner_dimension & context.has_role(unit_token, TokenRole.TIMES)] = -1
        is_axis_letter = context.has_role(unit_token, TokenRole.AXIS) & (mentions.last_token == unit_token)  # "17 3/4h"
        is_excluded = mentions.has_flag(MentionFlag.PRICE | MentionFlag.IN_IDENTIFIER)
        is_bare = (~mentions.has_unit | is_axis_letter) & ~is_excluded

        is_compatible = self._allows_bare.take(alias_index, axis=0) & is_bare[:, None]
        is_compatible |= self._has_alias_factor.take(alias_index, axis=0)
        is_compatible |= self._has_unit_factor.take(mentions.spelling_index, axis=0)
        if attribute_mask is not None:
            is_compatible &= attribute_mask
        mention_index, attribute_index = np.divmod(is_compatible.ravel().nonzero()[0], is_compatible.shape[1])

        by_alias = alias_index[mention_index], attribute_index
        by_spelling = mentions.spelling_index[mention_index], attribute_index
        is_alias = self._has_alias_factor[by_alias]
        is_built_in = self._has_unit_factor[by_spelling] & ~is_alias
        factor = np.where(is_built_in, self._unit_factor[by_spelling], self._implicit_factor[attribute_index])
        other_source = np.where(is_built_in, UnitSource.BUILT_IN.value, UnitSource.IMPLICIT.value)
        end, alias_end = mentions.end[mention_index], tokens.end[(unit_token + alias_length - 1)[mention_index]]
        return Conversions(
            mention_index=mention_index,
            attribute_index=attribute_index,
            factor=np.where(is_alias, self._alias_factor[by_alias], factor),
            secondary_factor=np.where(is_built_in, self._secondary_factor[by_spelling], np.nan),
            offset=np.where(is_built_in, self._unit_offset[by_spelling], 0),
            unit_source=np.where(is_alias, UnitSource.ALIAS.value, other_source),
            end=np.where(is_alias, np.maximum(alias_end, end), end),
        )

    def compute_pack_factors(self, mentions: Mentions, conversions: Conversions) -> IntArray:
        """Return a multipack's size where the catalog stores totals, and 1 where it stores one item's amount."""
        notation_index = np.where(mentions.has_flag(MentionFlag.MULTIPLIED), 0, 1)[conversions.mention_index]
        stores_total = self._stores_totals[notation_index, conversions.attribute_index]
        return np.where(stores_total, mentions.pack_size[conversions.mention_index], 1)


class ConverterCache(dict[Locale, Converter]):
    """A converter for each locale, built on first use."""

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        self.attributes, self.aliases = attributes, aliases

    def __missing__(self, locale: Locale) -> Converter:
        return self.setdefault(locale, Converter(self.attributes, self.aliases, locale))


def _build_unit_tables(attributes: Sequence[Attribute], lexicon: UnitLexicon) -> tuple[FloatArray, FloatArray]:
    """Return the factor and the offset from each built-in spelling to each attribute's unit."""
    factor, offset = np.full((2, len(lexicon.spellings) + 1, len(attributes)), np.nan)
    for unit in {attribute.unit for attribute in attributes if attribute.unit}:
        columns = [index for index, attribute in enumerate(attributes) if attribute.unit == unit]
        for row in range(len(lexicon.spellings)):
            if sense := next((sense for sense in lexicon.list_senses(row) if sense.family == unit.family), None):
                factor[row, columns], offset[row, columns] = compute_conversion(sense, unit)
    first_homograph = lexicon.find_spellings(lexicon.surface_form[:-1].tolist())
    for column, config in get_numeric_configs(attributes).items():
        if config.banned_aliases:
            factor[:-1][np.isin(first_homograph, lexicon.find_spellings(config.banned_aliases)), column] = np.nan
    return factor, offset


def _resolve_regional_units(
    factor: FloatArray, attributes: Sequence[Attribute], aliases: Sequence[Alias], lexicon: UnitLexicon, locale: Locale
) -> FloatArray:
    """Set in `factor` the size of pints and gallons that the mined aliases show, where the locale has no region.

    Return a table like `factor` with the imperial factors that remain possible, and NaN elsewhere.
    """
    imperial_factor, rows = np.full(factor.shape, np.nan), np.flatnonzero(lexicon.may_be_imperial)
    columns = {}
    for column, (name, _, unit) in enumerate(attributes):
        # A shop that stores gallons writes the same gallons in its text.
        if unit and unit.family == "volume" and unit.name not in IMPERIAL_UNITS:
            imperial_units = (Unit(f"imperial_{unit_name}", unit.family) for unit_name in lexicon.unit_name[rows])
            imperial_factor[rows, column] = [compute_conversion(source, unit)[0] for source in imperial_units]
            columns[name] = column
    imperial_factor[np.isnan(factor)] = np.nan

    built_in = [
        each for each in aliases if each.built_in and each.language == locale.language and each.attribute in columns
    ]
    us_support = imperial_support = 0
    for alias, row in zip(built_in, lexicon.find_spellings([alias.alias for alias in built_in]), strict=True):
        if lexicon.may_be_imperial[row]:
            us_support += alias.support * (alias.factor == factor[row, columns[alias.attribute]])
            imperial_support += alias.support * (alias.factor == imperial_factor[row, columns[alias.attribute]])
    if imperial_support > _MIN_REGION_SUPPORT_RATIO * us_support:
        np.copyto(factor, imperial_factor, where=np.isfinite(imperial_factor))
    elif us_support <= _MIN_REGION_SUPPORT_RATIO * imperial_support:
        return imperial_factor
    return np.full(factor.shape, np.nan)


def _list_alias_factors(
    attributes: Sequence[Attribute], aliases: Sequence[Alias], locale: Locale
) -> Iterator[tuple[int, str, float]]:
    """Yield an attribute index, a surface form and its factor, which is NaN if banned. Later entries override."""
    configs = get_numeric_configs(attributes)
    indices = {attributes[index].name: index for index in configs}
    for alias in aliases:
        if alias.language == locale.language and alias.attribute in indices and alias.factor and not alias.built_in:
            yield indices[alias.attribute], alias.alias, alias.factor
    for index, config in configs.items():
        if (unit := attributes[index].unit) and attributes[index].has_custom_unit:
            yield from ((index, form, 1.0) for form in (unit.name, f"{unit.name}s", unit.name.removesuffix("s") or "s"))
        yield from ((index, surface_form, factor) for surface_form, factor in config.aliases.items())
        yield from ((index, surface_form, np.nan) for surface_form in config.banned_aliases)
