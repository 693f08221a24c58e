"""Finds the spans that name a class, and describes their contexts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.hashing import HashIndex, combine_hashes, pack_index_pairs
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.categorical.classes import ClassTable, Phrase
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import ProductBatch
from latexspark.text.cue_lexicon import ContextCue
from latexspark.text.phrase_matcher import MAX_PHRASE_TOKEN_COUNT, PhraseTrie
from latexspark.text.span_context import scan_clauses
from latexspark.text.terms import build_phrase_terms

_MAX_MENTIONS_PER_CELL = 50
_NEIGHBOR_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class ClassMentions(CellRows):
    """Ordered by cell, and then by position."""

    class_index: IntArray
    is_blocked: BoolArray  # the context denies the class, so the span does not state it
    denied_class_index: IntArray  # the class if it is blocked, its opposite if negation states it, or else -1
    is_nested: BoolArray  # inside a longer mention of the same attribute, as "blue" is in "navy blue"
    is_mined: BoolArray
    is_in_title: BoolArray
    is_near_name: BoolArray  # a word of the attribute's name is next to it
    cues: IntArray  # `ContextCue` bits
    context_hashes: HashArray  # shape (row_count, slot_count): the phrase, its field and its neighbors
    text_index: IntArray
    start: IntArray  # offsets in the batch's plain text
    end: IntArray


class MentionFinder:
    """`phrases` are those of each attribute index. A mention with one of `blocking_cues` states nothing."""

    def __init__(
        self,
        attributes: Sequence[Attribute],
        classes: ClassTable,
        phrases: Mapping[int, Sequence[Phrase]],
        blocking_cues: ContextCue,
        language: str,
    ) -> None:
        self._language, self._blocking_cues = language, blocking_cues
        rows = [phrase for own_phrases in phrases.values() for phrase in own_phrases]
        attribute_index = np.repeat(np.array(list(phrases), np.int64), [len(each) for each in phrases.values()])
        class_index = classes.find_classes(attribute_index, np.array([row.value for row in rows], object))
        terms = build_phrase_terms([row.text for row in rows], language)
        # Of two phrases of one class that have the same terms, the first is kept.
        first_rows = {(terms[row].tobytes(), class_index[row]): row for row in np.flatnonzero(class_index >= 0)[::-1]}
        kept = np.array(sorted(first_rows.values()), np.int64)
        self._trie = PhraseTrie([terms[row] for row in kept])
        self._attribute_index, self._class_index = attribute_index[kept], class_index[kept]
        negated_values = np.array([rows[row].negated_value for row in kept], object)
        self._negated_class_index = np.where(
            negated_values.astype(bool), classes.find_classes(self._attribute_index, negated_values), -1
        )
        self._is_mined = np.array([rows[row].is_mined for row in kept], bool)

        name_terms = build_phrase_terms([" ".join(attributes[index].name_words) for index in phrases], language)
        name_hashes = [combine_hashes(hashes, index) for index, hashes in zip(phrases, name_terms, strict=True)]
        self._name_terms = HashIndex(np.concatenate([np.zeros(0, np.uint64), *name_hashes]))

    def find_mentions(self, batch: ProductBatch, attribute_mask: BoolArray) -> ClassMentions:
        """`attribute_mask` has shape (product_count, attribute_count)."""
        tokens, terms = batch.tokens, batch.terms
        first_term, term_count, phrase_index = self._trie.find_phrases(terms.term_hash)
        text_index = terms.find_text_indices(first_term)
        product_index, attribute_index = batch.text_product_index[text_index], self._attribute_index[phrase_index]
        cell_key = pack_index_pairs(product_index, attribute_index)
        order = np.argsort(pack_index_pairs(first_term, MAX_PHRASE_TOKEN_COUNT - term_count), kind="stable")
        order = order[np.argsort(cell_key[order], kind="stable")]
        cells = group_rows(cell_key[order])
        order = order[np.arange(len(order)) - cells.start_index[cells.group_index] < _MAX_MENTIONS_PER_CELL]
        order = order[attribute_mask[product_index[order], attribute_index[order]]]
        first_term, end_term, phrase_index = first_term[order], (first_term + term_count)[order], phrase_index[order]
        text_index, product_index, attribute_index = text_index[order], product_index[order], attribute_index[order]

        first_token, last_token = terms.token_index[first_term], terms.token_index[end_term - 1]
        cues, _, _ = scan_clauses(tokens, self._language, first_token, last_token)
        is_negated = (cues & ContextCue.NEGATION.value != 0) & (self._negated_class_index[phrase_index] >= 0)
        cues = np.where(is_negated, cues & ~(ContextCue.NEGATION | ContextCue.DISTANT_NEGATION).value, cues)
        class_index = np.where(is_negated, self._negated_class_index[phrase_index], self._class_index[phrase_index])
        is_blocked = cues & self._blocking_cues.value != 0
        is_nested = _detect_nesting(cell_key[order], first_term, end_term)

        # Shape (_NEIGHBOR_COUNT, row_count), nearest term first.
        offsets = np.arange(_NEIGHBOR_COUNT)[:, None]
        left, right = terms.term_hash[first_term - 1 - offsets], terms.term_hash[end_term + offsets]
        name_index = self._name_terms.find_indices(combine_hashes(np.vstack([left, right[:2]]), attribute_index))
        edge_hash = combine_hashes(terms.term_hash[first_term], terms.term_hash[end_term - 1])
        phrase_hash = combine_hashes(edge_hash, class_index)
        is_in_title = np.append(-1, batch.text_product_index)[text_index] != product_index
        slots = [phrase_hash, batch.field_hash[text_index], *left[:2], *right[:2]]
        slots += [combine_hashes(phrase_hash, each) for each in (is_in_title, left[0], right[0])]
        context_hashes = [combine_hashes(each, attribute_index * len(slots) + slot) for slot, each in enumerate(slots)]
        mentions = ClassMentions(
            product_index=product_index,
            attribute_index=attribute_index,
            class_index=class_index,
            is_blocked=is_blocked,
            denied_class_index=np.select([is_blocked, is_negated], [class_index, self._class_index[phrase_index]], -1),
            is_nested=is_nested,
            is_mined=self._is_mined[phrase_index],
            is_in_title=is_in_title,
            is_near_name=(name_index >= 0).any(0),
            cues=cues,
            context_hashes=np.array(context_hashes).T,
            text_index=text_index,
            start=tokens.start[first_token],
            end=tokens.end[last_token],
        )
        # In "not gluten-free", the negation of the whole phrase is what counts.
        is_overruled = is_nested & (self._negated_class_index[phrase_index] >= 0)
        return mentions[~is_overruled] if is_overruled.any() else mentions


def _detect_nesting(cell_key: IntArray, first_term: IntArray, end_term: IntArray) -> BoolArray:
    """Return whether a longer span of the same cell contains each span. Longer spans with one start come first."""
    spans = group_rows(cell_key, first_term, end_term)
    ends = pack_index_pairs(group_rows(cell_key).group_index, end_term)[spans.start_index]
    return (np.append(-1, np.maximum.accumulate(ends))[:-1] >= ends)[spans.group_index]
