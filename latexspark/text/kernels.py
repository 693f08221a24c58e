"""The compiled loops of the text reader. Those that fill arrays of unknown length return the number of rows.

Every text is padded with `BOUNDARY_CODE` characters and boundary tokens, which stop all look-ahead and look-behind.
Unsigned indices spare numba's check for negative ones.
"""

import numpy as np
from numpy import uint64

from latexspark.arrays.kernels import HASH_BASE, combine_hash_pair, compile_kernel, probe_table
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray

SPACE, WORD, NUMERAL, SIGN, FRACTION, IDEOGRAPH, LINE_BREAK, BOUNDARY = range(8)
BOUNDARY_CODE = 0
MAX_CODE_POINT = 0xFFFF  # character tables treat higher code points, such as emoji, as this one
MAX_PHRASE_TOKEN_COUNT = 5  # a run of ideographs, which are one token each, may be longer
MAX_IDEOGRAPH_PHRASE_LENGTH = 12
MAX_EXACT_DIGIT_COUNT = 15

# Bits of the `classes` character tables of `find_markup` and of `join_numerals`
OPENS_MARKUP, OPENS_PAIR, CLOSES_PAIR, IN_MARKUP_NAME = 1, 2, 4, 8
IS_AXIS_LETTER, IS_GROUP_SEPARATOR, OPENS_NUMERAL, IS_TIMES_LETTER = 1, 2, 4, 8
# A pattern step tests these bits of a token, and its `TokenRole` bits, which are lower.
FIRST_KIND_BIT = 52
IS_NEXT_MENTION, IS_ADJACENT, IS_SPACED = 1 << 60, 1 << 61, 1 << 62
_NUMERAL_BITS = 1 << (FIRST_KIND_BIT + NUMERAL) | 1 << (FIRST_KIND_BIT + FRACTION)
ONCE, OPTIONAL, REPEATED = range(3)

_LESS_THAN, _GREATER_THAN, _AMPERSAND, _SEMICOLON, _SLASH, _DOT, _COMMA, _ZERO, _LETTER_X = b"<>&;/.,0x"


@compile_kernel
def find_markup(code_points: IntArray, classes: IntArray, start: IntArray, end: IntArray, name_hash: HashArray) -> int:
    """Find each tag, entity and other character that may open markup. The latter have a `name_hash` of 0."""
    count, offset = 0, 0
    while offset < len(code_points):
        opener = code_points[uint64(offset)]
        offset += 1
        if opener > MAX_CODE_POINT or not classes[opener] & OPENS_MARKUP:
            continue
        if classes[opener] & OPENS_PAIR and not classes[code_points[offset] & MAX_CODE_POINT] & CLOSES_PAIR:
            continue
        start[count], end[count], name_hash[count] = offset - 1, offset, 0
        if opener in (_LESS_THAN, _AMPERSAND):
            cursor, name = offset + ((opener == _LESS_THAN) & (code_points[offset] == _SLASH)), uint64(opener)
            while code_points[cursor] <= MAX_CODE_POINT and classes[code_points[cursor]] & IN_MARKUP_NAME:
                name = name * HASH_BASE + uint64(code_points[cursor])
                cursor += 1
            closer = _GREATER_THAN if opener == _LESS_THAN else _SEMICOLON
            while opener == _LESS_THAN and code_points[cursor] not in (_GREATER_THAN, _LESS_THAN, BOUNDARY_CODE):
                cursor += 1
            if code_points[cursor] == closer:
                end[count], name_hash[count] = cursor + 1, name
        count += 1
    return count


@compile_kernel
def copy_ranges(source: IntArray, source_start: IntArray, target_start: IntArray, target: IntArray) -> None:
    """Fill `target` between consecutive entries of `target_start` with the characters from each `source_start`."""
    for row in range(len(source_start)):
        source_offset, target_offset = uint64(source_start[row]), uint64(target_start[row])
        for index in range(uint64(target_start[row + 1]) - target_offset):
            target[target_offset + index] = source[source_offset + index]


