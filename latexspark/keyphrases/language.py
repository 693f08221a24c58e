"""What a language brings: its words, stems, stop words and spaCy pipeline."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

import spacy
import Stemmer
from spacy.tokens import Doc

from latexspark.errors import InputError

MAX_WORD_LENGTH = 40

_WITH_PIPELINE = "ca da de el en es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk zh".split()  # noqa: SIM905
_ROMANCE = {"ca", "es", "fr", "it", "pt", "ro"}
_UNSPACED = {"ja", "zh"}
_STEMMERS = {"nb": "no", "hr": "serbian"} | dict.fromkeys(["ja", "ko", "mk", "sl", "uk", "zh"], "")
# The paper's "of": the one stop word that may stand inside a phrase.
_CONNECTORS = {
    "ca": "de del d'",
    "en": "of",
    "es": "de del",
    "fr": "de du à d'",
    "it": "di da a d'",
    "nl": "van",
    "pt": "de do da",
    "ro": "de",
}
# spaCy's stop lists hold words that name products and their parts.
_NOT_STOP_WORDS = {
    "en": "back bottom call front full name part side top",
    "es": "agua doble gran modo trabajo uso",
    "fr": "avant devant façon gens plein",
    "it": "casa città lato lavoro lungo parte piedi tempo vita",
}
_UNSPACED_PIECE = re.compile(r"[^\n。]{1,2000}|[\n。]")  # Sudachi refuses a long text
# real-time, A/D, men's, 15.6, 16:9 and C++ are one word each.
_WORD = r"\w(?:[\w\u0300-\u036f]|[-/'’&](?=\w)|(?<=\d)[.,:](?=\d))*(?:[+#]{1,2}(?!\w))?"


class Language:
    def __init__(self, code: str, pipeline: str) -> None:
        self.code = code
        try:
            self.pipeline = spacy.load(pipeline, exclude=["parser", "senter", "ner", "lemmatizer"])
        except OSError:
            raise InputError(
                f"The spaCy pipeline '{pipeline}', for the language '{code}', is not installed. "
                f"Install it with: python -m spacy download {pipeline}"
            ) from None
        self.connectors = frozenset(_CONNECTORS.get(code, "").split())
        self.noun_leads = code in _ROMANCE  # "pantalla táctil", "tarjeta de memoria"
        self._stop_words = self.pipeline.Defaults.stop_words - set(_NOT_STOP_WORDS.get(code, "").split())
        algorithm = _STEMMERS.get(code, code)
        self._stem = Stemmer.Stemmer(algorithm).stemWord if algorithm else str
        self.stem = lru_cache(maxsize=100_000)(self._content_stem)
        self.is_adjective: dict[str, bool] = {}  # a cache for the tagger
        elided = "".join(f"(?i:{re.escape(word[:-1])})['’]|" for word in self._stop_words if word.endswith("'"))
        self._token = re.compile(rf"({elided}{_WORD}|\n|\S)")

    def split(self, text: str) -> tuple[list[str], list[str]]:
        """The words, marks and line breaks of a text, and the space after each."""
        if self.code in _UNSPACED:
            tokens = [token for piece in _UNSPACED_PIECE.findall(text) for token in self.pipeline.make_doc(piece)]
            return [token.text for token in tokens], [token.whitespace_ for token in tokens]
        pieces = self._token.split(text)
        return pieces[1::2], pieces[2::2]

    def doc(self, words: list[str]) -> Doc:
        return Doc(self.pipeline.vocab, words)

    def _content_stem(self, word: str) -> str:
        """A connector stands for itself. A stop word or a mark has no stem."""
        word = word.lower().replace("’", "'")
        if word in self.connectors:
            return word
        if word in self._stop_words or not word[0].isalnum() or len(word) > MAX_WORD_LENGTH:
            return ""
        stem = self._stem(word)
        return word if stem in self.connectors else stem


def load_language(locale: str, pipelines: Mapping[str, str]) -> Language:
    """The language of a locale such as `es_MX`, loaded once a process."""
    code = re.split("[-_]", locale.lower())[0]
    code = "nb" if code == "no" else code
    return _load(code, pipelines.get(code))


@cache
def _load(code: str, pipeline: str | None) -> Language:
    if pipeline is None and code not in _WITH_PIPELINE:
        raise InputError(
            f"spaCy has no pipeline for the language '{code}'; it has {', '.join(_WITH_PIPELINE)}. "
            "Name your own under `keyphrases.pipelines`, or leave those rows out with --where."
        )
    sizes = [f"{code}_core_{'web' if code in ('en', 'zh') else 'news'}_{size}" for size in ("sm", "md", "lg")]
    return Language(code, pipeline or next(filter(spacy.util.is_package, sizes), sizes[0]))
