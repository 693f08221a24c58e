"""Lookup tables of character properties. Folding and kinds determine token hashes, which stored models contain."""

import string
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from latexspark.arrays.types import BoolArray, IntArray
from latexspark.text import kernels

_HOMOGLYPHS = {'"': "“”„″ʺ〃", "'": "‘’′´`ʼ", "-": "‐‑‒–—―−", "/": "⁄∕", "x": "×✕✖", "°": "º˚", ".": "٫", ",": "٬"}
CANONICAL_SIGNS = {ord(sign): ord(canonical) for canonical, signs in _HOMOGLYPHS.items() for sign in signs}

_NO_BREAK_SPACES = "\u00a0\u2007\u2009\u202f"


class CharacterTables(NamedTuple):
    """Each table has an entry for each code point up to `kernels.MAX_CODE_POINT`."""

    folded: IntArray  # without case, accents and typographic variants
    kinds: IntArray
    is_uppercase: BoolArray
    classes: IntArray  # the bits that `kernels.join_numerals` tests


@cache
def get_character_tables() -> CharacterTables:
    characters = list(map(chr, range(kernels.MAX_CODE_POINT + 1)))
    folded = np.array(list(map(ord, map(_fold_character, characters))), np.uint16)
    kinds = np.array(list(map(_classify_character, characters)), np.uint8)
    folded[list(CANONICAL_SIGNS)], kinds[list(CANONICAL_SIGNS)] = list(CANONICAL_SIGNS.values()), kernels.SIGN
    kinds[kernels.BOUNDARY_CODE] = kernels.BOUNDARY

    classes = np.zeros(len(characters), np.uint8)
    classes[np.isin(folded, list_code_points("bdhlptw"))] |= kernels.IS_AXIS_LETTER
    classes[np.isin(folded, list_code_points("x\N{CYRILLIC SMALL LETTER HA}"))] |= kernels.IS_TIMES_LETTER
    classes[folded == ord("'")] |= kernels.IS_GROUP_SEPARATOR
    classes[list_code_points(_NO_BREAK_SPACES)] |= kernels.IS_GROUP_SEPARATOR
    is_blank = (kinds == kernels.SPACE) | (kinds >= kernels.LINE_BREAK)
    classes[is_blank | np.isin(folded, list_code_points("(:="))] |= kernels.OPENS_NUMERAL
    return CharacterTables(folded, kinds, np.array(list(map(str.isupper, characters))), classes)


def list_code_points(characters: str) -> list[int]:
    return list(map(ord, characters))


def _fold_character(character: str) -> str:
    if character.isdecimal():
        return string.digits[int(character)]
    if character in "²³":
        return character
    folded = unicodedata.normalize("NFKD", character).lower()
    if folded < "\u0250":  # Latin letters lose their accents; other scripts need their combining marks
        folded = "".join(part for part in folded if not unicodedata.combining(part))
    return folded if len(folded) == 1 and folded != " " and folded <= "\uffff" else character.lower()[0]


def _classify_character(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Nd":
        return kernels.NUMERAL
    if "\u2e80" <= character <= "\u9fff" and category[0] == "L":
        return kernels.IDEOGRAPH
    if category[0] in "LM" or character in "²³":
        return kernels.WORD
    if character in "\n\u2028\u2029":
        return kernels.LINE_BREAK
    if character in "¼½¾⅓⅔⅕⅛⅜⅝⅞":
        return kernels.FRACTION
    return kernels.SPACE if category[0] == "Z" or category == "Cc" else kernels.SIGN
