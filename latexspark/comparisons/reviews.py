"""Whole reviews, with their markup, as the sentences that a detector reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from latexspark.comparisons.records import Comparison, Span
from latexspark.comparisons.sentences import MAX_SENTENCE_LENGTH, split_sentences
from latexspark.text.markup import strip_markup

Detect = Callable[[Sequence[str]], list[list[Comparison]]]

_SENTENCES_AT_ONCE = 2_000


class Review:
    def __init__(self, raw: str, language: str) -> None:
        self._raw, self._plain = raw, strip_markup(raw)
        every = list(split_sentences(self._plain.text, language))
        self.sentences = [each for each in every if len(each.text) <= MAX_SENTENCE_LENGTH]
        self.too_long = [each for each in every if len(each.text) > MAX_SENTENCE_LENGTH]

    def place(self, comparison: Comparison, sentence: Span) -> Comparison:
        """From offsets in one of its sentences to offsets in the raw text."""

        def raw(span: Span) -> Span:
            start, end = sentence.start + np.array([[span.start], [span.end]])
            return Span.of(self._raw, self._plain.map_starts_to_raw(start)[0], self._plain.map_ends_to_raw(end)[0])

        return comparison.moved(raw)


def sentences_of(texts: Iterable[str], language: str) -> Iterator[str]:
    return (sentence.text for text in texts for sentence in Review(text, language).sentences)


def find_in(reviews: Sequence[Review], detect: Detect) -> list[list[Comparison]]:
    # Sentences of like length share a batch, and one that is repeated is read once.
    distinct = sorted({each.text: None for review in reviews for each in review.sentences}, key=len)
    found: dict[str, list[Comparison]] = {}
    for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
        texts = distinct[start : start + _SENTENCES_AT_ONCE]
        found.update(zip(texts, detect(texts), strict=True))
    return [
        [review.place(comparison, sentence) for sentence in review.sentences for comparison in found[sentence.text]]
        for review in reviews
    ]
