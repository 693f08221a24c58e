"""Parts of speech, at a cost that does not grow with a document's length.

spaCy reads a document's opening, and a few tokens round its most repeated words. Elsewhere a word takes the tag
that it had most often there.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from spacy.tokens import Token

from latexspark.keyphrases.document import Document
from latexspark.keyphrases.language import Language

OPENING_TOKENS = 400
SAMPLED_TOKENS = 500
_CONTEXT = 2
_MAX_CACHED_WORD_COUNT = 100_000

SKIPPED = "SKIPPED"
"""Stands in for the tag of a token that no phrase may hold."""

NOUNS = frozenset({"NOUN", "PROPN"})
NOMINALS = NOUNS | {"ADJ"}
PHRASE_TAGS = NOMINALS | {"GERUND", "PARTICIPLE", "NUM", "X"}


def tag(documents: Sequence[Document]) -> list[list[str]]:
    """A universal tag for each token, with GERUND and PARTICIPLE apart from VERB, or "" where none is known."""
    tags = {}
    for language in {document.language for document in documents}:
        read = {document: _places_to_read(document) for document in documents if document.language is language}
        docs = (language.doc([document.words[at] for at in places]) for document, places in read.items())
        # Without the zone, spaCy would keep every word that a long job has ever seen.
        with language.pipeline.memory_zone():
            for (document, places), doc in zip(read.items(), language.pipeline.pipe(docs, batch_size=16), strict=True):
                tags[document] = _spread(document, dict(zip(places, map(_tag_of, doc), strict=True)))
            if language.code == "en":
                _retag_capitalized_adjectives(language, [each for each in read if each.groups_words], tags)
    return [tags[document] for document in documents]


def _retag_capitalized_adjectives(
    language: Language, documents: list[Document], tags: dict[Document, list[str]]
) -> None:
    """spaCy takes the capitalized words of "New Solid Oak Table" for names, so ask it about each in lower case."""
    positions = []
    for document in documents:
        tagged = zip(document.words[:OPENING_TOKENS], tags[document], document.stems, strict=False)
        nouns = [(index, word) for index, (word, tag, stem) in enumerate(tagged) if tag in NOUNS and stem]
        spellings = {word for _, word in nouns}  # a word that the text also has as a lowercase noun stays a noun
        positions += [
            (document, i, word.lower()) for i, word in nouns if word.isalpha() and word.lower() not in spellings
        ]
    is_adjective = language.is_adjective
    if len(is_adjective) > _MAX_CACHED_WORD_COUNT:
        is_adjective.clear()
    new_words = list({word for _, _, word in positions} - is_adjective.keys())
    # After an article and before a full stop, the tagger prefers a noun wherever the word can be one.
    probes = language.pipeline.pipe((language.doc(["the", word, "."]) for word in new_words), batch_size=512)
    is_adjective.update((word, probe[1].pos_ == "ADJ") for word, probe in zip(new_words, probes, strict=True))
    for document, index, word in positions:
        if is_adjective[word]:
            tags[document][index] = "ADJ"


def _places_to_read(document: Document) -> list[int]:
    size = len(document.words)
    if size <= OPENING_TOKENS + SAMPLED_TOKENS:
        return list(range(size))
    read = set(range(OPENING_TOKENS))
    known = {word.lower() for word in document.words[:OPENING_TOKENS]}
    repeated = [(term, starts) for term, starts in document.places.items() if len(starts) > 1 and term.count(" ") < 2]
    # A pair is likelier to be a keyphrase than a word that is repeated as often.
    for term, starts in sorted(repeated, key=lambda entry: -len(entry[1]) * (4 if " " in entry[0] else 1)):
        start = starts[len(starts) // 2]
        end = start + term.count(" ") + 1
        if not known.issuperset(map(str.lower, document.words[start:end])):
            window = range(max(start - _CONTEXT, 0), min(end + _CONTEXT, size))
            read.update(window)
            known.update(map(str.lower, document.words[start:end]))
            if len(read) >= OPENING_TOKENS + SAMPLED_TOKENS:
                break
    return sorted(read)


def _tag_of(token: Token) -> str:
    if token.pos_ == "VERB" and (features := token.morph.to_dict()).get("VerbForm") in ("Part", "Ger"):
        return "PARTICIPLE" if features.get("Tense") == "Past" else "GERUND"
    if token.pos_ == "VERB" and _names_a_thing(token):
        return "NOUN"
    return token.pos_


def _names_a_thing(verb: Token) -> bool:
    """Titles and bullets have no grammar to go by, so spaCy finds verbs in "Steel Whisk" and "oak handle"."""
    follows_word = verb.i > 0 and verb.nbor(-1).text[0].isalnum()
    ends_line = verb.i + 1 < len(verb.doc) and verb.nbor().text == "\n"
    return follows_word and (ends_line or verb.text[0].isupper())


def _spread(document: Document, read: dict[int, str]) -> list[str]:
    seen = defaultdict(list)
    for at, found in read.items():
        seen[document.words[at].lower()].append(found)
    usual = {word: Counter(found).most_common(1)[0][0] for word, found in seen.items()}
    return [read.get(at) or usual.get(word.lower(), "") for at, word in enumerate(document.words)]
