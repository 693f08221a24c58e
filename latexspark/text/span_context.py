"""Reads the clause around a span of tokens: its cues, such as a negation, and its nearest content words.

The work is proportional to the number of spans, so call it on the candidates that remain after pruning.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from latexspark.arrays.columnar import ColumnarTable
from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.text import context_kernels as kernels
from latexspark.text.cue_lexicon import RULES, SENTENCE_DISTANCE, ContextCue, CueRule
from latexspark.text.markup import BOUNDARY
from latexspark.text.tokens import TokenKind, Tokens, hash_phrases, tokenize_texts

NEIGHBOR_COUNT = 2  # on each side

_PRECEDING_TOKEN_COUNT, _FOLLOWING_TOKEN_COUNT = 14, 9
_PREFIX_LENGTH = 5  # "weighs" and "weight" share this many characters
_MAX_CODE_LENGTH = 4
_MAX_MINOR_PERCENTAGE = 49
_IS_WHITESPACE = np.array([chr(code_point).isspace() for code_point in range(0x3002)])  # the last is U+3000


_SIGN_CLASSES = {
    kernels.SENTENCE_END: "! ? ; | •",
    kernels.SEPARATOR: ", ( ) [ ]",
    kernels.DASH: "-",
    kernels.DOT: ".",
    kernels.PERCENT: "%",
    kernels.AXIS: "b d h l p t w ø",
    kernels.CURRENCY | kernels.PHRASE_START: "$ € £ ¥ ₹ usd eur gbp",
}


@dataclass(frozen=True, kw_only=True)
class SpanContext(ColumnarTable):
    """One row for each span."""

    cues: IntArray  # `ContextCue` bits
    # Shape (span_count, 2 * NEIGHBOR_COUNT): the content words before the span, then those after it, each nearest
    # first. They are hashed by `hash_word_prefixes`; 0 where the clause has no more.
    neighbor_hashes: HashArray
    edge_hashes: HashArray  # shape (span_count, 2); of the span's own first and last token, hashed likewise

    def has_cue(self, cue: ContextCue) -> BoolArray:
        return self.cues & cue.value != 0


class _PhraseTable:
    """The cue phrases of one side."""

    def __init__(self, rules: list[CueRule]) -> None:
        rules_by_phrase = defaultdict(list)
        for rule in rules:
            for phrase in rule.phrases.split(", "):
                rules_by_phrase[phrase].append(rule)
        tokens = tokenize_texts(list(rules_by_phrase))
        self.first_token_hashes = tokens.token_hash[tokens.text_start]
        self.max_token_count = int((tokens.text_end - tokens.text_start).max())
        self.index = HashIndex(hash_phrases(list(rules_by_phrase)))
        # Shape (phrase_count, SENTENCE_DISTANCE + 1): the cues of each phrase at each distance.
        self.cues = np.zeros((len(rules_by_phrase), SENTENCE_DISTANCE + 1), np.int64)
        for phrase_index, phrase_rules in enumerate(rules_by_phrase.values()):
            for rule in phrase_rules:
                self.cues[phrase_index, : rule.max_distance + 1] |= rule.cue.value


class _Lexicon:
    def __init__(self, language: str) -> None:
        rules = RULES.get(language, RULES["en"])
        self.preceding, self.following = _PhraseTable(rules.preceding), _PhraseTable(rules.following)
        self.wildcard_hashes = hash_phrases(["0", "$"])
        word_lists = [
            *_SIGN_CLASSES.items(),
            (kernels.STOP_WORD, rules.stop_words),
            (kernels.DISJUNCTION, rules.disjunctions),
            (kernels.SEPARATOR, rules.contrasts),
        ]
        entries = [(word_class, hash_phrases(words.split())) for word_class, words in word_lists]
        entries += [(kernels.PHRASE_START, table.first_token_hashes) for table in (self.preceding, self.following)]
        all_hashes = np.concatenate([word_hashes for _, word_hashes in entries])
        self._words, self._classes = HashIndex(all_hashes), np.zeros(len(all_hashes) + 1, np.int64)
        for word_class, word_hashes in entries:
            self._classes[self._words.find_indices(word_hashes)] |= word_class

    def find_classes(self, token_hash: HashArray) -> IntArray:
        return self._words.find_values(self._classes, token_hash)


@cache
def _get_lexicon(language: str) -> _Lexicon:
    return _Lexicon(language)


def read_span_context(tokens: Tokens, language: str, start: IntArray, end: IntArray) -> SpanContext:
    """Return the context of the spans from `start` to `end`, which are offsets in the plain text of `tokens`."""
    first_token, last_token = np.searchsorted(tokens.end, start, "right"), np.searchsorted(tokens.start, end) - 1
    cues, left, right = scan_clauses(tokens, language, first_token, last_token)
    hashes = hash_word_prefixes(tokens, np.column_stack([left, right, first_token, last_token]))
    return SpanContext(cues=cues, neighbor_hashes=hashes[:, :-2], edge_hashes=hashes[:, -2:])


def scan_clauses(
    tokens: Tokens, language: str, first_token: IntArray, last_token: IntArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the cues of each span, and the token indices of its neighbors on the left and on the right."""
    lexicon, span_count = _get_lexicon(language), len(first_token)
    classes, cues = lexicon.find_classes(tokens.token_hash), np.zeros(span_count, np.int64)
    columns = tokens.start, tokens.end, tokens.kind, tokens.is_adjacent, tokens.token_hash, classes

    def scan_side(table: _PhraseTable, edge_token: IntArray, direction: int, token_count: int) -> IntArray:
        neighbor_tokens = np.zeros((span_count, NEIGHBOR_COUNT), np.int64)
        distances = np.zeros(token_count + 1, np.int64)
        phrases = table.index.table, table.max_token_count, lexicon.wildcard_hashes, table.cues
        kernels.scan_side(columns, edge_token, direction, *phrases, distances, cues, neighbor_tokens)
        return neighbor_tokens  # token 0 is a boundary, whose hash is 0

    left = scan_side(lexicon.preceding, first_token, kernels.LEFT, _PRECEDING_TOKEN_COUNT)
    right = scan_side(lexicon.following, last_token, kernels.RIGHT, _FOLLOWING_TOKEN_COUNT)
    cues[_detect_minor_percentages(tokens, classes, first_token)] |= ContextCue.MINOR_COMPONENT.value
    rows = np.flatnonzero(tokens.kind[first_token] == TokenKind.NUMERAL)
    cues[rows[_detect_part_numbers(tokens, classes, first_token[rows], last_token[rows])]] |= (
        ContextCue.PART_NUMBER.value
    )
    # A model name is a number after an acronym that is the first content word of its clause.
    is_model_name = _detect_acronyms(tokens, classes, first_token[rows] - 1) & (left[rows, 1] == 0)
    cues[rows[is_model_name]] |= ContextCue.MODEL_NAME.value
    return cues, left, right


