"""Structural alignment: for each seed predicate, the unlabelled predicates whose surroundings are most like its own."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import linear_sum_assignment

from latexspark.arrays.ragged import group_rows
from latexspark.comparisons.labelled import NO_ROLE, Labelled
from latexspark.comparisons.parses import PARSES, Parses
from latexspark.comparisons.paths import Paths
from latexspark.comparisons.records import Example
from latexspark.comparisons.selection import Selector
from latexspark.comparisons.similarities import Candidates, Likeness, Trees
from latexspark.comparisons.vectors import WordVectors
from latexspark.config.comparisons import ExpansionConfig

_FOUND = pa.schema(
    [
        ("seed", pa.int32()),  # the place of the seed's predicate among all the examples' tokens
        ("score", pa.float64()),
        ("predicate", pa.int32()),  # a place in the sentence
        ("arguments", pa.list_(pa.int32())),  # the place of each of the seed's arguments, or -1
    ]
)
ALIGNMENTS = pa.schema([*_FOUND, *PARSES])

BEST_FIRST = [("score", "descending"), ("text", "ascending"), ("predicate", "ascending")]

_DECIMALS = 6  # so that equal scores tie, whatever the order of their sums


class Aligner:
    def __init__(
        self, parses: Parses, examples: Sequence[Example], vectors: WordVectors, config: ExpansionConfig, k: int
    ) -> None:
        self.seeds, self.k, self._vectors = Labelled.of(parses, examples), k, vectors
        self.selector = Selector(self.seeds, config.mended)
        self._by_path, self._in_context = config.variant.startswith("path"), config.variant.endswith("context")

    @cached_property
    def _arguments(self) -> Candidates:
        return Candidates(Trees(self.seeds.parses, self._vectors), self.seeds.paths[self.seeds.role != NO_ROLE])

    def __call__(self, table: pa.Table) -> pa.Table:
        """From `PARSES` to the `ALIGNMENTS` that are among each seed's k best in this table."""
        table = table.filter(pc.invert(pc.is_in(table["text"], pa.array(self.seeds.parses.texts))))
        parses, found = Parses(table), []
        trees = Trees(parses, self._vectors)
        likeness, own_paths = Likeness(self._arguments, trees), self._arguments.paths
        measure = likeness.context if self._in_context else likeness.flat
        for seeds, predicates in self.selector.select(parses):
            paths = Paths.around(parses, predicates)
            candidates = Candidates(trees, paths[paths.dependency_filtered(parses)])
            for seed in seeds:
                arguments = np.flatnonzero(own_paths.predicate == seed)
                if self._by_path:
                    candidates = Candidates(trees, paths[paths.path_filtered(parses, own_paths.key[arguments])])
                if len(arguments) and len(candidates.paths):
                    scores = np.stack([measure(argument, candidates) for argument in arguments.tolist()])
                    scores *= self.selector.allows(own_paths[arguments], candidates.paths)
                    found += [(seed, *each) for each in self._best(scores, candidates.paths)]
        return _alignments(parses, found)

    def _best(self, scores: np.ndarray, paths: Paths) -> Iterator[tuple[float, int, np.ndarray]]:
        """Each argument's best candidate bounds the one-to-one score, so the solver sees only those that could win."""
        predicates = group_rows(paths.predicate)
        ends = np.append(predicates.start_index[1:], len(paths))
        bounds = np.maximum.reduceat(scores, predicates.start_index, axis=1).mean(0).round(_DECIMALS)
        best = [0.0] * self.k
        for at in np.argsort(-bounds):
            if bounds[at] < best[0] or not bounds[at]:
                break
            own = scores[:, predicates.start_index[at] : ends[at]]
            rows, columns = linear_sum_assignment(own, maximize=True)
            aligned = own[rows, columns]
            if (score := (aligned.sum() / len(own)).round(_DECIMALS)) >= best[0]:
                heapq.heappushpop(best, score)
                tokens = np.full(len(own), -1)
                tokens[rows] = np.where(aligned > 0, paths.token[predicates.start_index[at] + columns], -1)
                yield score, paths.predicate[predicates.start_index[at]], tokens


def top(alignments: pa.Table, k: int) -> pa.Table:
    """The k best for each seed, in order."""
    alignments = alignments.sort_by([("seed", "ascending"), *BEST_FIRST])
    seeds = group_rows(alignments["seed"].to_numpy())
    return alignments.filter(np.arange(len(alignments)) - seeds.start_index[seeds.group_index] < k)


def _alignments(parses: Parses, found: Sequence[tuple[int, float, int, np.ndarray]]) -> pa.Table:
    columns: defaultdict[str, list] = defaultdict(list)
    for seed, score, predicate, tokens in found:
        first = parses.first[parses.sentence[predicate]]
        row = seed, score, predicate - first, np.maximum(tokens - first, -1), parses.sentence[predicate]
        for name, value in zip([*_FOUND.names, "sentence"], row, strict=True):
            columns[name].append(value)
    sentences = parses.table.select(PARSES.names).take(pa.array(columns["sentence"], pa.int64()))
    return pa.table([*(columns[name] for name in _FOUND.names), *sentences.columns], ALIGNMENTS)
