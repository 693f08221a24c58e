"""Reviews to sentences, and sentences to tokens."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import spacy
from spacy.language import Language

from latexspark.comparisons.records import Span
from latexspark.errors import InputError
from latexspark.text.tokens import hash_phrases

MAX_SENTENCE_LENGTH = 1_000
"""In characters. A longer sentence is counted and skipped."""

TOKENS = pa.schema([("text", pa.string()), ("words", pa.list_(pa.string())), ("starts", pa.list_(pa.int32()))])

_BREAK = re.compile(
    r"""(?<![.!?…])(?P<stop>[.!?…]+)["'”’)\]]*(?=\s)
      | (?<=[a-z]{2})[.!?](?=[A-Z][a-z])  # "so far.The"
      | [。！？]
      | (?<![\w,])\n | \n(?![a-z])  # else a wrapped line
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+$")
_RUNS_ON = re.compile(r"\s{1,3}[a-z,;)]")
# spaCy's own lists are made for news.
_ABBREVIATIONS = {"approx.", "cf.", "esp.", "incl.", "vs."}
_ABBREVIATIONS_THAT_MAY_END = {"etc.", "ft.", "in.", "lb.", "lbs.", "max.", "min.", "mm.", "oz.", "sec."}


@cache
def _blank(language: str) -> Language:
    try:
        return spacy.blank(language)
    except ImportError as error:
        raise InputError(f"spaCy cannot split the language '{language}' into words: {error}") from None


@cache
def _abbreviations(language: str) -> set[str]:
    listed = _blank(language).Defaults.tokenizer_exceptions or ()
    return {word for word in listed if word.endswith(".")} | _ABBREVIATIONS | set(map(str.title, _ABBREVIATIONS))


def split_sentences(text: str, language: str) -> Iterator[Span]:
    """Of a text without markup. A piece without a letter is no sentence."""
    start = 0
    for end in [*(found.end() for found in _BREAK.finditer(text) if _ends_sentence(found, language)), len(text)]:
        piece = text[start:end]
        if any(map(str.isalpha, piece)):
            yield Span.of(text, end - len(piece.lstrip()), start + len(piece.rstrip()))
        start = end


def _ends_sentence(found: re.Match[str], language: str) -> bool:
    stop, text = found["stop"], found.string
    runs_on = bool(_RUNS_ON.match(text, found.end()))
    if stop != "." or found[0] != stop:
        return not (stop and runs_on and found[0] not in "!?")
    last = _LAST_WORD.search(text, max(found.start() - 12, 0), found.end())
    word = last[0] if last else ""
    return word not in _abbreviations(language) and not (runs_on and word in _ABBREVIATIONS_THAT_MAY_END)


def tokenize(texts: Sequence[str], language: str) -> pa.Table:
    pipeline, words, starts = _blank(language), [], []
    with pipeline.memory_zone():  # else spaCy keeps every word that a long job has seen
        for doc in pipeline.pipe(texts):
            words.append([token.text for token in doc if not token.is_space])
            starts.append([token.idx for token in doc if not token.is_space])
    return pa.table([texts, words, starts], TOKENS)


def keys_of(strings: pa.Array) -> np.ndarray:
    """Case is folded away."""
    distinct = strings.dictionary_encode()
    return hash_phrases(distinct.dictionary.to_pylist())[distinct.indices.to_numpy()]


class Sentences:
    """A table of `TOKENS`, as arrays over all its tokens end to end."""

    def __init__(self, table: pa.Table) -> None:
        self.table, self.texts = table, table["text"].to_pylist()
        self.length = pc.list_value_length(table["words"]).to_numpy().astype(np.int64)
        self.first = np.cumsum(self.length) - self.length
        self.sentence = np.repeat(np.arange(len(table)), self.length)
        self.written, self.start = self.column("words"), self.column("starts").to_numpy()
        self.end = self.start + pc.utf8_length(self.written).to_numpy()

    def column(self, name: str) -> pa.Array:
        return self.table[name].combine_chunks().flatten()

    @cached_property
    def word(self) -> np.ndarray:
        return keys_of(self.written)

    def beside(self, token: np.ndarray, offset: int) -> np.ndarray:
        """The token `offset` places on, or -1 if that is outside the sentence."""
        there = (token + offset).clip(0, len(self.sentence) - 1)
        return np.where((there == token + offset) & (self.sentence[there] == self.sentence[token]), there, -1)

    def word_beside(self, token: np.ndarray, offset: int) -> np.ndarray:
        there = self.beside(token, offset)
        return np.where(there < 0, np.uint64(0), self.word[there])

    def tokens_of(self, sentence: int, span: Span) -> range:
        """Those that the span touches."""
        first = self.first[sentence]
        own = slice(first, first + self.length[sentence])
        return range(
            first + self.end[own].searchsorted(span.start, "right"), first + self.start[own].searchsorted(span.end)
        )

    def span_of(self, tokens: range) -> Span:
        return Span.of(self.texts[self.sentence[tokens[0]]], self.start[tokens[0]], self.end[tokens[-1]])
