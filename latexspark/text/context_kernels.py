"""The compiled loops that read the text around spans."""

import numpy as np
from numpy import uint64

from latexspark.arrays.kernels import combine_hash_pair, compile_helper, compile_kernel, probe_table
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.text.cue_lexicon import SENTENCE_DISTANCE, ContextCue
from latexspark.text.kernels import BOUNDARY_CODE, LINE_BREAK, NUMERAL, SIGN, WORD

# The class bits of a token. A SEPARATOR ends a clause, and so does a DASH that a space follows.
STOP_WORD, DISJUNCTION, SENTENCE_END, SEPARATOR, DASH, DOT, PERCENT, AXIS, CURRENCY, PHRASE_START = (
    1 << bit for bit in range(10)
)
LEFT, RIGHT = -1, 1

_MAX_ABBREVIATION_LENGTH = len("max")
_EXCLUSION = ContextCue.EXCLUSION.value
_SPACE_CODE = ord(" ")

TokenColumns = tuple[IntArray, IntArray, IntArray, BoolArray, HashArray, IntArray]
"""The start, end, kind, adjacency, hash and class bits of each token."""

HashTable = tuple[IntArray, HashArray, np.uint64]


@compile_kernel
def scan_side(
    tokens: TokenColumns,
    edge_token: IntArray,
    direction: int,
    phrases: HashTable,
    max_phrase_length: int,
    wildcard_hashes: HashArray,
    phrase_cues: IntArray,
    distances: IntArray,
    cues: IntArray,
    neighbor_tokens: IntArray,
) -> None:
    """Walk from each `edge_token` to the end of its sentence, for at most `len(distances) - 1` tokens.

    The cues of each phrase on the way are added to `cues`, and the clause's first content words are written to
    `neighbor_tokens`. `distances[n]` is scratch for the distance across the first `n` tokens.
    """
    start, end, kind, is_adjacent, _, classes = tokens
    for span in range(len(edge_token)):
        neighbor_count, is_in_clause = 0, True
        for offset in range(len(distances) - 1):
            token = edge_token[span] + direction * (offset + 1)
            bits, previous = classes[token], token - direction
            if kind[token] >= LINE_BREAK or bits & SENTENCE_END:
                break
            # The dot of an abbreviation, as in "max. 5 kg", ends no sentence.
            if bits & DOT and (
                end[token - 1] - start[token - 1] > _MAX_ABBREVIATION_LENGTH or not classes[token - 1] & PHRASE_START
            ):
                break
            if bits & SEPARATOR or (bits & DASH and not is_adjacent[token + 1]):
                is_in_clause = False
            if kind[token] == NUMERAL and not is_adjacent[token]:
                is_in_clause = False
            is_counted = is_in_clause and kind[token] == WORD and not bits & STOP_WORD
            if is_counted and neighbor_count < neighbor_tokens.shape[1]:
                neighbor_tokens[span, neighbor_count] = token
                neighbor_count += 1
            if direction == LEFT and offset > 0 and classes[previous] & DISJUNCTION:
                is_counted = False
            distances[offset + 1] = distances[offset] + int(is_counted) if is_in_clause else SENTENCE_DISTANCE
            if bits & PHRASE_START:
                max_length = min(max_phrase_length, offset + 1) if direction == LEFT else max_phrase_length
                phrase, length = _match_longest_phrase(tokens, token, phrases, max_length, wildcard_hashes)
                if length:
                    # In "4 Ah battery (not included)" the phrase is a clause by itself.
                    is_apposition = offset > 0 and phrase_cues[phrase, 0] == _EXCLUSION and kind[previous] == SIGN
                    gap_length = offset + 1 - length if direction == LEFT else offset - int(is_apposition)
                    cues[span] |= phrase_cues[phrase, distances[gap_length]]


@compile_helper
def _match_longest_phrase(
    tokens: TokenColumns, first_token: int, phrases: HashTable, max_length: int, wildcard_hashes: HashArray
) -> tuple[np.uint64, int]:
    """Return the phrase's index and length, which is 0 without one. Wildcards replace a numeral and a currency."""
    _, _, kind, _, token_hash, classes = tokens
    slots, keys, shift = phrases
    phrase_hash, best_phrase, best_length = uint64(0), uint64(0), 0
    for token in range(first_token, min(first_token + max_length, len(kind))):
        next_hash = wildcard_hashes[0] if kind[token] == NUMERAL else token_hash[token]
        next_hash = wildcard_hashes[1] if classes[token] & CURRENCY else next_hash
        phrase_hash = combine_hash_pair(phrase_hash, next_hash) if token > first_token else next_hash
        phrase = probe_table(slots, keys, shift, phrase_hash)
        if phrase != uint64(len(keys) - 1):
            best_phrase, best_length = phrase, token - first_token + 1
    return best_phrase, best_length


@compile_kernel
def copy_lines(
    code_points: IntArray, is_whitespace: BoolArray, start: IntArray, end: IntArray, output: IntArray
) -> int:
    """Copy each range with its whitespace trimmed and collapsed, followed by `BOUNDARY_CODE`. Return the length."""
    length = 0
    for row in range(len(start)):
        line_start, follows_whitespace = length, True
        for offset in range(uint64(start[row]), uint64(end[row])):
            is_blank = is_whitespace[min(code_points[offset], len(is_whitespace) - 1)]
            output[uint64(length)] = _SPACE_CODE if is_blank else code_points[offset]
            length += 0 if is_blank & follows_whitespace else 1
            follows_whitespace = is_blank
        if follows_whitespace and length > line_start:
            length -= 1
        output[length] = BOUNDARY_CODE
        length += 1
    return length
