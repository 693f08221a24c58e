"""How catalogs spell true and false, and which phrases an attribute's name gives for them."""

import re

from latexspark.attributes.categorical.classes import Phrase

TRUE, FALSE = "true", "false"
OPPOSITES = {TRUE: FALSE, FALSE: TRUE}

_PAIRS = (
    "true/false yes/no y/n t/f 1/0 on/off oui/non vrai/faux sí/no verdadero/falso sì/no vero/falso ja/nein wahr/falsch"
)
USUAL_PAIRS = [pair.split("/") for pair in _PAIRS.split()]
USUAL_VALUES = {spelling: value for pair in USUAL_PAIRS for spelling, value in zip(pair, (TRUE, FALSE), strict=True)}
USUAL_VALUES |= {"si": TRUE, "1.0": TRUE, "0.0": FALSE}

_WORD_BOUNDARY = re.compile(r"[_.?]|(?<=[a-z])(?=[A-Z])")  # of snake case and camel case
_AUXILIARY_WORD = re.compile("is|has|have|with|an?|flag|bool|include[sd]|contains|est?|avec|tiene|con|ha|ist|hat|mit")
_NEGATING_PREFIX = re.compile("^(?:no[nt]?|without|sans|sin|senza|ohne|nicht|keine?)[ -]")
_NEGATING_SUFFIX = re.compile("[ -]?(?:free|frei)$")  # a word of its own, or as in "glutenfrei"
_CODE = re.compile(r"[a-z]{0,2}|n/a|none|\W+")  # texts do not use a spelling such as "NA" or "-"


def find_opposite_spelling(spelling: str) -> str | None:
    """Return "No" for "Yes" and "TRUE" for "FALSE", or None if `spelling` is not a usual one."""
    opposites = (pair[1 - pair.index(spelling.lower())] for pair in USUAL_PAIRS if spelling.lower() in pair)
    if (opposite := next(opposites, None)) is None:
        return None
    return opposite.upper() if spelling.isupper() else opposite.capitalize() if spelling.istitle() else opposite


def remove_negation(text: str) -> str:
    """Return "gluten" for "gluten free" and "sans gluten". Any other lowercase `text` is returned unchanged."""
    return _NEGATING_SUFFIX.sub("", _NEGATING_PREFIX.sub("", text))


def list_name_phrases(name: str, value: str) -> list[Phrase]:
    """Return the phrases that state `value` for `name`, which is an attribute's name or a cell's spelling of `value`.

    `is_waterproof` gives "waterproof". `gluten_free` also gives "gluten" for the opposite, so that negation reads
    "no gluten" and "sans gluten" as `value` again.
    """
    words = [word for word in _WORD_BOUNDARY.sub(" ", name).lower().split() if not _AUXILIARY_WORD.fullmatch(word)]
    text = " ".join(words)
    phrases = [Phrase(text, value, OPPOSITES[value]), Phrase("".join(words), value, OPPOSITES[value])]
    if (positive := remove_negation(text)) != text:
        phrases.append(Phrase(positive, OPPOSITES[value], value))
    return [phrase for phrase in phrases if not _CODE.fullmatch(phrase.text)]
