"""Finds the mentions that state a numeric cell's value, or that an exclusive alias labels."""

from collections.abc import Callable

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray
from latexspark.attributes.corrections import Corrections, find_rejection_reasons
from latexspark.attributes.labels import Labels, LabelSource, SpanLabels, Spans
from latexspark.attributes.numeric.candidates import Candidates, find_candidates
from latexspark.attributes.numeric.conversion import ConverterCache, match_numbers
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import ReasonArray, Values
from latexspark.catalog.batch import ProductBatch
from latexspark.text.mentions import MentionFlag
from latexspark.text.tokens import hash_phrases


def match_numeric_values(actual: Values, expected: Values) -> BoolArray:
    return match_numbers(actual.number, actual.resolution, expected.number, expected.resolution)


def find_marked_wrong(candidates: Candidates, corrections: Corrections) -> BoolArray:
    reasons = find_rejection_reasons(candidates.build_values(), corrections, match_numeric_values)
    return reasons == RejectionReason.MARKED_WRONG.value


def label_numeric_spans(
    batch: ProductBatch,
    labels: Labels,
    corrections: Corrections,
    category_mask: BoolArray,
    converters: ConverterCache,
    check_constraints: Callable[[Values], ReasonArray],
) -> SpanLabels:
    indices = {attribute.name: index for index, attribute in enumerate(converters.attributes)}
    exclusive_aliases = [
        (indices[alias.attribute], alias.alias)
        for alias in converters.aliases
        if alias.exclusive and alias.attribute in indices and alias.language == batch.locale.language
    ]
    attribute_mask = np.zeros(category_mask.shape, bool)
    attribute_mask[labels.product_index, labels.attribute_index] = True
    attribute_mask[:, [index for index, _ in exclusive_aliases]] = True
    candidates = find_candidates(batch, converters, attribute_mask)
    # The end of a range, or one of a list of sizes, is not the product's value.
    is_one_of_several = batch.mentions.has_flag(MentionFlag.RANGE | MentionFlag.ALTERNATIVE)[candidates.mention_index]
    candidates = candidates[~is_one_of_several & ~find_marked_wrong(candidates, corrections)]

    label_index = labels.find_rows(candidates.cell_key)
    number, resolution = np.append(labels.number, np.nan)[label_index], np.append(labels.resolution, 0)[label_index]
    # A bare 17, as in a model name, is no rounding of 17.3.
    is_match = match_numbers(candidates.number, candidates.resolution * candidates.has_unit, number, resolution)
    is_match |= match_numbers(candidates.secondary_number, candidates.resolution, number, resolution)

    source = np.append(labels.source, LabelSource.EXCLUSIVE_ALIAS)[label_index]
    is_exclusive = _find_alias_uses(batch, candidates, exclusive_aliases) & (source != LabelSource.CORRECTION)
    is_exclusive &= ~check_constraints(candidates.build_values()).astype(bool)
    is_exclusive &= category_mask[candidates.product_index, candidates.attribute_index]
    is_exclusive &= batch.is_trusted[candidates.product_index]
    is_exclusive &= _count_values(candidates, is_exclusive | (is_match & candidates.has_unit)) == 1
    is_labelled = (is_match | is_exclusive) & (source <= LabelSource.CORRECTION)

    without_cell = candidates[is_labelled & (label_index < 0)]
    values = without_cell[without_cell.cell_groups.start_index].build_values()
    sources, span_counts = np.full(len(values), LabelSource.EXCLUSIVE_ALIAS), np.zeros(len(values), np.int64)
    labels = Labels.concatenate_tables([labels, Labels(**vars(values), source=sources, span_count=span_counts)])

    candidates = candidates[is_labelled]
    start, end = batch.tokens.map_to_raw_spans(candidates.text_index, candidates.start, candidates.end)
    label_index = labels.find_rows(candidates.cell_key)
    return SpanLabels(labels, Spans(label_index=label_index, text_index=candidates.text_index, start=start, end=end))


def _find_alias_uses(batch: ProductBatch, candidates: Candidates, aliases: list[tuple[int, str]]) -> BoolArray:
    """Return whether each candidate is followed by one of `aliases`, given as attribute index and surface form."""
    alias_hashes = hash_phrases([surface_form for _, surface_form in aliases])
    known_pairs = HashIndex(combine_hashes(alias_hashes, np.array([index for index, _ in aliases], np.int64)))
    unit_hash = batch.tokens.token_hash[batch.mentions.unit_token[candidates.mention_index]]
    return known_pairs.find_indices(combine_hashes(unit_hash, candidates.attribute_index)) >= 0


def _count_values(candidates: Candidates, mask: BoolArray) -> np.ndarray:
    """Return the number of distinct values in `mask` in each candidate's cell, such as a net and a gross weight."""
    cell_index, values = candidates.cell_groups.group_index, candidates.value_groups
    return np.bincount(cell_index[values.start_index], values.sum_values(mask) > 0)[cell_index]