def extract_lines(tokens: Tokens, start: IntArray, end: IntArray) -> list[str]:
    """Return the plain text from each `start` to `end` as one line, with single spaces."""
    output = np.empty((end - start).sum() + len(start), np.uint32)
    length = kernels.copy_lines(tokens.plain_text.code_points, _IS_WHITESPACE, start, end, output)
    return str(output[:length].data, "utf-32-le", "surrogatepass").split(BOUNDARY)[:-1]


def detect_content_words(tokens: Tokens, language: str, token_index: IntArray) -> BoolArray:
    """Return whether each token is a word of several letters that is no stop word, or an ideograph."""
    kind, length = tokens.kind[token_index], tokens.end[token_index] - tokens.start[token_index]
    is_stop_word = _get_lexicon(language).find_classes(tokens.token_hash[token_index]) & kernels.STOP_WORD != 0
    return ((kind == TokenKind.WORD) & (length > 1) & ~is_stop_word) | (kind == TokenKind.IDEOGRAPH)


def hash_word_prefixes(tokens: Tokens, token_index: IntArray) -> HashArray:
    start = tokens.start[token_index]
    return tokens.hash_substrings(start, np.minimum(tokens.end[token_index], start + _PREFIX_LENGTH))


def _detect_minor_percentages(tokens: Tokens, classes: IntArray, first_token: IntArray) -> BoolArray:
    """Detect the "elastane" of "5% elastane" and of "5 % de elastano"."""
    percent_token = first_token - 1 - (classes[first_token - 1] & kernels.STOP_WORD != 0)
    is_minor = (classes[percent_token] & kernels.PERCENT != 0) & (tokens.kind[percent_token - 1] == TokenKind.NUMERAL)
    numeral_token = percent_token[is_minor] - 1
    numerals = tokens.get_surface_forms(tokens.start[numeral_token], tokens.end[numeral_token])
    integer_parts = (numeral.replace(",", ".").partition(".")[0] for numeral in numerals)
    is_minor[is_minor] = [digits.isdecimal() and int(digits[:3]) <= _MAX_MINOR_PERCENTAGE for digits in integer_parts]
    return is_minor


def _detect_part_numbers(tokens: Tokens, classes: IntArray, first_token: IntArray, last_token: IntArray) -> BoolArray:
    """Detect the "12-W" of "AB-40-12-W", and the "12 W" of "12 W3"."""

    def detect_adjacent_numerals(token_index: IntArray) -> BoolArray:
        return (tokens.kind[token_index] == TokenKind.NUMERAL) & tokens.is_adjacent[token_index]

    dash_token, segment_token = first_token - 1, first_token - 2
    follows_dash = (
        (classes[dash_token] & kernels.DASH != 0) & tokens.is_adjacent[dash_token] & tokens.is_adjacent[first_token]
    )
    # Neither the range "10-12 W" nor the list "2GHZ-4MB" is a code.
    is_segment = detect_adjacent_numerals(segment_token) | _detect_acronyms(tokens, classes, segment_token)
    return (follows_dash & is_segment) | detect_adjacent_numerals(last_token + 1)


def _detect_acronyms(tokens: Tokens, classes: IntArray, token_index: IntArray) -> BoolArray:
    """Detect a short uppercase word that is neither an axis nor the suffix of a number."""
    start, end = tokens.start[token_index], tokens.end[token_index]
    is_word = (tokens.kind[token_index] == TokenKind.WORD) & (
        classes[token_index] & (kernels.STOP_WORD | kernels.AXIS) == 0
    )
    is_word &= tokens.kind[token_index - 1] != TokenKind.NUMERAL
    return is_word & (end - start <= _MAX_CODE_LENGTH) & tokens.is_uppercase(start) & tokens.is_uppercase(end - 1)
