"""Words that mislead on their own: the `salt` of `no added salt`, the `A` of `vitamin A`, the `8 x` of `8 x 10`."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from latexspark.keyphrases.language import Language

_NEGATIONS = {
    "de": "ohne kein keine keinen keinem keiner keinerlei",
    "en": "no non not without never zero doesn't don't won't",
    "es": "sin",
    "fr": "sans aucun aucune",
    "it": "senza nessun nessuna",
    "nl": "zonder geen",
    "pt": "sem",
}
_CONJUNCTIONS = frozenset("and or nor & und oder noch y o ni et ou e né en".split())  # noqa: SIM905
_FILLERS = frozenset("a an any the contain contains include includes use uses using made with".split())  # noqa: SIM905
_LETTERED_NOUNS = frozenset("vitamin grade type class size series model group category rating usb".split())  # noqa: SIM905
_NOT_AFTER_FREE = frozenset("shipping delivery returns gift trial standing".split())  # noqa: SIM905

# These patterns run over one letter for each token: N negation, F "free", P "from" or "of", f filler, w content word,
# d number, x times sign, c conjunction, u sign of a unit, # number sign, and a comma or a dot for anything else.
_SIGN_CLASSES = {"free": "F", "from": "P", "of": "P", ",": ",", "#": "#"}
_SIGN_CLASSES |= dict.fromkeys("x×*", "x") | dict.fromkeys("%\"”″'’°", "u")
_NEGATION = re.compile(r"(?P<prefix>(?:N|FP)f{0,3})(?P<phrase>w[wd]*+)(?:(?:,[wd]{1,3}){0,8},?c[wd]{1,3}(?![wd]))?")
_MEASUREMENT = re.compile(r"du?(?:xdu?)+|du|#d")


@dataclass
class GroupedWords:
    """Each list has an entry for each token."""

    words: list[str]  # as the tagger reads them
    surface_forms: list[str]
    spaces: list[str]
    stems: list[str]
    dependent_indices: set[int] = field(default_factory=set)  # no phrase may start at these tokens


def group_words(words: list[str], spaces: list[str], language: Language) -> GroupedWords:
    """Attach letters and negations to the words that they modify, and remove the stems of measurements."""
    groups = _attach_suffixes(words, spaces, language)
    classes = "".join([_classify_token(word, language) for word in groups.words])
    for match in _MEASUREMENT.finditer(classes):
        groups.stems[match.start() : match.end()] = [""] * len(match[0])
    for match in _NEGATION.finditer(classes):
        first, end = match.span("phrase")
        prefix = " ".join(groups.surface_forms[match.start() : first])
        stems = groups.stems[first:end]
        groups.stems[match.start() : match.end()] = [""] * len(match[0])
        groups.stems[first:end] = [f"no-{stems[0]}", *stems[1:]]
        groups.surface_forms[first] = f"{prefix} {groups.surface_forms[first]}"
        groups.dependent_indices.update(range(first + 1, end))
    return groups


def _attach_suffixes(words: list[str], spaces: list[str], language: Language) -> GroupedWords:
    """Make one token of `vitamin A`, and of `gluten free`."""
    groups = GroupedWords(list(words), list(words), list(spaces), list(map(language.stem, words)))
    for index in reversed([index for index, word in enumerate(words[:-1]) if word in ("A", "free", "Free", "FREE")]):
        previous, word, following = words[index - 1 : index + 2] if index else ("", "", "")
        if not (previous.isalpha() and groups.stems[index - 1] and previous not in language.connectors):
            continue
        if word == "A":
            is_suffix = previous.lower() in _LETTERED_NOUNS or not following[0].isalnum()
        else:
            is_suffix = following.lower() not in {"from", "of", "to", *_NOT_AFTER_FREE}
            groups.words[index - 1] += f"-{word}" * is_suffix
        if is_suffix:
            groups.surface_forms[index - 1] += f" {groups.surface_forms[index]}"
            groups.stems[index - 1] = language.stem(f"{previous}-{word}")
            del groups.words[index], groups.surface_forms[index], groups.stems[index], groups.spaces[index - 1]
    return groups


@lru_cache(maxsize=100_000)
def _classify_token(word: str, language: Language) -> str:
    stem, word = language.stem(word), word.lower().replace("’", "'")
    if word in _NEGATIONS.get(language.code, "").split():
        return "N"
    if word in _FILLERS or word in _CONJUNCTIONS:
        return "f" if word in _FILLERS else "c"
    if word[0].isdigit():
        return "d" if not word[-1].isalpha() else "w"
    return _SIGN_CLASSES.get(word, "w" if stem and stem not in language.connectors else ".")
