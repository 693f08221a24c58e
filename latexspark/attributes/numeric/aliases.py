"""Selects aliases from counts: the paper's alias_dw, alias_bp with its embedding filter, and the exclusive flag."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from latexspark.arrays.types import FloatArray
from latexspark.attributes.attribute import NO_ALIAS, PACK_TOTAL, TIMES_TOTAL, Alias, Attribute
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.numeric.alias_counts import AFTER_NUMBER, ELSEWHERE
from latexspark.attributes.numeric.candidates import find_candidates
from latexspark.attributes.numeric.conversion import ConverterCache, get_numeric_configs
from latexspark.attributes.numeric.labelling import find_marked_wrong
from latexspark.catalog.batch import ProductBatch
from latexspark.text.tokens import hash_phrases, normalize_signs

_MAX_CANDIDATE_WORD_COUNT = 2_000
_VECTOR_SIZE = 1024
_NOTATIONS = {NO_ALIAS, TIMES_TOTAL, PACK_TOTAL}

WordVectors = Mapping[tuple[str, str], FloatArray]
"""A unit-length vector for each language and word."""


@dataclass(frozen=True)
class AliasThresholds:
    """Support counts matching products. Precision is support over the products with a value that use the word."""

    min_support: int = 3
    min_distinct_numbers: int = 2  # one more where the factor is not 1
    min_precision: float = 0.4
    min_bare_number_precision: float = 0.02
    min_total_support: int = 2
    min_total_precision: float = 0.5
    # For a word that matches with one number only. Variants repeat a coincidence, so it also needs a fraction of
    # the attribute's support.
    min_single_number_support: int = 5
    min_single_number_support_fraction: float = 0.005
    min_single_number_precision: float = 0.9
    min_similarity: float = 0.3
    min_similar_support: int = 2
    min_similar_precision: float = 0.5
    min_exclusive_support: int = 20
    min_exclusive_precision: float = 0.95  # a lower bound, since the catalog has errors too
    min_exclusive_coverage: float = 0.6


THRESHOLDS = AliasThresholds()


def list_candidate_words(matches: pd.DataFrame, attributes: Sequence[Attribute]) -> list[str]:
    """Return the words that need a vector: the configured units, and those that most often follow a number."""
    words = {attribute.config.unit.lower() for attribute in attributes if attribute.config.unit}
    for mask in (matches["attribute"].isna(), matches["factor"].notna()):
        words.update(matches[mask].groupby("alias")["count"].sum().nlargest(_MAX_CANDIDATE_WORD_COUNT).index)
    return sorted(words - _NOTATIONS)


def compute_context_vectors(contexts: pd.DataFrame) -> WordVectors:
    """Return the positive pointwise mutual information between words and their hashed contexts."""
    counts = contexts[~contexts["context"].isin([AFTER_NUMBER, ELSEWHERE])]
    if counts.empty:
        return {}
    row, words = pd.factorize(pd.MultiIndex.from_frame(counts[["language", "word"]]))
    bucket = (counts["context"].to_numpy() >> 20) % _VECTOR_SIZE
    observed = sparse.coo_matrix((counts["count"], (row, bucket)), (len(words), _VECTOR_SIZE)).toarray()
    expected = observed.sum(1, keepdims=True) * observed.sum(0) / observed.sum()
    vectors = np.log((observed + 0.5) / (expected + 0.5)).clip(0) * np.log1p(observed)
    return dict(zip(words, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9), strict=True))


def select_aliases(
    attributes: Sequence[Attribute],
    matches: pd.DataFrame,
    uniform_matches: pd.DataFrame,
    contexts: pd.DataFrame,
    vectors: WordVectors,
) -> list[Alias]:
    """`uniform_matches` counts a uniform sample, whereas `matches` may favour products with values."""
    coverage = _compute_coverage(uniform_matches)
    own_occurrences = contexts[contexts["context"].isin([AFTER_NUMBER, ELSEWHERE])]
    occurrence_counts = own_occurrences.groupby(["language", "word", "context"])["count"].sum().to_dict()
    family_sizes = Counter(attribute.unit.family for attribute in attributes if attribute.unit)
    numeric = {
        attributes[index].name: (attributes[index], config) for index, config in get_numeric_configs(attributes).items()
    }

    aliases = [
        Alias(name, "*", surface_form, "config", 0, 0, factor)
        for name, (_, config) in numeric.items()
        for surface_form, factor in config.aliases.items()
    ]
    for (name, language), counts in matches.groupby(["attribute", "language"]):
        (attribute, config), statistics = numeric[name], _summarize_words(counts)
        words = statistics["alias"]
        after_number_count, elsewhere_count = (
            np.array([occurrence_counts.get((language, word, context), 0) for word in words])
            for context in (AFTER_NUMBER, ELSEWHERE)
        )
        statistics = statistics.assign(
            coverage=[coverage.get((name, language, word), 0) for word in words],
            # A unit mostly follows a number; the "laptop" of "15.6 laptop" mostly does not.
            is_unit_like=after_number_count >= elsewhere_count,
            is_similar=_compute_similarity(attribute, language, statistics, vectors) >= THRESHOLDS.min_similarity,
            is_configured=words.isin(
                {normalize_signs(form.lower()) for form in (*config.banned_aliases, *config.aliases)}
            ),
        )
        is_only_in_family = attribute.unit is not None and family_sizes[attribute.unit.family] == 1
        aliases += _filter_words(attribute, language, statistics, is_only_in_family)
    return aliases


def find_refuted_aliases(batch: ProductBatch, corrections: Corrections, converters: ConverterCache) -> list[Alias]:
    """Return the exclusive aliases that give a product of `batch` a value that is marked wrong."""
    candidates = find_candidates(batch, converters)
    candidates = candidates[find_marked_wrong(candidates, corrections)]
    names = [converters.attributes[index].name for index in candidates.attribute_index]
    word_hashes = batch.tokens.token_hash[batch.mentions.unit_token[candidates.mention_index]]
    refuted = set(zip(names, word_hashes, strict=True))
    exclusive = [alias for alias in converters.aliases if alias.exclusive and alias.language == batch.locale.language]
    alias_hashes = hash_phrases([alias.alias for alias in exclusive])
    return [
        alias
        for alias, word_hash in zip(exclusive, alias_hashes, strict=True)
        if (alias.attribute, word_hash) in refuted
    ]


def _compute_coverage(matches: pd.DataFrame) -> dict[tuple[str, str, str], float]:
    """Return, by attribute, language and word, the fraction of the products that use the word that has a value."""
    trials = matches[matches["factor"].isna()]
    total_counts = trials[trials["attribute"].isna()].groupby(["language", "alias"])["count"].sum().to_dict()
    filled_counts = trials.groupby(["attribute", "language", "alias"])["count"].sum()
    return {key: count / total_counts.get(key[1:], np.inf) for key, count in filled_counts.items()}


def _summarize_words(counts: pd.DataFrame) -> pd.DataFrame:
    """Return each word's number of trials, and the factor that the most distinct numbers support."""
    keys = ["alias", "built_in"]
    trials = counts[counts["factor"].isna()].groupby(keys)["count"].sum().rename("mentions")
    by_factor = counts.dropna(subset="factor").groupby([*keys, "factor"])
    factors = by_factor.agg(support=("count", "sum"), distinct_numbers=("number", "nunique")).reset_index()
    factors["score"] = (
        factors["distinct_numbers"] * np.sqrt(factors["support"]) * np.where(factors["factor"] == 1, 2, 1)
    )
    best = factors.sort_values("score", kind="stable").drop_duplicates(keys, keep="last")
    return trials.reset_index().merge(best, how="left", on=keys).fillna({"support": 0, "distinct_numbers": 0})


