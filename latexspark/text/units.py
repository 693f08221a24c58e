"""The unit spellings of each locale, and conversion between the units of a family."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from babel import Locale

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import BoolArray, HashArray, IntArray
from latexspark.text import unit_table
from latexspark.text.phrase_index import PhraseIndex
from latexspark.text.tokens import TokenKind, Tokens, hash_phrases, tokenize_texts
from latexspark.text.unit_spellings import list_spellings, writes_units_first

if TYPE_CHECKING:
    import pint

NO_UNIT = -1

_PREFIX_SPELLINGS = {spelling.lower() for spelling in unit_table.PREFIX_SPELLINGS}
_MIN_RUN_ON_WORD_LENGTH = 5
_MAX_SPELLING_LENGTH = 24
# Thai has no spaces, and Korean attaches particles to a noun. After a unit of one syllable, only these count.
_FIRST_SUFFIX_CODE_POINT = 0x0E00
_UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\uac00-\ud7a3]")
_PARTICLES = {"은", "는", "이", "가", "을", "를", "의", "에", "에서", "로", "으로", "까지", "부터", "입니다"}


class Unit(NamedTuple):
    name: str  # as pint spells it
    family: str


class UnitSpelling(NamedTuple):
    surface_form: str
    unit: Unit


@cache
def _load_unit_registry() -> "pint.UnitRegistry":
    import pint  # takes half a second, and parsing alone does not need it

    return pint.UnitRegistry()


@cache
def compute_conversion(source: Unit, target: Unit) -> tuple[float, float]:
    """Return the factor and offset that convert a value from `source` to `target`, a unit of the same family."""
    if source == target:
        return 1.0, 0.0
    offset, one = (_load_unit_registry().Quantity(value, source.name).to(target.name).magnitude for value in (0.0, 1.0))
    return float(f"{one - offset:.12g}"), float(f"{offset:.12g}")


def _encode_case(surface_form: str) -> int:
    return 2 * surface_form[:1].isupper() + surface_form[1:2].isupper()


class UnitLexicon:
    """The unit spellings of one locale. Each array has an entry for each spelling, and a last one for `NO_UNIT`."""

    def __init__(self, locale: Locale) -> None:
        self.spellings = [UnitSpelling(form, Unit(name, family)) for form, name, family in list_spellings(locale)]
        self.is_unit_first = writes_units_first(locale)
        surface_forms = [spelling.surface_form for spelling in self.spellings]
        tokens = tokenize_texts(surface_forms)
        self._last_token_index = HashIndex(tokens.token_hash[tokens.text_end - 1])
        self._spelling_index = PhraseIndex(surface_forms)
        # Homographs are spellings that are equal after folding. The first of them identifies the set.
        self._first_homograph = self._spelling_index.first_index
        self._homographs: dict[int, list[int]] = defaultdict(list)
        for index, first_index in enumerate(self._first_homograph):
            self._homographs[first_index].append(index)
        self._homograph_by_case = np.full((len(surface_forms) + 1, 4), NO_UNIT)
        for first_index, homographs in self._homographs.items():
            self._homograph_by_case[first_index] = first_index
            for index in reversed(homographs):
                self._homograph_by_case[first_index, _encode_case(surface_forms[index])] = index

        self._index_by_lowercase = dict(zip(map(str.lower, surface_forms), self._first_homograph.tolist(), strict=True))

        self.surface_form = np.array([*surface_forms, ""])
        self.unit_name = np.array([*(spelling.unit.name for spelling in self.spellings), ""])
        self.family = np.array([*(spelling.unit.family for spelling in self.spellings), ""])
        self.unit_hash = hash_phrases(self.unit_name.tolist())
        self.family_hash = hash_phrases(self.family.tolist())
        # In English without a region, "pint" may be imperial, and "US pint" may not.
        names_region = [bool(re.search(r"\bU\.?S\b", form)) for form in self.surface_form]
        self.may_be_imperial = np.isin(self.unit_name, unit_table.REGIONAL_UNITS) & ~np.array(names_region)
        self.may_be_imperial &= locale.language == "en" and locale.territory is None

    @cache  # noqa: B019 (a lexicon lives as long as the process)
    def compute_mask(self, column: Literal["surface_form", "unit_name", "family"], *values: str) -> BoolArray:
        """Return, for each spelling, whether its entry in `column` is one of `values`."""
        return np.isin(getattr(self, column), values)

    def list_senses(self, spelling_index: int) -> list[Unit]:
        """Return the units that a spelling may mean, most likely first: `Gb` is often gigabytes, `oz` fluid ounces."""
        homographs = self._homographs[self._first_homograph[spelling_index]]
        return [self.spellings[index].unit for index in (spelling_index, *homographs)]

    def match_spellings(self, tokens: Tokens, first_token: IntArray) -> tuple[IntArray, IntArray, IntArray]:
        """Return the index, token count and end offset of the longest spelling at each of `first_token`."""
        spelling_index, token_count = self._spelling_index.match_longest(tokens, first_token)
        start, end = tokens.start[first_token], tokens.end[first_token + token_count - 1]

        # A unit may start a longer word: "16GBRAM", "hours²", "cm입니다".
        unmatched = (spelling_index < 0).nonzero()[0]
        word = first_token[unmatched]
        word_start, word_end = tokens.start[word], tokens.end[word]
        is_long = tokens.is_adjacent[word] & (word_end - word_start >= _MIN_RUN_ON_WORD_LENGTH)
        last_character = tokens.code_points[word_end - 1]
        has_suffix = (last_character >= _FIRST_SUFFIX_CODE_POINT) | (last_character >> 1 == ord("²") >> 1)
        rows = unmatched[(is_long | has_suffix) & (tokens.kind[word] == TokenKind.WORD)]
        if len(rows):
            words = tokens.get_surface_forms(start[rows], tokens.end[first_token[rows]])
            spelling_index[rows], length = np.array(
                [self._match_prefix(word[:_MAX_SPELLING_LENGTH]) for word in words]
            ).T
            token_count[rows], end[rows] = 1, start[rows] + length

        is_second_uppercase = tokens.is_uppercase(np.minimum(start + 1, end - 1)) & (end - start > 1)
        case = 2 * tokens.is_uppercase(start) + is_second_uppercase
        return self._homograph_by_case[spelling_index, case], token_count, end

    @cache  # noqa: B019
    def find_quotient(self, numerator_index: int, denominator_index: int) -> int:
        """Return a spelling of the unit that is one spelling per another, or `NO_UNIT` if there is no such unit."""
        is_quotient = self.unit_name == f"{self.unit_name[numerator_index]} / {self.unit_name[denominator_index]}"
        return int(is_quotient.argmax()) if is_quotient.any() else NO_UNIT

    def find_spellings(self, surface_forms: Sequence[str]) -> IntArray:
        """Return the index of the first homograph of each of `surface_forms`, or `NO_UNIT`."""
        return self._spelling_index.find_indices(surface_forms)

    def may_end_spelling(self, token_hash: HashArray) -> BoolArray:
        return self._last_token_index.find_indices(token_hash) >= 0

    @lru_cache(maxsize=1 << 14)  # noqa: B019
    def _match_prefix(self, word: str) -> tuple[int, int]:
        """Return the index and length of the longest spelling that starts `word` and may be followed by the rest."""
        lowercase = word.lower()
        for length in range(len(word) - 1, 0, -1):
            prefix, suffix = lowercase[:length], lowercase[length:]
            if (index := self._index_by_lowercase.get(prefix)) is None:
                continue
            is_run_on = prefix in _PREFIX_SPELLINGS and len(word) >= _MIN_RUN_ON_WORD_LENGTH
            is_footnote = suffix in "²³" and self.family[index] != "length"
            is_particle = _UNSPACED_LETTER.match(suffix) and (length > 1 or prefix.isascii() or suffix in _PARTICLES)
            if is_run_on or is_footnote or is_particle:
                return index, length
        return NO_UNIT, 0

    def find_unit(self, name: str) -> Unit | None:
        """Return the unit that a config means by a `name` such as `GB`, `sq ft` or `milliampere_hour`."""
        if units := [spelling.unit for spelling in self.spellings if spelling.unit.name == name]:
            return units[0]
        index = self.find_spellings([name.strip().rstrip(".")])[0]
        return None if index < 0 else self.spellings[self._homograph_by_case[index, _encode_case(name)]].unit


@cache
def get_unit_lexicon(locale: Locale) -> UnitLexicon:
    return UnitLexicon(locale)
