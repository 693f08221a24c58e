"""What the detectors learn from, and what they find."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

ARGUMENTS = ("entity1", "entity2", "aspect")
ELEMENTS = ("predicate", *ARGUMENTS)
LABELS = ("better", "worse", "equal", "different")

SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("text", pa.string())])
COMPARISON = pa.schema([*((name, SPAN) for name in ELEMENTS), ("label", pa.string())])


class Span(NamedTuple):
    start: int
    end: int
    text: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Span":
        return cls(int(start), int(end), text[start:end])


class Comparison(NamedTuple):
    predicate: Span
    entity1: Span | None
    entity2: Span | None
    aspect: Span | None
    label: str | None  # said of entity1. Only a projected comparison may lack it
    confidence: float = 1.0

    @property
    def elements(self) -> tuple[Span | None, ...]:
        return self[: len(ELEMENTS)]  # type: ignore[return-value]

    @property
    def arguments(self) -> tuple[Span | None, ...]:
        return self.elements[1:]

    def moved(self, move: Callable[[Span], Span]) -> "Comparison":
        entity1, entity2, aspect = (span and move(span) for span in self.arguments)
        return self._replace(predicate=move(self.predicate), entity1=entity1, entity2=entity2, aspect=aspect)


class Example(NamedTuple):
    text: str  # one sentence
    comparisons: Sequence[Comparison]
    unknown: Sequence[Span] = ()  # words that may be the predicates of further comparisons