def _compute_similarity(
    attribute: Attribute, language: str, statistics: pd.DataFrame, vectors: WordVectors
) -> FloatArray:
    """Return each word's similarity to the configured unit, or to this language's most frequent spelling of it."""
    anchor_words = [
        (attribute.config.unit or "").lower(),
        *statistics[statistics["built_in"]].nlargest(1, "support")["alias"],
    ]
    anchors = [vectors[language, word] for word in anchor_words if (language, word) in vectors]
    return np.array(
        [
            max((vectors[language, word] @ anchor for anchor in anchors), default=0)
            if (language, word) in vectors
            else 0
            for word in statistics["alias"]
        ]
    )


def _filter_words(
    attribute: Attribute, language: str, statistics: pd.DataFrame, is_only_in_family: bool
) -> Iterator[Alias]:
    total_support = statistics["support"].sum()
    for word in statistics[~statistics["is_configured"]].itertuples():
        passes_value_test, passes_vector_test = _test_word(word, attribute, total_support)
        if passes_value_test or passes_vector_test:
            is_exclusive = (
                is_only_in_family
                and word.alias not in _NOTATIONS
                and word.support >= THRESHOLDS.min_exclusive_support
                and word.support / word.mentions >= THRESHOLDS.min_exclusive_precision
                and word.coverage >= THRESHOLDS.min_exclusive_coverage
            )
            yield Alias(
                attribute=attribute.name,
                language=language,
                alias=word.alias,
                origin="+".join(["dw"] * bool(passes_value_test) + ["bp"] * bool(passes_vector_test)),
                support=int(word.support),
                mentions=int(word.mentions),
                factor=None if np.isnan(word.factor) else float(word.factor),
                exclusive=bool(is_exclusive),
                built_in=bool(word.built_in),
            )


def _test_word(word: Any, attribute: Attribute, total_support: float) -> tuple[bool, bool]:
    """Return whether the row `word` of the statistics is an alias by its matches (dw), and by its vector (bp)."""
    limits, precision = THRESHOLDS, word.support / word.mentions
    # Small numbers match by coincidence, so a word must match with several different ones.
    min_distinct_numbers = limits.min_distinct_numbers + (word.factor != 1 and word.alias != NO_ALIAS)
    is_varied = word.distinct_numbers >= min_distinct_numbers and word.support >= limits.min_support
    if word.alias == NO_ALIAS:
        return is_varied and precision >= limits.min_bare_number_precision, False
    if word.alias in _NOTATIONS:
        return word.support >= limits.min_total_support and precision > limits.min_total_precision, False
    if word.built_in:
        return word.support > 0, word.is_similar
    if attribute.unit is None or not word.is_unit_like:
        return False, False
    min_support = max(limits.min_single_number_support, limits.min_single_number_support_fraction * total_support)
    is_frequent = word.factor == 1 and word.support >= min_support and precision >= limits.min_single_number_precision
    is_similar = word.is_similar and word.factor == 1 and word.support >= limits.min_similar_support
    return (
        is_varied and precision >= limits.min_precision
    ) or is_frequent, is_similar and precision >= limits.min_similar_precision
