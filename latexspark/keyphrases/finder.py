"""From a batch of rows to their keyphrases: the logic that Spark and the Python call share."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from latexspark.config.keyphrases import KeyphraseConfig
from latexspark.keyphrases.boilerplate import boilerplate_places
from latexspark.keyphrases.candidates import find_candidates
from latexspark.keyphrases.corpus import Corpus, by_language, count_terms
from latexspark.keyphrases.document import Document, term_of
from latexspark.keyphrases.features import features_of
from latexspark.keyphrases.language import load_language
from latexspark.keyphrases.learning import Labelled, Ranker
from latexspark.keyphrases.polyu import polyu_terms
from latexspark.keyphrases.ranking import rank
from latexspark.keyphrases.rows import Example, Keyphrase, Row
from latexspark.keyphrases.tagging import SKIPPED, tag

_TOKENS_AT_ONCE = 20_000


def count_rows(rows: Iterable[Row], config: KeyphraseConfig) -> Iterator[pa.Table]:
    return map(count_terms, _documents(rows, config))


def _documents(rows: Iterable[Row], config: KeyphraseConfig) -> Iterator[list[Document]]:
    """In groups that are large enough to tag quickly, and small enough to hold."""
    group, tokens = [], 0
    for row in rows:
        language = load_language(row.language, config.pipelines)
        group.append(Document(row.fields, language, config.max_words, groups_words=config.method == "ranked"))
        tokens += len(group[-1].words)
        if tokens >= _TOKENS_AT_ONCE:
            yield group
            group, tokens = [], 0
    if group:
        yield group


class KeyphraseFinder:
    def __init__(self, config: KeyphraseConfig, counts: pa.Table, examples: Sequence[Example] | None) -> None:
        """`counts` are the commonest terms of the catalog and the examples together."""
        self._config = config
        self._corpora = by_language(counts)
        self._ranker = None if examples is None else Ranker(list(self._labelled(examples)))

    def find(self, rows: Iterable[Row]) -> Iterator[list[Keyphrase]]:
        """Each row's keyphrases, the best first."""
        for document, tags, corpus in self._read(rows):
            scores = self._scores(document, tags, corpus)
            best = sorted(scores, key=lambda term: -scores[term])[: self._config.top]
            yield [Keyphrase(document.spelling(term), scores[term]) for term in best]

    def _read(self, rows: Iterable[Row]) -> Iterator[tuple[Document, list[str], Corpus]]:
        for documents in _documents(rows, self._config):
            for document, tags in zip(documents, tag(documents), strict=True):
                corpus = self._corpora.get(document.language.code, Corpus({}))
                for at in boilerplate_places(document, corpus, tuple(self._config.ignore)):
                    tags[at] = SKIPPED
                yield document, tags, corpus

    def _scores(self, document: Document, tags: list[str], corpus: Corpus) -> dict[str, float]:
        if self._config.method != "ranked":
            return {term: 1 / place for place, term in enumerate(polyu_terms(document, tags, self._config), 1)}
        candidates = find_candidates(document, tags, corpus, self._config)
        if self._ranker is None or not candidates:
            return rank(candidates, document)
        scores = self._ranker.score(features_of(candidates, document, tags, corpus))
        return {found.term: score for found, score in zip(candidates, scores, strict=True)}

    def _labelled(self, examples: Sequence[Example]) -> Iterator[Labelled]:
        examples = sorted(examples)  # so that the order of a table's rows cannot change the trees
        for (_, keys), (document, tags, corpus) in zip(examples, self._read(row for row, _ in examples), strict=True):
            terms = {term_of(key, document.language, document.groups_words) for key in keys}
            if terms and (candidates := find_candidates(document, tags, corpus, self._config)):
                yield Labelled(features_of(candidates, document, tags, corpus), terms)
