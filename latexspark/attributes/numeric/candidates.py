"""Finds each number that could be the value of an attribute."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latexspark.arrays.hashing import pack_index_pairs
from latexspark.arrays.ragged import RowGroups, detect_changes, group_rows, split_rows
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.numeric.conversion import ConverterCache, UnitSource, match_numbers, round_significant_digits
from latexspark.attributes.values import CellRows, Values, create_null_array
from latexspark.catalog.batch import ProductBatch
from latexspark.text.mentions import MentionFlag


@dataclass(frozen=True, kw_only=True)
class Candidates(CellRows):
    """One row for each mention and attribute, ordered by product, attribute and number."""

    number: FloatArray  # in the attribute's unit
    resolution: FloatArray
    secondary_number: FloatArray  # the other reading of an ambiguous numeral or unit; else NaN
    factor: FloatArray
    unit_source: IntArray
    mention_index: IntArray
    text_index: IntArray
    start: IntArray  # offsets in the plain text
    end: IntArray

    @property
    def has_unit(self) -> BoolArray:
        return self.unit_source != UnitSource.IMPLICIT

    @cached_property
    def cell_groups(self) -> RowGroups:
        """The candidates that compete for one cell."""
        return group_rows(self.product_index, self.attribute_index)

    @cached_property
    def value_groups(self) -> RowGroups:
        """The candidates of a cell that state the same value, such as `15.6"` and `39.6 cm`."""
        number, resolution, has_unit = self.number, self.resolution, self.has_unit
        is_converted = (self.factor[1:] != self.factor[:-1]) & has_unit[1:] & has_unit[:-1]
        is_new_value = detect_changes(number)
        is_new_value[1:] &= ~(is_converted & match_numbers(number[1:], resolution[1:], number[:-1], resolution[:-1]))
        return split_rows(is_new_value | detect_changes(self.product_index, self.attribute_index))

    def build_values(self) -> Values:
        return Values(
            product_index=self.product_index,
            attribute_index=self.attribute_index,
            number=self.number,
            resolution=self.resolution,
            text=create_null_array(len(self)),
            is_valid=np.ones(len(self), bool),
        )


def find_candidates(
    batch: ProductBatch,
    converters: ConverterCache,
    attribute_mask: BoolArray | None = None,
    plausible_range: FloatArray | None = None,
) -> Candidates:
    """`attribute_mask` has shape (product_count, attribute_count), and `plausible_range` (2, attribute_count)."""
    mentions, converter = batch.mentions, converters[batch.locale]
    text_index = batch.tokens.find_text_indices(mentions.first_token)
    product_index = batch.text_product_index[text_index]
    mention_mask = None if attribute_mask is None else attribute_mask[product_index]
    conversions = converter.convert_mentions(mentions, batch.parser_context, mention_mask)
    mention_index, attribute_index, unit_factor, secondary_factor, offset, unit_source, end = conversions
    factor = unit_factor * converter.compute_pack_factors(mentions, conversions)
    number = mentions.value[mention_index] * factor + offset
    secondary_number = mentions.secondary_value[mention_index] * factor + offset

    has_unit = unit_source != UnitSource.IMPLICIT
    is_countable = (mentions.resolution == 1) & ~mentions.has_flag(MentionFlag.DIMENSION)
    is_kept = (~converter.is_count[attribute_index] | is_countable[mention_index]) & (has_unit | (number != 0))
    is_kept &= ~mentions.has_flag(MentionFlag.REFERENCE_AMOUNT)[mention_index]
    if plausible_range is not None:
        low, high = plausible_range[:, attribute_index]
        is_plausible = (low <= number) & (number <= high)
        is_secondary_plausible = (low <= secondary_number) & (secondary_number <= high)
        # Of 1.299 and 1299, often only one is a plausible weight.
        number = np.where(is_secondary_plausible & ~is_plausible, secondary_number, number)
        secondary_number[is_plausible != is_secondary_plausible] = np.nan
        is_kept &= has_unit | is_plausible | is_secondary_plausible

    secondary_number = np.where(np.isnan(secondary_factor), secondary_number, number * secondary_factor / unit_factor)

    rows = np.flatnonzero(is_kept)
    number[rows] = round_significant_digits(number[rows])
    rows = rows[np.lexsort((number[rows], pack_index_pairs(product_index[mention_index[rows]], attribute_index[rows])))]
    mention_index = mention_index[rows]
    return Candidates(
        product_index=product_index[mention_index],
        attribute_index=attribute_index[rows],
        number=number[rows],
        resolution=mentions.resolution[mention_index] * factor[rows],
        secondary_number=secondary_number[rows],
        factor=factor[rows],
        unit_source=unit_source[rows],
        mention_index=mention_index,
        text_index=text_index[mention_index],
        start=mentions.start[mention_index],
        end=end[rows],
    )
