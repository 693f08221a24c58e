"""The paper's structural alignment as a plain loop over pairs: the reference for results and for speed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
from scipy.optimize import linear_sum_assignment

from latexspark.comparisons.labelled import NO_ROLE, Labelled
from latexspark.comparisons.parses import GRADED_TAGS, PENN_TAGS, WordClass
from latexspark.comparisons.paths import REACH
from latexspark.comparisons.vectors import WordVectors
from latexspark.text.tokens import hash_phrases

CLASS_OF = {tag: word_class for word_class, tags in PENN_TAGS.items() for tag in tags.split()}


@dataclass(eq=False)
class Word:
    index: int
    word: str
    lemma: str
    tag: str
    relation: str
    head: "Word | None" = None
    left: "Word | None" = None
    right: "Word | None" = None

    def list_ancestors(self) -> list["Word"]:
        return [self, *(self.head.list_ancestors() if self.head else [])]


def iterate_sentences(table: pa.Table) -> Iterator[tuple[str, list[Word]]]:
    for row in table.to_pylist():
        columns = zip(row["words"], row["lemmas"], row["tags"], row["relations"], strict=True)
        words = [Word(index, word.lower(), lemma.lower(), *rest) for index, (word, lemma, *rest) in enumerate(columns)]
        for word, head, left, right in zip(words, row["heads"], [None, *words], [*words[1:], None], strict=False):
            word.head, word.left, word.right = words[head] if head != word.index else None, left, right
        yield row["text"], words


def find_path(word: Word, predicate: Word) -> tuple[list[Word], list[Word]]:
    """Up to the common ancestor, and from the predicate to just below it."""
    up, down = word.list_ancestors(), predicate.list_ancestors()
    ancestor = next(node for node in up if node in down)
    return up[: up.index(ancestor) + 1], down[: down.index(ancestor)]


def list_relations(word: Word, predicate: Word) -> tuple[list[str], list[str]]:
    up, down = find_path(word, predicate)
    return [node.relation for node in up[:-1]], [node.relation for node in down]


def is_compatible(seed: Word, word: Word) -> bool:
    if seed.tag in GRADED_TAGS.split() or word.tag in GRADED_TAGS.split():
        return seed.tag == word.tag
    return seed.lemma == word.lemma or seed.word == word.word


def list_candidates(words: Sequence[Word], predicate: Word, seed_paths: list | None) -> list[Word]:
    near = [
        word
        for word in words
        if 0 < abs(word.index - predicate.index) <= REACH and CLASS_OF.get(word.tag, 0) >= WordClass.NOUN
    ]
    on_a_path = [
        node
        for word in near
        if seed_paths is not None and list_relations(word, predicate) in seed_paths
        for way in find_path(word, predicate)
        for node in way
    ]

    def is_candidate(word: Word) -> bool:
        up, down = find_path(word, predicate)
        steps = len(up) - 1 - (len(up) > 2 and CLASS_OF.get(up[1].tag) == WordClass.LINK)
        return not down or steps <= 1 if seed_paths is None else word in on_a_path or (not down and steps == 1)

    return list(filter(is_candidate, near))


def score_pos(one: Word | None, other: Word | None) -> float:
    if not (one and other):
        return one is other
    return 1 if one.tag == other.tag else 0.5 * (one.tag in CLASS_OF and CLASS_OF[one.tag] == CLASS_OF.get(other.tag))


def score_dep(one: Word, other: Word) -> float:
    return score_pos(one, other) / 2 + (one.relation == other.relation) / 4 + score_pos(one.head, other.head) / 4


def align_pairs(
    seeds: Labelled, table: pa.Table, vectors: WordVectors, variant: str, k: int
) -> dict[int, list[tuple[float, str, int]]]:
    """For each seed predicate, the score, sentence and index of the k best."""

    @cache
    def get_vector(word: str) -> np.ndarray:
        row = vectors.rows(hash_phrases([word]))[0]
        return vectors.vectors[[row]].toarray()[0] * (row >= 0)

    def score_vs(one: Word | None, other: Word | None) -> float:
        if not (one and other):
            return one is other
        return 1 if one.word == other.word else float(get_vector(one.word) @ get_vector(other.word))

    def compute_similarity(one: Word, seed: Word, other: Word, predicate: Word) -> float:
        if variant.endswith("flat"):
            return (score_vs(one, other) + score_dep(one, other)) / 2
        neigh = (score_vs(one.left, other.left) + score_vs(one.right, other.right)) / 2
        own, offset = one.index - seed.index, other.index - predicate.index
        tok = (own * offset > 0) / (abs(own - offset) + 1)
        ways = list(zip(find_path(one, seed), find_path(other, predicate), strict=True))
        lev = sum(1 / (abs(len(a) - len(b)) + 1) for a, b in ways) / 2
        along = sum(sum(map(score_dep, a, b)) for a, b in ways) / sum(max(len(a), len(b)) for a, b in ways)
        return (score_vs(one, other) + neigh + score_dep(one, other) + tok + lev + along) / 6

    seed_words = [word for _, words in iterate_sentences(seeds.parses.table) for word in words]
    unlabelled = [(text, words) for text, words in iterate_sentences(table) if text not in seeds.parses.texts]
    best = {}
    for seed_index in seeds.comparisons:
        seed, found = seed_words[seed_index], []
        arguments = [
            seed_words[token]
            for token in seeds.paths.token[(seeds.paths.predicate == seed_index) & (seeds.role != NO_ROLE)]
        ]
        seed_paths = [list_relations(argument, seed) for argument in arguments] if variant.startswith("path") else None
        for text, words in unlabelled if arguments else ():
            for predicate in (word for word in words if is_compatible(seed, word)):
                if others := list_candidates(words, predicate, seed_paths):
                    scores = np.array(
                        [[compute_similarity(one, seed, other, predicate) for other in others] for one in arguments]
                    )
                    if score := scores[linear_sum_assignment(scores, maximize=True)].sum() / len(arguments):
                        found.append((round(score, 6), text, predicate.index))
        if found:
            best[seed_index] = sorted(found, key=lambda each: (-each[0], *each[1:]))[:k]
    return best
