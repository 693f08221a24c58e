"""Terms: tokens without hyphens and inflectional suffixes, so that `Long-Sleeved` matches `long sleeves`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from latexspark.arrays.hashing import HashIndex, combine_hashes
from latexspark.arrays.types import BoolArray, HashArray, IntArray, ObjectArray
from latexspark.text.tokens import TokenKind, Tokens, hash_phrases, tokenize_texts

# For each minimum stem length, the suffixes to remove. Terms are hashed into stored models, so these must not change.
_SUFFIXES = {
    "en": {3: "s", 4: "e es ed ing y ies"},
    "fr": {3: "e s es x"},
    "es": {3: "a o e s as os es"},
    "it": {3: "a o e i"},
    "de": {3: "e s n em en er es"},
}
_MAX_SUFFIX_LENGTH = 3
_WORD_HYPHEN = re.compile(r"(?<=[^\W\d])[-_](?=\w)")  # "V-Neck" is "V Neck", but "A-" is not "A"


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The terms of a sequence of texts, in order. The boundary tokens between the texts are kept."""

    # Shape (term_count,)
    token_index: IntArray
    term_hash: HashArray
    is_word: BoolArray  # a word, a numeral or an ideograph
    # Shape (text_count,)
    text_start: IntArray  # index of the first term
    text_end: IntArray

    def __len__(self) -> int:
        return len(self.token_index)

    def find_text_indices(self, term_index: IntArray) -> IntArray:
        return np.searchsorted(self.text_start, term_index, side="right") - 1


def build_terms(tokens: Tokens, language: str) -> Terms:
    """Unlisted languages use the English suffixes."""
    distinct_index, distinct_hashes = pd.factorize(tokens.token_hash)
    example_token = np.empty(len(distinct_hashes), np.int64)
    example_token[distinct_index] = np.arange(len(tokens))
    kind = tokens.kind[example_token]
    is_word = (kind == TokenKind.WORD) | (kind == TokenKind.NUMERAL) | (kind == TokenKind.IDEOGRAPH)

    hyphens = np.flatnonzero(tokens.token_hash == _get_hyphen_hash())
    is_kept = np.ones(len(tokens), bool)
    is_kept[hyphens[tokens.is_adjacent[hyphens] & tokens.is_adjacent[hyphens + 1]]] = False
    token_index = np.flatnonzero(is_kept)
    distinct_index = distinct_index[token_index]
    return Terms(
        token_index=token_index,
        term_hash=_hash_stems(tokens, example_token, language)[distinct_index],
        is_word=is_word[distinct_index],
        text_start=np.searchsorted(token_index, tokens.text_start),
        text_end=np.searchsorted(token_index, tokens.text_end),
    )


def build_phrase_terms(phrases: Sequence[str], language: str) -> list[HashArray]:
    """Return the term hashes of each of `phrases`."""
    terms = build_terms(tokenize_texts(phrases), language)
    return [terms.term_hash[start:end] for start, end in zip(terms.text_start, terms.text_end, strict=True)]


def hash_spellings(spellings: ObjectArray) -> HashArray:
    """Return a hash that ignores letter case, accents, spacing, and hyphens between words; 0 for None.

    Unlike `hash_phrases`, it tells codes such as "A 22" and "B 12" apart.
    """
    inverse_index, distinct = pd.factorize(spellings)
    tokens = tokenize_texts([*(_WORD_HYPHEN.sub(" ", spelling) for spelling in distinct), ""])
    token_index = np.arange(len(tokens))
    position = token_index - tokens.text_start[tokens.find_text_indices(token_index)]
    sums = np.cumsum(combine_hashes(combine_hashes(tokens.token_hash, 0), position))
    return (sums[tokens.text_end - 1] - sums[tokens.text_start - 1])[inverse_index]


def hash_term_ngrams(terms: Terms, term_count: int) -> HashArray:
    """Return the hash of the `term_count` terms that start at each term, or 0 unless they are all words."""
    hashes, is_valid = terms.term_hash, terms.is_word
    for offset in range(1, term_count):
        hashes = combine_hashes(hashes, np.roll(terms.term_hash, -offset))
        is_valid = is_valid & np.roll(terms.is_word, -offset)
    return hashes * is_valid


def _hash_stems(tokens: Tokens, token_index: IntArray, language: str) -> HashArray:
    """Return the hash of each token without its longest suffix."""
    suffixes, min_stem_lengths = _get_suffix_table(language if language in _SUFFIXES else "en")
    start, end = tokens.start[token_index], tokens.end[token_index]
    stem_end = end.copy()
    for suffix_length in range(1, _MAX_SUFFIX_LENGTH + 1):
        suffix_start = np.maximum(end - suffix_length, start)
        suffix_index = suffixes.find_indices(tokens.hash_substrings(suffix_start, end))
        has_suffix = (suffix_index >= 0) & (suffix_start - start >= min_stem_lengths[suffix_index])
        stem_end[has_suffix] = suffix_start[has_suffix]
    # Token hashes are polynomials, so unmixed pairs of short tokens would collide.
    return combine_hashes(tokens.hash_substrings(start, stem_end), 0)


@cache
def _get_suffix_table(language: str) -> tuple[HashIndex, IntArray]:
    entries = [(suffix, length) for length, suffixes in _SUFFIXES[language].items() for suffix in suffixes.split()]
    return HashIndex(hash_phrases([suffix for suffix, _ in entries])), np.array([length for _, length in entries])


@cache
def _get_hyphen_hash() -> np.uint64:
    return hash_phrases(["-"])[0]
