"""Detects the words of an attribute's name, or of a competing attribute's name, next to a mention."""

from collections.abc import Sequence

import numpy as np

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.numeric.candidates import Candidates
from latexspark.attributes.numeric.token_context import TokenContext
from latexspark.text.function_words import TokenRole
from latexspark.text.kernels import MAX_CODE_POINT
from latexspark.text.mentions import Mentions, ParserContext
from latexspark.text.tokens import STEM_LENGTH, TokenKind, tokenize_texts

_AXIS_NAME_SUFFIXES = ("th", "ight")
_ADJACENT_WORD_COUNT = 2


class AttributeNameMatcher:
    def __init__(self, attributes: Sequence[Attribute]) -> None:
        words = [(index, word.lower()) for index, each in enumerate(attributes) for word in each.name_words]
        self._word_counts = np.bincount([index for index, _ in words], minlength=len(attributes)).clip(1)
        # "W" and "wide" name the width by its initial.
        words += [(i, word[0]) for i, word in words if word.endswith(_AXIS_NAME_SUFFIXES) or len(word) > STEM_LENGTH]
        stem_hashes = _hash_first_stems([word for _, word in words])
        self._stems = HashIndex(stem_hashes)
        # Shape (stem_count + 1, attribute_count); the last row is for any other word.
        self._is_in_name = np.zeros((len(stem_hashes) + 1, len(attributes)), bool)
        self._is_in_name[self._stems.find_indices(stem_hashes), [index for index, _ in words]] = True

        unit_hashes = _hash_first_stems([attribute.unit.name if attribute.unit else "" for attribute in attributes])
        self._is_unit_in_name = self._is_in_name[self._stems.find_indices(unit_hashes), np.arange(len(attributes))]
        families = np.array([attribute.unit.family if attribute.unit else "" for attribute in attributes])
        self._is_in_rival_name = (self._is_in_name @ (families[:, None] == families)) & ~self._is_in_name

    def compute_features(
        self,
        context: ParserContext,
        candidates: Candidates,
        mentions: Mentions,
        row: IntArray,
        left: TokenContext,
        right: TokenContext,
    ) -> dict[str, np.ndarray]:
        """`row` is each candidate's row in `mentions`, `left` and `right`."""
        attribute_index, attribute_count = candidates.attribute_index, self._is_in_name.shape[1]
        stem_hashes = _hash_name_stems(context, mentions, left, right)
        # Few words are part of a name, so the rest works on a list of them.
        stem_index = self._stems.find_indices(stem_hashes)
        side, mention_row, word_rank = np.unravel_index(np.flatnonzero(stem_index >= 0), stem_index.shape)
        clause_word_count = np.where(side, right.clause_word_count[mention_row], left.clause_word_count[mention_row])
        is_adjacent = word_rank < np.minimum(clause_word_count, _ADJACENT_WORD_COUNT)
        stem_index = stem_index[side, mention_row, word_rank]

        def count_words(name_mask: BoolArray, word_mask: BoolArray | slice) -> IntArray:
            word, attribute = name_mask[stem_index[word_mask]].nonzero()
            cell = mention_row[word_mask][word] * attribute_count + attribute
            return np.bincount(cell, minlength=len(mentions) * attribute_count)[row * attribute_count + attribute_index]

        is_named_by_unit = self._is_unit_in_name[attribute_index] & candidates.has_unit
        word_count = count_words(self._is_in_name, is_adjacent) + is_named_by_unit
        return {
            "name_adjacent": np.minimum(word_count / self._word_counts[attribute_index], 1),
            "name_nearby": count_words(self._is_in_name, slice(None)) > 0,
            "rival_name_adjacent": count_words(self._is_in_rival_name, is_adjacent) > 0,
        }


def _hash_first_stems(phrases: Sequence[str]) -> HashArray:
    tokens = tokenize_texts(phrases)
    return tokens.hash_stems(tokens.text_start)


def _hash_name_stems(context: ParserContext, mentions: Mentions, left: TokenContext, right: TokenContext) -> HashArray:
    """Return the stem of each word of several letters, or the initial of the mention's own axis letter; else 0.

    The shape is (2, mention_count, word_count), with the left side first.
    """
    tokens, stem_hashes = context.tokens, np.stack([left.word_stem, right.word_stem])
    stem_hashes *= stem_hashes > MAX_CODE_POINT  # the hash of a single letter is its code point
    neighbor = np.stack([mentions.first_token - 1, mentions.last_token + 1])
    # The initial of "diameter" must not name the depth.
    is_axis = context.has_role(neighbor, TokenRole.AXIS) & ~context.has_role(neighbor, TokenRole.DIAMETER)
    # An axis letter belongs to the number before it, or else to the number after it.
    is_axis[0] &= ~is_axis[1] & (tokens.kind[neighbor[0] - 1] != TokenKind.NUMERAL.value)
    stem_hashes[:, :, 0][is_axis] = tokens.fold_characters(tokens.start[neighbor[is_axis]])
    return stem_hashes
