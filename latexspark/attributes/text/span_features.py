"""The features of a candidate that the proposer cannot see: its whole phrase, its context, and other candidates.

The order of `DENSE_FEATURE_PRIORS` and of the hashed slots is part of the stored model.
"""

from dataclasses import dataclass

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import combine_hashes, pack_index_pairs
from latexspark.arrays.ragged import group_rows
from latexspark.arrays.types import FloatArray, HashArray
from latexspark.attributes.text.candidates import Candidates
from latexspark.attributes.text.stop_words import get_stop_words
from latexspark.attributes.text.token_features import TokenFeatures
from latexspark.attributes.text.vocabulary import USUALLY_LOWERCASE
from latexspark.catalog.batch import ProductBatch
from latexspark.text.cue_lexicon import ContextCue
from latexspark.text.span_context import read_span_context
from latexspark.text.tokens import TokenKind, hash_phrases

DENSE_FEATURE_PRIORS = {
    "bias": 0.0,
    "proposal_logit": 2.0,
    "proposal_log_probability": 0.0,
    "proposal_probability": 0.0,
    "begin_score": 0.0,
    "inside_score": 0.0,
    "end_score": 0.0,
    "value_probability": 0.0,
    "mention_count": 0.0,
    "is_known": 1.0,
    "own_cell_count": 0.0,
    "is_rival_value": 0.0,
    "rival_cell_share": 0.0,
    "cell_has_known_value": 0.0,
    "is_inside_known_value": 0.0,
    "known_token_share": 0.0,
    "rival_known_token_share": 0.0,
    "max_rival_mass": 0.0,
    "mean_rival_mass": 0.0,
    "min_own_mass": 0.0,
    "max_own_mass": 0.0,
    "overlap_share": 0.0,
    "mass_before": 0.0,
    "mass_after": 0.0,
    "separator_count": -0.5,
    "is_whole_clause": 0.0,
    "has_open_bracket": -1.0,
    "splits_word": -0.5,
    "word_count": 0.0,
    "has_no_word": -6.0,
    "has_stop_word_edge": -10.0,
    "opens_sentence": -2.0,
    "is_negated": -8.0,
    "is_of_another_product": -4.0,
}
"""The weight that each dense feature has until the catalog's cells show otherwise."""

_MAX_ABSOLUTE_SCORE = 10.0
_MIN_PROBABILITY = 1e-4
_OTHER_PRODUCT_CUES = (
    ContextCue.EXCLUSION | ContextCue.COMPATIBILITY | ContextCue.COMPARISON | ContextCue.MINOR_COMPONENT
)

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class SpanFeatures(ColumnarTable):
    dense_features: FloatArray  # shape (row_count, len(DENSE_FEATURE_PRIORS))
    hashed_features: HashArray  # shape (row_count, slot_count)


def compute_span_features(batch: ProductBatch, features: TokenFeatures, candidates: Candidates) -> SpanFeatures:
    columns = {
        **_describe_proposals(candidates),
        **_describe_overlaps(candidates, len(batch.tokens)),
        **_describe_boundaries(batch, features, candidates),
        **_describe_contexts(batch, candidates),
    }
    return SpanFeatures(
        dense_features=np.array([columns[name] for name in DENSE_FEATURE_PRIORS], np.float32).T,
        hashed_features=_hash_features(batch, features, candidates),
    )


def _describe_proposals(candidates: Candidates) -> Columns:
    """Each column is scaled to a range of a few units."""
    cells, values = group_rows(candidates.cell_key), group_rows(candidates.cell_key, candidates.value_hash)
    probability, scores = candidates.proposal_probability, candidates.proposal_scores
    begin, inside, end, _ = scores.clip(-_MAX_ABSOLUTE_SCORE, _MAX_ABSOLUTE_SCORE).T / 5
    own_count, rival_count = candidates.own_cell_count, candidates.rival_cell_count
    return {
        "bias": np.ones(len(candidates)),
        "proposal_logit": scores.sum(1).clip(-_MAX_ABSOLUTE_SCORE, _MAX_ABSOLUTE_SCORE) / 3,
        "proposal_log_probability": np.log(probability + _MIN_PROBABILITY) / 3,
        "proposal_probability": probability,
        "begin_score": begin,
        "inside_score": inside,
        "end_score": end,
        "value_probability": values.sum_values(probability)[values.group_index],
        "mention_count": np.log(np.bincount(values.group_index))[values.group_index],
        "is_known": own_count > 0,
        "own_cell_count": np.log1p(own_count) / 2,
        "is_rival_value": rival_count > 0,
        "rival_cell_share": rival_count / (own_count + rival_count + 1),
        "cell_has_known_value": (cells.sum_values(own_count) > 0)[cells.group_index] & (own_count == 0),
    }


