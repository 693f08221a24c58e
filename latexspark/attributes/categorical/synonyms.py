"""Mines the phrases that texts use in place of a class's name, such as "gray" for Grey.

A synonym predicts its class, and seldom occurs together with the name. So does a word that only implies the class, such
as a brand. A synonym must therefore also be spelled like the name, or have the neighbors that the names have.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from latexspark.arrays.hashing import pack_index_pairs
from latexspark.arrays.types import BoolArray, FloatArray, IntArray
from latexspark.attributes.categorical.classes import ClassTable, count_classes
from latexspark.attributes.categorical.mentions import ClassMentions
from latexspark.attributes.values import Values
from latexspark.catalog.batch import ProductBatch
from latexspark.text.terms import hash_spellings, hash_term_ngrams

_MAX_TERM_COUNT = 2
_MIN_SUPPORT = 3  # products that have the phrase and the class, and do not mention its name
_MIN_PRECISION = 0.85  # smoothed towards the base rate by one product
_MIN_ODDS_RATIO = 10
_MAX_COOCCURRENCE_FRACTION = 0.25
_MIN_NEW_FRACTION = 0.5  # of a phrase's supporting products, that no better synonym has
_MIN_SPELLING_SIMILARITY = 0.75
_MIN_CONTEXT_FIT = 1.0  # the mean log-likelihood ratio of a neighbor, on the worse side
_BACKGROUND_WEIGHT = 0.1
_MAX_CANDIDATES_PER_CLASS = 30


class Synonym(NamedTuple):
    attribute_index: int
    phrase: str
    value: str
    support: int  # products that have the phrase and the class
    mention_count: int  # products with a value that have the phrase


class _Corpus(NamedTuple):
    """The terms of all batches, and the n-grams that start at each."""

    text: str
    start: IntArray  # offsets in `text`
    end: IntArray
    term_id: IntArray
    product_index: IntArray
    occurrences: sparse.csr_matrix  # shape (ngram_count, term_count): where each n-gram starts
    term_counts: IntArray  # shape (ngram_count,)
    documents: sparse.csr_matrix  # shape (product_count, ngram_count), binary


@dataclass
class SynonymMiner:
    """Collects the batches of one language. Products and terms are numbered across batches."""

    _texts: list[str] = field(default_factory=list)
    _term_columns: list[tuple[np.ndarray, ...]] = field(default_factory=list)
    _values: list[Values] = field(default_factory=list)
    _is_stated: list[BoolArray] = field(default_factory=list)
    _name_slots: list[IntArray] = field(default_factory=list)  # attribute index, and the terms on both sides
    _product_count: int = 0
    _term_count: int = 0
    _character_count: int = 0

    def add_batch(self, batch: ProductBatch, values: Values, classes: ClassTable, mentions: ClassMentions) -> None:
        tokens, terms = batch.tokens, batch.terms
        start, end = tokens.start[terms.token_index], tokens.end[terms.token_index]
        product_index = np.append(batch.text_product_index, 0)[terms.find_text_indices(np.arange(len(terms)))]
        value_keys = pack_index_pairs(values.product_index, classes.find_classes(values.attribute_index, values.text))
        mention_keys = pack_index_pairs(mentions.product_index, mentions.class_index)
        names = mentions[np.isin(mention_keys, value_keys)]
        sides = np.searchsorted(start, names.start) - 1, np.searchsorted(start, names.end)
        self._name_slots.append(np.stack([names.attribute_index, *(side + self._term_count for side in sides)]))
        self._is_stated.append(np.isin(value_keys, mention_keys))
        self._values.append(replace(values, product_index=values.product_index + self._product_count))
        ngram_hashes = (hash_term_ngrams(terms, count + 1) for count in range(_MAX_TERM_COUNT))
        offsets = start + self._character_count, end + self._character_count
        self._term_columns.append((terms.term_hash, product_index + self._product_count, *offsets, *ngram_hashes))
        self._texts.append(tokens.get_surface_forms(np.zeros(1, np.int64), end[-1:])[0])
        self._product_count += len(batch)
        self._term_count += len(terms)
        self._character_count += len(self._texts[-1])

    def select_synonyms(self, list_names: Callable[[int, str], Sequence[str]]) -> Iterator[Synonym]:
        """`list_names` returns the known phrases of an attribute index and a class. A class needs at least one."""
        corpus = _index_ngrams(
            list(map(np.concatenate, zip(*self._term_columns, strict=True))), "".join(self._texts), self._product_count
        )
        values, is_stated = Values.concatenate_tables(self._values), np.concatenate(self._is_stated)
        slots = np.hstack(self._name_slots)
        for attribute_index in np.unique(values.attribute_index).tolist():
            rows, name_slots = values.attribute_index == attribute_index, slots[1:, slots[0] == attribute_index]
            neighbor_scores = [_score_neighbors(corpus.term_id, side) for side in name_slots]
            for value, candidates in _find_candidates(corpus, values[rows], is_stated[rows]):
                if names := list_names(attribute_index, value):
                    for phrase, each in _select_phrases(corpus, candidates, names, neighbor_scores):
                        yield Synonym(attribute_index, phrase, value, each.support, each.mention_count)


class _Candidate(NamedTuple):
    ngram: int
    products: set[int]  # that have the n-gram and the class, and do not mention its name
    support: int
    mention_count: int


def _index_ngrams(term_columns: Sequence[np.ndarray], text: str, product_count: int) -> _Corpus:
    term_hash, product_index, start, end, *ngram_hashes = term_columns
    hashes, term_count = np.concatenate(ngram_hashes), len(term_hash)
    position = np.flatnonzero(hashes)
    ngram_index, distinct = pd.factorize(hashes[position], sort=True)
    extra_term_count, first_term = np.divmod(position, term_count)
    term_counts, is_present = np.zeros(len(distinct), np.int64), np.ones(len(position), bool)
    term_counts[ngram_index] = extra_term_count + 1
    return _Corpus(
        text=text,
        start=start,
        end=end,
        term_id=pd.factorize(term_hash)[0],
        product_index=product_index,
        occurrences=sparse.csr_matrix((is_present, (ngram_index, first_term)), (len(distinct), term_count)),
        term_counts=term_counts,
        documents=sparse.csr_matrix(
            (is_present, (product_index[first_term], ngram_index)), (product_count, len(distinct))
        ).astype(np.float32),
    )


def _find_candidates(corpus: _Corpus, values: Values, is_stated: BoolArray) -> Iterator[tuple[str, list[_Candidate]]]:
    """Yield each class of one attribute's `values` with the n-grams that predict it where its name is absent."""
    names = list(count_classes(values.text))
    class_index = pd.Index(hash_spellings(np.array(names, object))).get_indexer(hash_spellings(values.text))
    products, shape = np.unique(values.product_index), (len(names), corpus.documents.shape[0])
    members, unstated_members = (
        sparse.csr_matrix((np.ones(mask.sum(), np.float32), (class_index[mask], values.product_index[mask])), shape)
        for mask in (np.ones(len(values), bool), ~is_stated)
    )
    unstated = (unstated_members @ corpus.documents).tocoo()
    row, ngram, unstated_count = (
        each[unstated.data >= _MIN_SUPPORT] for each in (unstated.row, unstated.col, unstated.data)
    )
    if not len(row):
        return
    support = np.asarray((members @ corpus.documents).sorted_indices()[row, ngram]).ravel()
    mention_count = np.bincount(corpus.documents[products].indices, minlength=corpus.documents.shape[1])[ngram]
    base_rate = (np.bincount(class_index) / len(products))[row]
    precision = (support + base_rate) / (mention_count + 1)
    is_candidate = (precision >= _MIN_PRECISION) & (
        precision * (1 - base_rate) > _MIN_ODDS_RATIO * base_rate * (1 - precision)
    )
    is_candidate &= unstated_count >= (1 - _MAX_COOCCURRENCE_FRACTION) * support
    for own_class in np.unique(row[is_candidate]):
        own = np.flatnonzero(is_candidate & (row == own_class))
        own = own[np.lexsort((ngram[own], -unstated_count[own]))][:_MAX_CANDIDATES_PER_CLASS]
        unstated_products = set(unstated_members[own_class].indices.tolist())
        yield (
            names[own_class],
            [
                _Candidate(
                    int(ngram[index]),
                    unstated_products.intersection(
                        corpus.product_index[corpus.occurrences[ngram[index]].indices].tolist()
                    ),
                    int(support[index]),
                    int(mention_count[index]),
                )
                for index in own
            ],
        )