@compile_kernel
def classify_characters(source: IntArray, kind_table: IntArray, code_points: IntArray, kinds: IntArray) -> None:
    """Limit the code points of `source` to the range of the character tables, and look up their kinds."""
    for offset in range(len(source)):
        code_points[offset] = source[offset] if source[offset] < MAX_CODE_POINT else MAX_CODE_POINT
    for offset in range(len(source)):
        kinds[offset] = kind_table[code_points[offset]]


@compile_kernel
def join_numerals(code_points: IntArray, folded: IntArray, classes: IntArray, kinds: IntArray) -> None:
    """Correct the `kinds` of the separators in `1,299.5`, `2'000` and `.5`, and of the x in `12cmx30cm` and `1xW6`."""
    follows_letter = False  # the previous run of digits does: in "i5,8GB" the comma ends an identifier
    for digit in range(1, len(kinds)):
        if kinds[uint64(digit)] != NUMERAL or kinds[uint64(digit - 1)] == NUMERAL:
            continue
        sign, before = code_points[digit - 1], code_points[digit - 2]
        kind, kind_2, kind_3, kind_4 = kinds[digit - 1], kinds[digit - 2], kinds[digit - 3], kinds[digit - 4]
        if kind_2 == NUMERAL:
            is_group = (kinds[digit + 1] == NUMERAL) & (kinds[digit + 2] == NUMERAL) & (kinds[digit + 3] != NUMERAL)
            is_group &= classes[sign] & IS_GROUP_SEPARATOR != 0
            is_separator = (folded[sign] == _DOT) | ((is_group | (folded[sign] == _COMMA)) & (not follows_letter))
        else:
            is_start = (classes[before] & OPENS_NUMERAL != 0) | ((folded[before] == _LETTER_X) & (kind_3 != WORD))
            is_separator = is_start & (folded[sign] == _DOT)
        follows_letter = (kind == WORD) & (folded[sign] != _LETTER_X)
        is_two_letter_unit = (kind_4 == NUMERAL) & (kind_3 != SPACE) & (folded[code_points[digit - 3]] != _COMMA)
        if is_separator:
            kinds[digit - 1] = NUMERAL
        elif (classes[sign] & IS_TIMES_LETTER != 0) & (kind_2 == WORD) & ((kind_3 == NUMERAL) | is_two_letter_unit):
            kinds[digit - 1] = SIGN
        elif (classes[before] & IS_TIMES_LETTER != 0) & (classes[sign] & IS_AXIS_LETTER != 0) & (kind_3 == NUMERAL):
            kinds[digit - 2] = SIGN


@compile_kernel
def scan_tokens(
    code_points: IntArray,
    folded: IntArray,
    kinds: IntArray,
    stem_length: int,
    start: IntArray,
    end: IntArray,
    token_kind: IntArray,
    is_adjacent: BoolArray,
    token_hash: HashArray,
    stem_hash: HashArray,
) -> int:
    """Split the characters into runs of one kind, and hash each run that is not whitespace, and its stem.

    Token boundaries are unpredictable, so the loop has no branch: each character overwrites its token's row.
    """
    row, run_start, previous_kind, follows_token = uint64(0), 0, np.uint8(SPACE), False
    polynomial, power, stem = uint64(0), uint64(0), uint64(0)
    for offset in range(len(kinds)):
        kind = kinds[offset]
        is_start = (kind != previous_kind) | (kind >= SIGN)
        continues = uint64(is_start) - uint64(1)  # all bits, or none
        row += uint64(is_start & (previous_kind != SPACE))
        run_start += (offset - run_start) * is_start
        follows_token = (follows_token & (not is_start)) | (
            is_start & (previous_kind != SPACE) & (previous_kind < LINE_BREAK)
        )
        power = (power * HASH_BASE & continues) | uint64(is_start)
        polynomial = (polynomial & continues) + power * uint64(folded[code_points[offset]])
        stem ^= (stem ^ polynomial) & (uint64(offset - run_start >= stem_length) - uint64(1))
        start[row], end[row], token_kind[row], token_hash[row], stem_hash[row] = (
            run_start,
            offset + 1,
            kind,
            polynomial,
            stem,
        )
        is_adjacent[row] = follows_token & (kind < LINE_BREAK)
        previous_kind = kind
    return np.int64(row) + 1  # type: ignore[return-value]


