"""The compiled loops of the span proposer.

Each feature of a token selects two rows of `weights`: one that all attributes share, and the attribute's own. Their
columns score the token as the first of a value, as any token of it, and as its last. A span's logit is the sum of those
scores and of a weight for its length. All spans of a cell compete with each other, and with a null class; in a
`multiple` attribute each competes with the null class alone.

A row of `cells` is (first token, end token, attribute index), and a row of `spans` is (first token, token count).
"""

import math

import numpy as np
from numpy import uint64

from latexspark.arrays.kernels import combine_hash_pair, compile_helper, compile_kernel
from latexspark.arrays.types import BoolArray, FloatArray, IntArray

BEGIN, INSIDE, END = range(3)
MAX_SCORE = np.float32(20)  # keeps the product of a span's odds finite
MIN_PREFIX_ODDS = 1e-5  # no span is extended beyond a less probable prefix
MIN_GRADIENT = 2e-3  # smaller updates are skipped, which is most of them
DROPOUT_RANGE = 100
BLOCK_SIZE = 256  # tokens whose features stay in the cache together
MAX_TOKEN_OFFSET = 2

_MIX_MULTIPLIER = np.uint32(0x9E3779B1)


@compile_kernel
def hash_templates(columns: IntArray, terms: IntArray, block: IntArray, hashes: IntArray) -> None:
    """Fill `hashes`, of shape (token_count, slot_count), except for its first and last `MAX_TOKEN_OFFSET` rows.

    A row of `terms` is (slot, column, token offset). `block` is scratch space of shape (slot_count, `BLOCK_SIZE`).
    """
    for start in range(MAX_TOKEN_OFFSET, len(hashes) - MAX_TOKEN_OFFSET, BLOCK_SIZE):
        row_count = min(BLOCK_SIZE, len(hashes) - MAX_TOKEN_OFFSET - start)
        for slot in range(len(block)):
            block[slot] = _MIX_MULTIPLIER * (slot + 1)
        for term in range(len(terms)):
            state, column = block[terms[term, 0]], columns[terms[term, 1], start + terms[term, 2] :]
            for row in range(row_count):
                mixed = np.uint32((state[row] ^ column[row]) * _MIX_MULTIPLIER)
                state[row] = mixed ^ (mixed >> np.uint32(15))
        for row in range(row_count):
            for slot in range(len(block)):
                hashes[uint64(start + row), slot] = block[slot, row]


@compile_helper
def _sum_weights(features: IntArray, token: int, first_slot: int, row_offset: int, weights: FloatArray) -> tuple:
    mask, begin, inside, end = uint64(len(weights) - 1), np.float32(0), np.float32(0), np.float32(0)
    for slot in range(first_slot, features.shape[1]):
        row = (uint64(features[uint64(token), uint64(slot)]) + uint64(row_offset)) & mask
        begin, inside, end = begin + weights[row, BEGIN], inside + weights[row, INSIDE], end + weights[row, END]
    return begin, inside, end


@compile_helper
def _add_scores(left: tuple, right: tuple) -> tuple:
    return left[BEGIN] + right[BEGIN], left[INSIDE] + right[INSIDE], left[END] + right[END]


@compile_helper
def _score_token(features: IntArray, token: int, first_slot: int, attribute: int, weights: FloatArray) -> tuple:
    shared = _sum_weights(features, token, first_slot, 0, weights)
    return _add_scores(shared, _sum_weights(features, token, first_slot, attribute + 1, weights))


@compile_helper
def _store_odds(scores: tuple, is_barrier: bool, odds: FloatArray, row: int) -> None:
    odds[row, BEGIN], odds[row, END] = np.exp(min(scores[BEGIN], MAX_SCORE)), np.exp(min(scores[END], MAX_SCORE))
    odds[row, INSIDE] = 0.0 if is_barrier else np.exp(min(scores[INSIDE], MAX_SCORE))


@compile_helper
def _sum_span_odds(odds: FloatArray, token_count: int, length_odds: FloatArray) -> float:
    total = 0.0
    for first in range(token_count):
        prefix = odds[first, BEGIN]
        for last in range(first, min(first + len(length_odds), token_count)):
            prefix *= odds[last, INSIDE]
            if prefix < MIN_PREFIX_ODDS:
                break
            total += prefix * odds[last, END] * length_odds[last - first]
    return total


@compile_kernel
def propose_spans(
    features: IntArray,
    is_barrier: BoolArray,
    cells: IntArray,
    weights: FloatArray,
    length_odds: FloatArray,
    span_limits: IntArray,
    shared_scores: FloatArray,
    odds: FloatArray,
    spans: IntArray,
    span_odds: FloatArray,
    partition: FloatArray,
) -> None:
    """Find the most probable spans of each cell, at most its attribute's entry in `span_limits`.

    `spans` and `span_odds`, which must be zero, have a row for each cell and rank. `partition` receives the softmax
    denominator of each cell. `shared_scores` and `odds` are scratch space for the longest cell.
    """
    for cell in range(len(cells)):
        start, token_count, attribute = cells[cell, 0], cells[cell, 1] - cells[cell, 0], cells[cell, 2]
        if cell == 0 or start != cells[cell - 1, 0] or cells[cell, 1] != cells[cell - 1, 1]:
            for row in range(token_count):
                scores = _sum_weights(features, start + row, 0, 0, weights)
                shared_scores[row, BEGIN], shared_scores[row, INSIDE], shared_scores[row, END] = scores
        for row in range(token_count):
            shared = shared_scores[row, BEGIN], shared_scores[row, INSIDE], shared_scores[row, END]
            scores = _add_scores(shared, _sum_weights(features, start + row, 0, attribute + 1, weights))
            _store_odds(scores, is_barrier[start + row], odds, row)

        total, lowest_rank = 1.0, span_limits[attribute] - 1
        for first in range(token_count):
            prefix = odds[first, BEGIN]
            for last in range(first, min(first + length_odds.shape[1], token_count)):
                prefix *= odds[last, INSIDE]
                if prefix < MIN_PREFIX_ODDS:
                    break
                value = prefix * odds[last, END] * length_odds[attribute, last - first]
                total += value
                if value > span_odds[cell, lowest_rank]:
                    rank = lowest_rank
                    while rank > 0 and value > span_odds[cell, rank - 1]:
                        span_odds[cell, rank] = span_odds[cell, rank - 1]
                        spans[cell, rank, 0], spans[cell, rank, 1] = spans[cell, rank - 1, 0], spans[cell, rank - 1, 1]
                        rank -= 1
                    span_odds[cell, rank] = value
                    spans[cell, rank, 0], spans[cell, rank, 1] = start + first, last - first + 1
        partition[cell] = total


