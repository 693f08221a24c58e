"""A seed's labels, carried over to the sentences that were aligned with it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from latexspark.comparisons.alignment import Aligner
from latexspark.comparisons.grouping import combine
from latexspark.comparisons.labelled import NO_ROLE
from latexspark.comparisons.parses import Parses
from latexspark.comparisons.records import ARGUMENTS, Example, Span


class Projection(NamedTuple):
    seed: str
    seed_predicate: Span
    score: float
    example: Example


def project(aligner: Aligner, alignments: pa.Table) -> Iterator[Projection]:
    if not len(alignments):
        return
    seeds, parses = aligner.seeds, Parses(alignments)
    seed, predicate = alignments["seed"].to_numpy(), parses.first + alignments["predicate"].to_numpy()
    # "Worse" may stand in for "better", and then the direction is not known.
    keeps_label = (_sense(seeds.parses, seed) == _sense(parses, predicate)).all(0)
    rivals = aligner.selector.may_be_predicates(parses)
    rows = zip(alignments["score"].to_pylist(), alignments["arguments"].to_pylist(), strict=True)
    for sentence, (score, places) in enumerate(rows):
        first, original = parses.first[sentence], seeds.comparisons[seed[sentence]]
        roles = seeds.role[(seeds.paths.predicate == seed[sentence]) & (seeds.role != NO_ROLE)]
        arguments: list[list[Span]] = [[] for _ in ARGUMENTS]
        for role, place in zip(roles, places, strict=True):
            arguments[role] += [parses.phrase_of(first + place)] if place >= 0 else []
        own = parses.phrase_of(predicate[sentence])
        others = map(parses.phrase_of, first + np.flatnonzero(rivals[first : first + parses.length[sentence]]))
        example = Example(
            parses.texts[sentence],
            list(combine(own, arguments, original.label if keeps_label[sentence] else None, score)),
            [span for span in others if span.end <= own.start or own.end <= span.start],
        )
        yield Projection(seeds.parses.texts[seeds.parses.sentence[seed[sentence]]], original.predicate, score, example)


def _sense(parses: Parses, predicate: np.ndarray) -> np.ndarray:
    return np.stack([parses.word[predicate], parses.degree[predicate], parses.is_negated(predicate)])
