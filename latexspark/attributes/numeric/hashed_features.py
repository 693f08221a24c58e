"""The hashed features of a candidate: its unit, its magnitude and the words around it.

The column order and slot numbers are part of the stored feature hashes, and must not change.
"""

from collections.abc import Sequence

import numpy as np

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.types import HashArray, IntArray
from latexspark.attributes.numeric.candidates import Candidates
from latexspark.attributes.numeric.kernels import salt_hashes
from latexspark.attributes.numeric.token_context import TokenContext
from latexspark.attributes.numeric.value_histogram import MIN_MAGNITUDE
from latexspark.catalog.batch import ProductBatch
from latexspark.text.mentions import Mentions, ParserContext

CONTEXT_COLUMN_COUNT = 13  # the leading columns, which describe the unit and the neighbouring words
_FIRST_CANDIDATE_SLOT = 100


def encode_dimensions(mentions: Mentions) -> IntArray:
    """Return one integer for each mention's position in, and the length of, an expression such as `40 x 30 cm`."""
    return mentions.dimension_position * 8 + mentions.dimension_count


def hash_features(
    batch: ProductBatch,
    candidates: Candidates,
    mentions: Mentions,
    row: IntArray,
    left: TokenContext,
    right: TokenContext,
) -> HashArray:
    """`row` is each candidate's row in `mentions`, `left` and `right`."""
    own_hashes = _hash_conversions(batch, candidates, encode_dimensions(mentions)[row])
    mention_hashes = _hash_contexts(batch.parser_context, mentions, left, right, own_hashes.shape[1])
    hashes = mention_hashes.take(row, axis=0)
    hashes[:, -own_hashes.shape[1] :] = own_hashes
    return hashes


def _hash_contexts(
    context: ParserContext, mentions: Mentions, left: TokenContext, right: TokenContext, padding_count: int
) -> HashArray:
    """Return the features that do not depend on the attribute, followed by `padding_count` empty columns."""
    tokens, sides = context.tokens, (left, right)
    unit_hash = context.units.unit_hash[mentions.spelling_index]
    resolution_exponent = np.round(np.log10(np.maximum(mentions.resolution, MIN_MAGNITUDE))).astype(np.int64)
    context_slots = [
        combine_hashes(unit_hash, 0),
        combine_hashes(tokens.token_hash[mentions.unit_token], tokens.is_adjacent[mentions.unit_token]),
        *(side.word_stem[:, 0] for side in sides),
        left.word_stem[:, :5],
        right.word_stem[:, :4],
    ]
    detail_slots = [
        combine_hashes(combine_hashes(unit_hash, resolution_exponent), tokens.is_adjacent[mentions.first_token]),
        combine_hashes(mentions.dimension_position, mentions.dimension_count),
        *(combine_hashes(*side.nearest_stems) for side in sides),
        *(stem for side in sides for stem in side.nearest_stems),
        np.hstack([side.select_clause_stems(4) for side in sides]),
    ]
    padding = np.zeros((len(mentions), padding_count), np.uint64)
    return _stack_slots([*context_slots, *detail_slots, padding], first_slot=0)


def _hash_conversions(batch: ProductBatch, candidates: Candidates, dimension_code: IntArray) -> HashArray:
    """Return the features that depend on the conversion to the attribute's unit."""
    octave = np.log2(np.maximum(np.abs(candidates.number), MIN_MAGNITUDE))
    slots = [
        combine_hashes(np.floor(octave).astype(np.int64), ~candidates.has_unit),
        combine_hashes(np.floor(octave * 3).astype(np.int64), 0),
        combine_hashes(batch.field_hash[candidates.text_index], candidates.unit_source),
        combine_hashes(batch.category_hash[candidates.product_index], dimension_code),
    ]
    return _stack_slots(slots, first_slot=_FIRST_CANDIDATE_SLOT)


def _stack_slots(slots: Sequence[HashArray], first_slot: int) -> HashArray:
    """Return `slots` side by side, each salted with its number. A 2-D slot is a bag of words, and 0 stays 0."""
    columns = [slot[:, None] if slot.ndim == 1 else slot for slot in slots]
    slot_numbers = [number for number, slot in enumerate(columns, first_slot) for _ in range(slot.shape[1])]
    hashes = np.empty((len(slots[0]), len(slot_numbers)), np.uint64)
    salt_hashes(np.concatenate(columns, axis=1, out=hashes), np.array(slot_numbers, np.uint64))
    return hashes
