"""Which of a sentence's entities and aspects go with which of its predicates."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from latexspark.comparisons.linear import Classifier, feature_keys
from latexspark.comparisons.records import ARGUMENTS, Comparison, Example, Span
from latexspark.comparisons.sentences import Sentences

_MAX_FOR_A_PREDICATE = 12
_FREEDOM = 0.5


class Elements(NamedTuple):
    """One sentence's spans, as tokens, in the order of the text."""

    predicates: list[range]
    arguments: list[list[range]]  # for each of ARGUMENTS


def combine(
    predicate: Span, arguments: Sequence[Sequence[Span]], label: str | None, chance: float
) -> Iterator[Comparison]:
    """ "Lighter than the D70 and the D80" is two comparisons."""
    choices: list[Sequence[Span | None]] = [spans if spans else [None] for spans in arguments]
    for entity1, entity2, aspect in islice(product(*choices), _MAX_FOR_A_PREDICATE):
        yield Comparison(predicate, entity1, entity2, aspect, label, chance)


def learn_links(sentences: Sentences, examples: Sequence[Example]) -> Classifier:
    features, answers = [], []
    for sentence, example in enumerate(examples):
        linked = {
            (sentences.tokens_of(sentence, each.predicate), role, span and sentences.tokens_of(sentence, span))
            for each in example.comparisons
            for role, span in enumerate(each.arguments)
        }
        elements = Elements(
            _in_order({predicate for predicate, _, _ in linked}),
            [_in_order({span for _, own, span in linked if span and own == role}) for role in range(len(ARGUMENTS))],
        )
        for link in _links(elements):
            features.append(_describe(sentences, elements, *link))
            answers.append(link in linked)
    return Classifier.fit(_keys(features), np.array(answers, np.int64), 2, _FREEDOM)


def group(sentences: Sentences, elements: Elements, links: Classifier) -> dict[range, list[list[Span]]]:
    """For each predicate, its spans in each role."""
    grouped: dict[range, list[list[Span]]] = {each: [[] for _ in ARGUMENTS] for each in elements.predicates}
    possible = list(_links(elements))
    chances = links.chances(_keys([_describe(sentences, elements, *link) for link in possible]))[:, 1]
    for (predicate, role, span), chance in zip(possible, chances, strict=True):
        if chance >= 0.5:
            grouped[predicate][role].append(sentences.span_of(span))
    return grouped


def _in_order(spans: set[range]) -> list[range]:
    return sorted(spans, key=lambda span: (span.start, span.stop))


def _links(elements: Elements) -> Iterator[tuple[range, int, range]]:
    for predicate in elements.predicates:
        for role, spans in enumerate(elements.arguments):
            yield from ((predicate, role, span) for span in spans)


def _gap(one: range, other: range) -> range:
    return range(min(one.stop, other.stop), max(one.start, other.start))


def _describe(sentences: Sentences, elements: Elements, predicate: range, role: int, span: range) -> list[int]:
    gap, rivals = _gap(predicate, span), elements.arguments[role]
    others = [other for other in elements.predicates if other != predicate]
    between = [other for other in others if other.start in gap]
    return [
        role,
        span.start > predicate.start,
        min(len(others), 2),
        len(gap).bit_length(),
        min(len(between), 2),
        min((len(_gap(other, predicate)).bit_length() for other in between), default=9),  # "faster and lighter"
        min((len(_gap(other, span)).bit_length() for other in others), default=9),
        any(len(_gap(other, span)) < len(gap) for other in others),
        min(len(rivals), 3),
        min(sum(len(_gap(rival, predicate)) < len(gap) for rival in rivals), 2),
        any(rival.start in gap for rival in rivals),
        int(sentences.word[gap[0]]) if gap else 0,
        int(sentences.word[gap[-1]]) if gap else 0,
    ]


def _keys(described: list[list[int]]) -> np.ndarray:
    role, side, others, gap, between, kin, rival_gap, nearer, rivals, rank, behind, first, last = (
        np.array(described, np.uint64).reshape(-1, 13).T
    )
    return feature_keys(
        others,
        *((role, each) for each in (others, (between > 0), nearer, rank)),
        *((role, side, each) for each in (gap, between, kin, rival_gap, behind, first, last)),
        (role, side, nearer, rivals),
        (role, side, between > 0, behind),
        (role, nearer, rank),
        (role, others > 0, rivals),
    )