@compile_kernel
def hash_ranges(code_points: IntArray, folded: IntArray, start: IntArray, end: IntArray, hashes: HashArray) -> None:
    """Hash the characters from each `start` to `end`, as `scan_tokens` does."""
    for row in range(len(start)):
        polynomial = uint64(0)
        for offset in range(end[row] - 1, start[row] - 1, -1):
            polynomial = polynomial * HASH_BASE + uint64(folded[code_points[uint64(offset)]])
        hashes[row] = polynomial


@compile_kernel
def match_phrases(
    token_hash: HashArray,
    kind: IntArray,
    is_adjacent: BoolArray,
    slots: IntArray,
    keys: HashArray,
    shift: np.uint64,
    first_token: IntArray,
    phrase_index: IntArray,
    token_count: IntArray,
) -> None:
    """Find the longest phrase of a `HashIndex` that starts at each of `first_token`."""
    for row in range(len(first_token)):
        phrase_index[row], token_count[row], phrase_hash = -1, 0, uint64(0)
        for length in range(1, MAX_IDEOGRAPH_PHRASE_LENGTH + 1):
            token = first_token[row] + length - 1
            if kind[token] == BOUNDARY or (length > MAX_PHRASE_TOKEN_COUNT and kind[token] != IDEOGRAPH):
                break
            phrase_hash = combine_hash_pair(phrase_hash, token_hash[token])
            index = np.int64(probe_table(slots, keys, shift, phrase_hash))
            if index < len(keys) - 1 and (kind[token] != NUMERAL or is_adjacent[token]):  # "cm 3" is not a cubic unit
                phrase_index[row], token_count[row] = index, length


@compile_kernel
def parse_simple_numerals(
    code_points: IntArray, folded: IntArray, start: IntArray, end: IntArray, value: FloatArray, resolution: FloatArray
) -> None:
    """Parse the numerals that all locales read alike, such as `15`, `15.6` and `15,6`. Others get a NaN `value`."""
    for row in range(len(start)):
        digits, power, separator_count = 0.0, 1.0, 0
        for offset in range(start[row], end[row]):
            character = folded[code_points[offset]]
            if _ZERO <= character <= _ZERO + 9:
                digits, power = digits * 10 + (character - _ZERO), power * (10 if separator_count else 1)
            else:
                separator_count += 1 if character in (_DOT, _COMMA) else 2
        is_simple = (separator_count < 2) & (power != 1000) & (end[row] - start[row] <= MAX_EXACT_DIGIT_COUNT)
        value[row], resolution[row] = digits / power if is_simple else np.nan, 1 / power


@compile_kernel
def match_pattern(
    steps: IntArray, token_bits: IntArray, first_token: IntArray, last_token: IntArray, is_match: BoolArray
) -> None:
    """Test the tokens around each mention against `steps`: rows of direction, classes, spacing and quantifier."""
    for row in range(len(first_token)):
        next_mention = first_token[row + 1] if row + 1 < len(first_token) else -1
        left, right, step = first_token[row], last_token[row] + 1, uint64(0)
        while step < len(steps):
            is_forward, classes, spacing, quantifier = (
                steps[step, 0] > 0,
                steps[step, 1],
                steps[step, 2],
                steps[step, 3],
            )
            token = right if is_forward else left
            bits = token_bits[uint64(token)] | IS_NEXT_MENTION * (token == next_mention)
            if min(bits & classes, bits & spacing):
                left, right = left - (not is_forward), right + is_forward
                step += uint64(quantifier != REPEATED)
            elif quantifier == ONCE:
                break
            else:
                step += uint64(1)
        is_match[row] = step == len(steps)


@compile_kernel
def describe_tokens(
    kind: IntArray, is_adjacent: BoolArray, token_bits: IntArray, number_role: int, number_token: IntArray
) -> int:
    """Add the kind and the spacing of each token to its role bits, and list the numerals and the number words."""
    count = uint64(0)
    for token in range(len(kind)):
        token_bits[token] |= 1 << (FIRST_KIND_BIT + kind[token]) | IS_SPACED >> is_adjacent[token]
        number_token[count] = token
        count += uint64(token_bits[token] & (number_role | _NUMERAL_BITS) != 0)
    return np.int64(count)  # type: ignore[return-value]