def _describe_overlaps(candidates: Candidates, batch_token_count: int) -> Columns:
    """A token's mass is the total probability of the candidates that contain it, of the own or of rival attributes."""
    row, token = candidates.list_tokens()
    spans, token_count = group_rows(row), candidates.token_count
    probability, is_known = candidates.proposal_probability, candidates.own_cell_count > 0
    _, position = np.unique(pack_index_pairs(token, candidates.attribute_index[row]), return_inverse=True)
    total_mass = np.bincount(token, probability[row], batch_token_count)
    own_mass = np.bincount(position, probability[row])[position]
    rival_mass = (total_mass[token] - own_mass).clip(max=1)
    longest_known = np.zeros(len(position), np.int64)
    np.maximum.at(longest_known, position, (token_count * is_known)[row])
    known_length = longest_known[position]
    is_rival_known = (np.bincount(token, is_known[row])[token] > 0) & (known_length == 0)
    return {
        "is_inside_known_value": spans.min_values(known_length) > token_count,
        "known_token_share": spans.sum_values(known_length > 0) / token_count,
        "rival_known_token_share": spans.sum_values(is_rival_known) / token_count,
        "max_rival_mass": spans.max_values(rival_mass),
        "mean_rival_mass": spans.sum_values(rival_mass) / token_count,
        "min_own_mass": spans.min_values(own_mass),
        "max_own_mass": spans.max_values(own_mass),
        "overlap_share": probability / (spans.max_values(own_mass) + _MIN_PROBABILITY),
        "mass_before": total_mass[candidates.first_token - 1].clip(max=1),
        "mass_after": total_mass[candidates.last_token + 1].clip(max=1),
    }


def _describe_boundaries(batch: ProductBatch, features: TokenFeatures, candidates: Candidates) -> Columns:
    tokens, first, last, is_separator = (
        batch.tokens,
        candidates.first_token,
        candidates.last_token,
        features.is_separator,
    )
    row, token = candidates.list_tokens()
    spans, is_unknown = group_rows(row), candidates.own_cell_count == 0
    opening_count, closing_count = (
        spans.sum_values(np.isin(tokens.token_hash[token], hash_phrases(list(signs)))) for signs in ("([", ")]")
    )
    is_word = tokens.kind[token] != TokenKind.SIGN

    def is_stop_word(token_index: np.ndarray, language: str | None) -> np.ndarray:
        return get_stop_words(language).find_indices(tokens.token_hash[token_index]) >= 0

    def is_lowercase_word(token_index: np.ndarray) -> np.ndarray:
        return (tokens.kind[token_index] == TokenKind.WORD) & ~tokens.is_uppercase(tokens.start[token_index])

    # "Le Creuset" is a name, and "Le produit" is not. The text may be in another language than the configured one.
    language = batch.locale.language
    precedes_lowercase = is_lowercase_word(first + 1 + (tokens.kind[first + 1] == TokenKind.SIGN))
    is_capitalized = is_separator[first - 1] & tokens.is_uppercase(tokens.start[first])
    has_leading_stop_word = precedes_lowercase & (
        is_stop_word(first, language) | (is_capitalized & is_stop_word(first, None))
    )
    has_trailing_stop_word = is_stop_word(last, language) & is_lowercase_word(last) & ~tokens.is_adjacent[last]
    is_only_stop_word = (first == last) & is_stop_word(first, language) & ~tokens.is_uppercase(tokens.end[first] - 1)
    is_common_word = features.usage_code[first] & USUALLY_LOWERCASE > 0
    return {
        "separator_count": spans.sum_values(is_separator[token]).clip(max=2),
        "is_whole_clause": is_separator[first - 1] & is_separator[last + 1],
        "has_open_bracket": opening_count != closing_count,
        "splits_word": (tokens.is_adjacent[first] & ~is_separator[first - 1])
        | (tokens.is_adjacent[last + 1] & ~is_separator[last + 1]),
        "word_count": np.log1p(spans.sum_values(is_word)),
        "has_no_word": spans.sum_values(is_word) == 0,
        "has_stop_word_edge": is_unknown & (has_leading_stop_word | has_trailing_stop_word | is_only_stop_word),
        "opens_sentence": is_unknown & is_capitalized & precedes_lowercase & (is_common_word | (last > first)),
    }


def _describe_contexts(batch: ProductBatch, candidates: Candidates) -> Columns:
    start, end = batch.tokens.start[candidates.first_token], batch.tokens.end[candidates.last_token]
    context = read_span_context(batch.tokens, batch.locale.language, start, end)
    return {
        "is_negated": context.has_cue(ContextCue.NEGATION),
        "is_of_another_product": context.has_cue(_OTHER_PRODUCT_CUES),
    }


def _hash_features(batch: ProductBatch, features: TokenFeatures, candidates: Candidates) -> HashArray:
    word, first, last = batch.tokens.token_hash, candidates.first_token, candidates.last_token
    edge_code = features.is_separator[first - 1] * 2 + features.is_separator[last + 1]
    slots = [
        candidates.value_hash,
        word[first],
        word[last],
        word[first - 1],
        word[last + 1],
        combine_hashes(word[first - 1], word[last + 1]),
        combine_hashes(candidates.token_count, edge_code),
        combine_hashes(batch.category_hash[candidates.product_index], edge_code),
        combine_hashes(features.position_hash[first], candidates.token_count),
        candidates.hash_sequences(features.shape),
        candidates.hash_sequences(features.usage_code),
        batch.tokens.end[last] - batch.tokens.start[first],
    ]
    return np.column_stack([combine_hashes(hashes, slot) for slot, hashes in enumerate(slots)])