def _select_phrases(
    corpus: _Corpus, candidates: Sequence[_Candidate], names: Sequence[str], neighbor_scores: Sequence[FloatArray]
) -> Iterator[tuple[str, _Candidate]]:
    """Yield the `candidates` of one class that resemble its `names`, unless a better one has the same products."""
    ranked = []
    for candidate in candidates:
        first_term = corpus.occurrences[candidate.ngram].indices
        end_term = first_term + corpus.term_counts[candidate.ngram]
        spans = zip(corpus.start[first_term].tolist(), corpus.end[end_term - 1].tolist(), strict=True)
        spellings = sorted(" ".join(corpus.text[start:end].lower().split()) for start, end in spans)
        ((phrase, _),) = Counter(spellings).most_common(1)
        neighbors = corpus.term_id[first_term - 1], corpus.term_id[end_term]
        context_fit = min(scores[side].mean() for scores, side in zip(neighbor_scores, neighbors, strict=True))
        is_spelled_alike = any(_compare_spellings(phrase, name.lower()) >= _MIN_SPELLING_SIMILARITY for name in names)
        if is_spelled_alike or context_fit >= _MIN_CONTEXT_FIT:
            ranked.append(((not is_spelled_alike, -len(candidate.products), -round(context_fit, 6)), phrase, candidate))
    covered: set[int] = set()
    for _, phrase, candidate in sorted(ranked, key=lambda entry: entry[:2]):
        if len(candidate.products - covered) >= _MIN_NEW_FRACTION * len(candidate.products):
            covered |= candidate.products
            yield phrase, candidate


def _score_neighbors(term_id: IntArray, neighbor_index: IntArray) -> FloatArray:
    """Return, for each distinct term, the log of how much more often it is one of `neighbor_index` than any term."""
    background = np.bincount(term_id) / len(term_id)
    frequency = np.bincount(term_id[neighbor_index], minlength=len(background)) / max(len(neighbor_index), 1)
    return np.log((1 - _BACKGROUND_WEIGHT) * frequency / background + _BACKGROUND_WEIGHT)


def _compare_spellings(phrase: str, name: str) -> float:
    """Return a similarity from 0 to 1. The initials of `name`, as in "HP", count as a full match."""
    initials = "".join(word[0] for word in name.replace("-", " ").split())
    return 1.0 if len(initials) > 1 and phrase == initials else SequenceMatcher(None, phrase, name).ratio()
