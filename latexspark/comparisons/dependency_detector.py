"""The paper's detector: it finds predicates, then their arguments, then the arguments' roles, on dependency trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from latexspark.comparisons.grouping import combine
from latexspark.comparisons.labelled import NO_ROLE, Labelled
from latexspark.comparisons.linear import Classifier, feature_keys
from latexspark.comparisons.parses import Parses, WordClass, parse
from latexspark.comparisons.paths import Paths
from latexspark.comparisons.records import ARGUMENTS, LABELS, Comparison, Example

_FREEDOM = 1.0
_PROJECTED_WEIGHT = 0.1  # against an example's 1
# Few words are predicates or arguments, so F1 is best well below an even chance.
LEAST_CHANCES = 0.2, 0.35


@dataclass(frozen=True)
class DependencyDetector:
    pipeline: str
    predicates: Classifier
    arguments: Classifier
    roles: Classifier
    labels: Classifier

    @property
    def language(self) -> str:
        return "en"

    @classmethod
    def train(
        cls, parses: Parses, given: Sequence[Example], projected: Sequence[Example], pipeline: str
    ) -> "DependencyDetector":
        """`parses` are those of the `given` sentences, and then of the `projected`."""
        examples = [*given, *projected]
        _, comparisons, paths, role = Labelled.of(parses, examples)
        weight = np.where(parses.sentence < len(given), 1, _PROJECTED_WEIGHT)
        is_predicate, known = np.zeros(len(weight), np.int64), _is_word(parses)
        for sentence, example in enumerate(examples):
            for span in example.unknown:
                known[parses.tokens_of(sentence, span)] = False
        is_predicate[list(comparisons)], known[list(comparisons)] = 1, True
        tokens, features, has_role = np.flatnonzero(known), _of_arguments(parses, paths), role != NO_ROLE
        directed = np.array([token for token, each in comparisons.items() if each.label], np.int64)
        labels = np.array([LABELS.index(str(comparisons[token].label)) for token in directed])
        return cls(
            pipeline,
            Classifier.fit(_of_predicates(parses, tokens), is_predicate[tokens], 2, _FREEDOM, weight[tokens]),
            Classifier.fit(features, has_role.astype(np.int64), 2, _FREEDOM, weight[paths.token]),
            Classifier.fit(features[has_role], role[has_role], len(ARGUMENTS), _FREEDOM, weight[paths.token[has_role]]),
            Classifier.fit(_of_directions(parses, directed), labels, len(LABELS), _FREEDOM, weight[directed]),
        )

    def detect(self, texts: Sequence[str]) -> list[list[Comparison]]:
        return self.read(Parses(parse(texts, self.pipeline)))

    def read(self, parses: Parses, least_chances: tuple[float, float] = LEAST_CHANCES) -> list[list[Comparison]]:
        least_predicate, least_argument = least_chances
        words = np.flatnonzero(_is_word(parses))
        chance = self.predicates.chances(_of_predicates(parses, words))[:, 1]
        of_token = np.bincount(words, chance, len(parses.head) + 1)
        nearby = np.max([of_token[parses.beside(words, offset)] for offset in range(-2, 3)], axis=0)
        # A doubtful word beside a surer one shares in its chance: the "has" of "has a larger".
        is_chosen = chance >= np.where(chance < nearby, 0.5, least_predicate)
        predicates, chance = words[is_chosen], chance[is_chosen]
        directions = self.labels.chances(_of_directions(parses, predicates))
        paths = Paths.around(parses, predicates)
        features = _of_arguments(parses, paths)
        chosen = self.arguments.chances(features)[:, 1] >= least_argument
        paths, role = paths[chosen], self.roles.chances(features[chosen]).argmax(1)

        found: list[list[Comparison]] = [[] for _ in parses.texts]
        for predicate, own_chance, direction in zip(predicates, chance, directions, strict=True):
            own = slice(*paths.predicate.searchsorted([predicate, predicate + 1]))
            spans = [[*map(parses.phrase_of, paths.token[own][role[own] == each])] for each in range(len(ARGUMENTS))]
            label, confidence = LABELS[direction.argmax()], float(own_chance * direction.max())
            found[parses.sentence[predicate]] += combine(parses.phrase_of(predicate), spans, label, confidence)
        return found


def _is_word(parses: Parses) -> np.ndarray:
    return parses.word_class != WordClass.OTHER


def _of_predicates(parses: Parses, at: np.ndarray) -> np.ndarray:
    tag, lemma, relation, head = parses.tag[at], parses.lemma[at], parses.relation[at], parses.head[at]
    degree, standard, graded = parses.degree[at], parses.standard[at], parses.is_graded[at]
    before, after = (parses.word_beside(at, offset) for offset in (-1, 1))
    return feature_keys(
        *(parses.word[at], lemma, tag, degree, graded, standard, (lemma, standard), (graded, standard)),
        *(
            (tag, relation),
            (graded, relation),
            (lemma, relation),
            (graded, parses.tag[head]),
            (lemma, parses.tag[head]),
        ),
        *((graded, parses.lemma[head]), (graded, before), (graded, after), (lemma, before), (lemma, after)),
    )


def _of_arguments(parses: Parses, paths: Paths) -> np.ndarray:
    at, predicate = paths.token, paths.predicate
    side, distance = at > predicate, np.log2(abs(at - predicate)) * 2
    tag, lemma, relation, word_class = parses.tag[at], parses.lemma[at], parses.relation[at], parses.word_class[at]
    is_model_name = pc.match_substring_regex(parses.written.take(at), r"\pL.*\d|\d.*\pL").to_numpy(zero_copy_only=False)
    return feature_keys(
        *(paths.key, (paths.key, side), (paths.key, parses.tag[predicate]), (paths.key, parses.lemma[predicate])),
        *((paths.key, word_class), (paths.up, paths.down), (paths.up, paths.down, relation, side)),
        *(lemma, (lemma, side), tag, (tag, side), word_class, relation, (relation, side), (relation, word_class)),
        *(is_model_name, (side, distance), (side, distance, word_class), parses.lemma[parses.head[at]]),
        *((paths.link, side), (paths.link, relation, side), (paths.dependency_filtered(parses), word_class)),
        *(parses.word_beside(at, -1), parses.word_beside(at, 1), (relation, parses.relation[predicate], side)),
    )


def _of_directions(parses: Parses, at: np.ndarray) -> np.ndarray:
    word, degree, negated = parses.word[at], parses.degree[at], parses.is_negated(at)
    return feature_keys(
        *(word, parses.lemma[at], parses.tag[at], degree, negated, parses.standard[at]),
        *((word, negated), (degree, negated), (parses.tag[at], negated), (word, parses.lemma[parses.head[at]])),
    )
