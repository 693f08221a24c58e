"""The compiled loops of feature extraction and scoring."""

import numpy as np
from numpy import uint64

from latexspark.arrays.kernels import combine_hash_pair, compile_kernel, probe_table
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.text.function_words import TokenRole
from latexspark.text.kernels import BOUNDARY, IDEOGRAPH, LINE_BREAK, NUMERAL, WORD

CONTEXT_TOKEN_COUNT = 7
NEAR_TOKEN_COUNT = 4
CLAUSE_TOKEN_COUNT = 14

_CLAUSE_SEPARATORS = (TokenRole.COMMA | TokenRole.BAR).value
_CLAUSE_SEPARATORS_BEFORE_SPACE = (TokenRole.DASH | TokenRole.DOT).value


@compile_kernel
def scan_context(
    kind: IntArray,
    is_adjacent: BoolArray,
    roles: IntArray,
    edge_token: IntArray,
    direction: int,
    word_token: IntArray,
    clause_word_count: IntArray,
    near_roles: IntArray,
    clause_roles: IntArray,
) -> None:
    """Fill the columns of a `TokenContext`, which start as zeros, from the tokens beyond each `edge_token`."""
    for row in range(len(edge_token)):
        word_count, in_clause, precedes_number = 0, True, True
        for distance in range(1, CLAUSE_TOKEN_COUNT + 1):
            token = uint64(edge_token[row] + direction * distance)
            if kind[token] == BOUNDARY or (distance > CONTEXT_TOKEN_COUNT and not in_clause):
                break
            separators = _CLAUSE_SEPARATORS | _CLAUSE_SEPARATORS_BEFORE_SPACE * (not is_adjacent[token + uint64(1)])
            in_clause &= (kind[token] != LINE_BREAK) & (roles[token] & separators == 0)
            precedes_number &= (kind[token] != NUMERAL) | is_adjacent[token]
            clause_roles[row] |= roles[token] * in_clause
            if distance <= CONTEXT_TOKEN_COUNT:
                is_word = (kind[token] == WORD) | (kind[token] == IDEOGRAPH)
                is_clause_word = is_word & in_clause & precedes_number
                word_token[row, word_count] = np.int64(token) * is_word
                word_count += is_word
                clause_word_count[row] += is_clause_word
                near_roles[row] |= roles[token] * (is_clause_word & (distance <= NEAR_TOKEN_COUNT))


@compile_kernel
def salt_hashes(hashes: HashArray, salts: HashArray) -> None:
    """Combine each nonzero entry of `hashes` with the salt of its column, in place."""
    for row in range(hashes.shape[0]):
        for column in range(hashes.shape[1]):
            salted = combine_hash_pair(hashes[row, column], salts[column])
            hashes[row, column] = salted * uint64(hashes[row, column] != 0)


@compile_kernel
def add_weights(
    slots: IntArray,
    keys: HashArray,
    shift: np.uint64,
    weights: FloatArray,
    hashes: HashArray,
    multiplier: HashArray,
    logits: FloatArray,
) -> None:
    """Add to each of `logits` the weights of its row of `hashes`, and of those hashes times its `multiplier`."""
    for row in range(hashes.shape[0]):
        total = 0.0
        for column in range(hashes.shape[1]):
            shared_index = probe_table(slots, keys, shift, hashes[row, column])
            own_index = probe_table(slots, keys, shift, hashes[row, column] * multiplier[row])
            total += weights[shared_index] + weights[own_index]
        logits[row] += total
