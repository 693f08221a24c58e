"""Represents each product's whole text as a TF-IDF vector of its terms and term pairs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import FloatArray, HashArray, IntArray
from latexspark.attributes.categorical import kernels
from latexspark.catalog.batch import ProductBatch
from latexspark.text.terms import hash_term_ngrams

NGRAM_ORDER_COUNT = 2

_MAX_TEXT_TERM_COUNT = 400  # the classifier reads the start of a longer text; mentions are found in all of it
_MAX_NGRAM_COUNT = 200_000
_MIN_DOCUMENT_COUNT = 2
_TITLE_WEIGHT = 1.3
_BIGRAM_WEIGHT = 0.5
_MIN_NORM_QUANTILE = 0.1  # a shorter text keeps a shorter vector, so a few common words score little


class Ngrams(NamedTuple):
    """The hashed input of a batch's documents, which does not depend on the vocabulary."""

    hashes: HashArray  # shape (NGRAM_ORDER_COUNT, term_count); 0 where there is none
    text_ranges: IntArray  # shape (text_count, 2)
    text_offsets: IntArray  # shape (product_count + 1,)
    category_hash: HashArray  # shape (product_count,); 0 where there is none


class Documents(NamedTuple):
    matrix: sparse.csr_matrix  # shape (product_count, feature_count)
    source_index: IntArray  # of each entry, in the flattened `Ngrams.hashes`; -1 for the category


def hash_ngrams(batch: ProductBatch) -> Ngrams:
    terms = batch.terms
    return Ngrams(
        hashes=np.stack([hash_term_ngrams(terms, order + 1) for order in range(NGRAM_ORDER_COUNT)]),
        text_ranges=np.column_stack(
            [terms.text_start, np.minimum(terms.text_end, terms.text_start + _MAX_TEXT_TERM_COUNT)]
        ),
        text_offsets=np.searchsorted(batch.text_product_index, np.arange(len(batch) + 1)),
        category_hash=combine_hashes(batch.category_hash, 0),
    )


@dataclass(frozen=True, kw_only=True)
class NgramVocabulary:
    ngram_hashes: HashArray
    idf_weights: FloatArray  # shape (2 * len(ngram_hashes),): for each n-gram, anywhere and in the title
    min_norm: float

    @cached_property
    def ngrams(self) -> HashIndex:
        return HashIndex(self.ngram_hashes)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(
            self.ngram_hashes.tobytes() + self.idf_weights.tobytes() + str(self.min_norm).encode()
        ).digest()

    def build_documents(self, ngrams: Ngrams) -> Documents:
        product_count, ngram_index = len(ngrams.category_hash), self.ngrams.find_indices(ngrams.hashes)
        capacity = 2 * ngram_index.size + product_count + 1
        indptr, indices = np.zeros(product_count + 1, np.int32), np.empty(capacity, np.int32)
        data, source_index = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
        kernels.collect_features(
            ngram_index,
            ngrams.text_ranges,
            ngrams.text_offsets,
            self.ngrams.find_indices(ngrams.category_hash),
            self.idf_weights,
            self.min_norm,
            np.full(len(self.ngram_hashes), -1, np.int32),
            (indptr, indices, data),
            source_index,
        )
        shape = (product_count, len(self.idf_weights))
        return Documents(sparse.csr_matrix((data[: indptr[-1]], indices[: indptr[-1]], indptr), shape), source_index)


_latest_documents: WeakKeyDictionary[ProductBatch, tuple[NgramVocabulary, Documents]] = WeakKeyDictionary()


def get_documents(batch: ProductBatch, vocabulary: NgramVocabulary) -> Documents:
    """Return the documents of `batch`. The types of one model have equal vocabularies, and so share them."""
    cached = _latest_documents.get(batch)
    if not cached or cached[0].digest != vocabulary.digest:
        cached = _latest_documents[batch] = vocabulary, vocabulary.build_documents(hash_ngrams(batch))
    return cached[1]


def build_vocabulary(batches: Sequence[Ngrams]) -> NgramVocabulary:
    """Return the most frequent n-grams and categories of `batches`, whether or not their products have cells."""
    groups = [np.concatenate([np.append(each.hashes[0], each.category_hash) for each in batches])]
    groups += [np.concatenate([each.hashes[order] for each in batches]) for order in range(1, NGRAM_ORDER_COUNT)]
    distinct = [np.unique(hashes[hashes != 0], return_counts=True) for hashes in groups]
    hashes, counts = map(np.concatenate, zip(*distinct, strict=True))
    is_bigram = np.arange(len(hashes)) >= len(distinct[0][0])
    kept = np.argsort(-counts, kind="stable")[: min((counts >= _MIN_DOCUMENT_COUNT).sum(), _MAX_NGRAM_COUNT)]

    unweighted = NgramVocabulary(
        ngram_hashes=hashes[kept], idf_weights=np.ones(2 * len(kept), np.float32), min_norm=1.0
    )
    is_present = sparse.vstack([unweighted.build_documents(each).matrix for each in batches], "csr")
    is_present.data[:] = 1
    document_counts = np.bincount(is_present.indices, minlength=2 * len(kept))
    idf_weights = (1 + np.log(is_present.shape[0] / document_counts.clip(1))) * (document_counts >= _MIN_DOCUMENT_COUNT)
    idf_weights *= np.outer(np.where(is_bigram[kept], _BIGRAM_WEIGHT, 1), [1, _TITLE_WEIGHT]).ravel()
    min_norm = np.quantile(np.sqrt(is_present @ idf_weights**2), _MIN_NORM_QUANTILE)
    return NgramVocabulary(
        ngram_hashes=hashes[kept], idf_weights=idf_weights.astype(np.float32), min_norm=max(float(min_norm), 1.0)
    )