@compile_kernel
def score_spans(
    features: IntArray, spans: IntArray, attribute_index: IntArray, weights: FloatArray, scores: FloatArray
) -> None:
    """Add the BEGIN, INSIDE and END score of each of `spans` to `scores`."""
    for span in range(len(spans)):
        first, last = spans[span, 0], spans[span, 0] + spans[span, 1] - 1
        for token in range(first, last + 1):
            begin, inside, end = _score_token(features, token, 0, attribute_index[span], weights)
            scores[span, BEGIN] += begin * (token == first)
            scores[span, INSIDE] += inside
            scores[span, END] += end * (token == last)


@compile_helper
def _apply_adagrad(
    weights: FloatArray, squares: FloatArray, row: int | np.uint64, column: int, gradient: float, rate: float
) -> None:
    squares[row, column] += gradient * gradient
    weights[row, column] -= rate * gradient / math.sqrt(squares[row, column])


@compile_kernel
def run_training_steps(
    features: IntArray,
    is_barrier: BoolArray,
    cells: IntArray,
    cell_order: IntArray,
    span_offsets: IntArray,
    spans: IntArray,
    multiple_mask: BoolArray,
    null_ratio: float,
    weights: FloatArray,
    squares: FloatArray,
    length_weights: FloatArray,
    length_squares: FloatArray,
    shared_rate: float,
    own_rate: float,
    dropout_slot_count: int,
    dropout_percent: int,
    odds: FloatArray,
    gradient: FloatArray,
    first_slot: IntArray,
    length_odds: FloatArray,
    length_gradient: FloatArray,
) -> None:
    """Take one Adagrad step for each cell in `cell_order`. The last five arrays are scratch space.

    A cell's target is uniform over its `spans`, which lie between consecutive `span_offsets`. A cell without spans is
    `null_ratio` times more likely if the text states nothing. A token may lose its first `dropout_slot_count` features.
    """
    mask, max_length = uint64(len(weights) - 1), len(length_odds)
    for step in range(len(cell_order)):
        cell = cell_order[step]
        start, token_count, attribute = cells[cell, 0], cells[cell, 1] - cells[cell, 0], cells[cell, 2]
        for row in range(token_count):
            # The first feature is the word, so all its occurrences in the cell are hidden together.
            draw = combine_hash_pair(uint64(features[start + row, 0]), uint64(step)) % uint64(DROPOUT_RANGE)
            first_slot[row] = dropout_slot_count if draw < uint64(dropout_percent) else 0
            scores = _score_token(features, start + row, first_slot[row], attribute, weights)
            _store_odds(scores, is_barrier[start + row], odds, row)
            gradient[row, BEGIN], gradient[row, INSIDE], gradient[row, END] = 0.0, 0.0, 0.0
        for index in range(max_length):
            length_odds[index], length_gradient[index] = math.exp(length_weights[attribute, index]), 0.0
        total = _sum_span_odds(odds, token_count, length_odds)

        target_count = span_offsets[cell + 1] - span_offsets[cell]
        target = 1.0 if multiple_mask[attribute] else 1 / max(target_count, 1)
        for first in range(token_count):
            prefix = odds[first, BEGIN]
            for last in range(first, min(first + max_length, token_count)):
                prefix *= odds[last, INSIDE]
                if prefix < MIN_PREFIX_ODDS:
                    break
                value = prefix * odds[last, END] * length_odds[last - first]
                rivals = value if multiple_mask[attribute] else total
                mass = value / (1 + rivals) - (0.0 if target_count else value / (null_ratio + rivals))
                gradient[first, BEGIN] += mass
                gradient[last, END] += mass
                length_gradient[last - first] += mass
        for span in range(span_offsets[cell], span_offsets[cell + 1]):
            gradient[spans[span, 0] - start, BEGIN] -= target
            gradient[spans[span, 0] - start + spans[span, 1] - 1, END] -= target
            length_gradient[spans[span, 1] - 1] -= target

        open_mass = 0.0  # of the spans that have begun and not yet ended
        for row in range(token_count):
            gradient[row, INSIDE] = open_mass + gradient[row, BEGIN]
            open_mass = gradient[row, INSIDE] - gradient[row, END]
            for column in range(3):
                if abs(gradient[row, column]) > MIN_GRADIENT:
                    for slot in range(first_slot[row], features.shape[1]):
                        shared = uint64(features[start + row, slot]) & mask
                        own = (shared + uint64(attribute + 1)) & mask
                        _apply_adagrad(weights, squares, shared, column, gradient[row, column], shared_rate)
                        _apply_adagrad(weights, squares, own, column, gradient[row, column], own_rate)
        for index in range(max_length):
            _apply_adagrad(length_weights, length_squares, attribute, index, length_gradient[index], own_rate)
