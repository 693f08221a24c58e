"""A row's text as tokens, with the places of every phrase that could be a keyphrase."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby
from operator import itemgetter
from zlib import crc32

from latexspark.keyphrases.language import Language
from latexspark.keyphrases.word_groups import GroupedWords, group_words
from latexspark.text.markup import strip_markup

SENTENCE_ENDS = frozenset(".!?\n|•。！？")

# A long line that runs on in lower case was wrapped. Any other line break ends a sentence.
_WRAP = re.compile(r"\n(?<=[^\n]{30}\n)(?=[a-zß-ÿа-я])")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|\b\w{1,40}\.(?:com|net|org)\b")


class Document:
    """A term is a phrase's stems, joined by spaces. A place is the index of a token."""

    def __init__(
        self, fields: Sequence[str], language: Language, max_words: int, *, groups_words: bool = False
    ) -> None:
        """With `groups_words`, a phrase keeps its negation or letter. The paper's methods do without."""
        self.language = language
        self.max_words = max_words
        self.groups_words = groups_words
        self.words: list[str] = []
        self.stems: list[str] = []
        self._surface_forms: list[str] = []
        self._spaces: list[str] = []
        self._dependent_indices: set[int] = set()
        ends = []
        for field in fields or [""]:
            plain = strip_markup(_WRAP.sub(" ", field.replace("\r\n", "\n"))).text
            words, spaces = language.split(_ADDRESS.sub("\n", plain).strip() + "\n")
            if groups_words:
                groups = group_words(words, spaces, language)
            else:
                groups = GroupedWords(words, words, spaces, list(map(language.stem, words)))
            self._dependent_indices.update(len(self.words) + index for index in groups.dependent_indices)
            self.words += groups.words
            self.stems += groups.stems
            self._surface_forms += groups.surface_forms
            self._spaces += groups.spaces
            ends.append(len(self.words))
        self.sentence_of = list(accumulate((word in SENTENCE_ENDS for word in self.words[:-1]), initial=0))
        # One field opens with its title; two are a title and a body; of more, the second is the abstract.
        self.title_end = ends[0] if len(ends) > 1 else self.sentence_of.count(0)
        self.body_start = ends[1] if len(ends) > 2 else self.title_end

    @cached_property
    def length(self) -> int:
        """In words."""
        return sum(word[0].isalnum() for word in self.words)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each term starts. A term has no stop word, but for a connector inside it."""
        places = defaultdict(list)
        stems, connectors = self.stems, self.language.connectors
        for start, term in enumerate(stems):
            if term and term not in connectors and start not in self._dependent_indices:
                places[term].append(start)
                for stem in stems[start + 1 : start + self.max_words]:
                    if not stem:
                        break
                    term = f"{term} {stem}"
                    if stem not in connectors:
                        places[term].append(start)
        return dict(places)

    @cached_property
    def sentence_terms(self) -> list[str]:
        """A short stand-in for each sentence, by which to count the rows that repeat it."""
        sentences = groupby(zip(self.sentence_of, self.stems, strict=True), key=itemgetter(0))
        return [f"#{crc32(' '.join(stem for _, stem in tokens if stem).encode()):x}" for _, tokens in sentences]

    @cached_property
    def is_edge(self) -> list[bool]:
        """Whether each token parts one phrase from the next."""
        return [not stem or stem in self.language.connectors for stem in self.stems]

    def stands_alone(self, term: str) -> bool:
        size, is_edge = term.count(" ") + 1, self.is_edge
        return any(is_edge[start - 1] and is_edge[start + size] for start in self.places[term])

    def term(self, start: int, end: int) -> str:
        return " ".join(self.stems[start:end])

    def count(self, term: str) -> int:
        return len(self.places.get(term, ()))

    def spelling(self, term: str) -> str:
        """The way in which the text most often writes a term."""
        size = term.count(" ") + 1
        spellings = Counter(
            "".join(
                self._surface_forms[at] + " " * bool(self._spaces[at]) for at in range(start, start + size)
            ).rstrip()
            for start in self.places[term]
        )
        return spellings.most_common(1)[0][0]


def term_of(phrase: str, language: Language, groups_words: bool) -> str:
    words, spaces = language.split(f"{phrase.strip()}\n")
    stems = group_words(words, spaces, language).stems if groups_words else list(map(language.stem, words))
    return " ".join(stems).strip()
