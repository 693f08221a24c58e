"""Dependency trees of English sentences."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from latexspark.comparisons.records import Span
from latexspark.comparisons.sentences import TOKENS, Sentences, keys_of, tokenize
from latexspark.errors import InputError
from latexspark.text.tokens import hash_phrases

PARSES = pa.schema(
    [
        *TOKENS,
        *((name, pa.list_(pa.string())) for name in ("lemmas", "tags", "relations")),
        ("heads", pa.list_(pa.int32())),  # places in the sentence. The root is its own head
    ]
)


class WordClass(IntEnum):
    OTHER = 0
    LINK = 1  # a preposition or a conjunction
    # An argument is of one of the classes below.
    NOUN = 2
    PRONOUN = 3
    ADJECTIVE = 4
    ADVERB = 5
    VERB = 6
    DETERMINER = 7
    NUMBER = 8


PENN_TAGS = {
    WordClass.LINK: "IN TO CC",
    WordClass.NOUN: "NN NNS NNP NNPS",
    WordClass.PRONOUN: "PRP PRP$ WP WP$",
    WordClass.ADJECTIVE: "JJ JJR JJS",
    WordClass.ADVERB: "RB RBR RBS WRB",
    WordClass.VERB: "VB VBD VBG VBN VBP VBZ",
    WordClass.DETERMINER: "DT PDT WDT",
    WordClass.NUMBER: "CD",
}
GRADED_TAGS = "JJR JJS RBR RBS"
_DEGREE_WORDS = "more most less least as"
_NEGATIONS = "not n't no never nothing"
_THAN_REACH = 8


@cache
def load_pipeline(name: str) -> Language:
    try:
        return spacy.load(name, exclude=["ner", "senter"])
    except OSError:
        raise InputError(
            f"The spaCy pipeline '{name}' is not installed. Install it with: python -m spacy download {name}"
        ) from None


def parse(texts: Sequence[str], pipeline_name: str) -> pa.Table:
    """Each text is one sentence."""
    pipeline, tokens = load_pipeline(pipeline_name), tokenize(texts, "en")
    with pipeline.memory_zone():
        docs = (
            Doc(pipeline.vocab, words, sent_starts=[place == 0 for place in range(len(words))])
            for words in tokens["words"].to_pylist()
        )
        trees = [_tree(doc) for doc in pipeline.pipe(docs, batch_size=128)]
    return pa.table([*tokens.columns, *([tree[part] for tree in trees] for part in range(4))], PARSES)


def _tree(doc: Doc) -> tuple[list, ...]:
    root = next((token.i for token in doc if token.head == token), 0)
    heads = [root if token.head == token else token.head.i for token in doc]  # the parser may leave a second root
    return [token.lemma_ for token in doc], [token.tag_ for token in doc], [token.dep_ for token in doc], heads


@cache
def _keys(listed: str) -> np.ndarray:
    return hash_phrases(listed.split())


def among(keys: np.ndarray, listed: str) -> np.ndarray:
    """Whether each key is that of one of the words, tags or relations in `listed`."""
    return np.isin(keys, _keys(listed))


class Parses(Sentences):
    """A table of `PARSES`. Heads count over all the tokens."""

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table)
        self.lemma, self.tag, self.relation = (keys_of(self.column(name)) for name in ("lemmas", "tags", "relations"))
        self.head = self.column("heads").to_numpy() + self.first[self.sentence]
        self.is_root = self.head == np.arange(len(self.head))
        self.word_class = np.select([among(self.tag, tags) for tags in PENN_TAGS.values()], list(PENN_TAGS))

    @cached_property
    def depth(self) -> np.ndarray:
        depth, above = (~self.is_root).astype(np.int64), self.head
        while not self.is_root[above].all():
            depth, above = depth + depth[above], above[above]
        return depth

    @cached_property
    def link(self) -> np.ndarray:
        """The word of a preposition, or the conjunction that opens a token's clause; else 0."""
        return np.where(self.word_class == WordClass.LINK, self.word, self._child_word(among(self.relation, "mark")))

    @cached_property
    def degree(self) -> np.ndarray:
        """The "more" of "more compact", or the "as" of "as sharp"; else 0."""
        return self._child_word(self.is_degree)

    @cached_property
    def is_graded(self) -> np.ndarray:
        return among(self.tag, GRADED_TAGS) | (self.degree != 0)

    @cached_property
    def standard(self) -> np.ndarray:
        """The word that may bring in what a token is compared with: a "than" soon after it, or its own preposition."""
        at = np.arange(len(self.head))
        than = np.append(np.flatnonzero(among(self.word, "than")), len(at))
        following = than[than.searchsorted(at, "right")]
        is_near = following < np.minimum(at + _THAN_REACH, (self.first + self.length)[self.sentence])
        own = self._child_word(among(self.relation, "prep") & (self.head < at))
        return np.where(is_near, _keys("than")[0], own)

    def is_negated(self, token: np.ndarray) -> np.ndarray:
        return np.any([among(self.word_beside(token, -back), _NEGATIONS) for back in range(1, 6)], axis=0)

    def _child_word(self, is_wanted: np.ndarray) -> np.ndarray:
        """For each token, the word of its first wanted child, or 0."""
        children, words = np.flatnonzero(is_wanted & ~self.is_root)[::-1], np.zeros_like(self.word)
        words[self.head[children]] = self.word[children]
        return words

    @cached_property
    def is_degree(self) -> np.ndarray:
        before_its_head = self.head == np.arange(len(self.head)) + 1
        return among(self.word, _DEGREE_WORDS) & before_its_head & among(self.tag[self.head], "JJ RB VBN VBG")

    @cached_property
    def _extends_head(self) -> np.ndarray:
        return self.is_degree | among(self.relation, "compound nummod nmod")

    def head_of(self, sentence: int, span: Span) -> int:
        """The span's highest token that an argument could be; of several, the last."""
        tokens = np.array(self.tokens_of(sentence, span))[::-1]
        return int(tokens[np.lexsort((self.depth[tokens], self.word_class[tokens] < WordClass.NOUN))[0]])

    def phrase_of(self, token: int) -> Span:
        """A head with the words that belong to its name: "Canon SLRs", "ISO 800", "more compact"."""
        first, last, sentence = token, token, self.sentence[token]
        while first > self.first[sentence] and self._extends_head[first - 1] and first <= self.head[first - 1] <= token:
            first -= 1
        while last + 1 < len(self.head) and self._extends_head[last + 1] and self.head[last + 1] == token:
            last += 1
        return self.span_of(range(first, last + 1))
