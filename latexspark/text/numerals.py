"""The value of one numeral: `15,6`, `1,00,000`, `2'000`, `¾`."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale
from babel.numbers import get_decimal_symbol, get_group_symbol

MAX_NUMERAL_LENGTH = 24

_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}(?:([.,'])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
_CANONICAL_SEPARATORS = str.maketrans({"．": ".", "٫": ".", "，": ",", "٬": ","})


class Numeral(NamedTuple):
    value: float
    resolution: float  # magnitude of the last digit, which bounds the rounding error
    secondary_value: float = math.nan  # the other value of `1.299`, where the locale allows both


INVALID_NUMERAL = Numeral(math.nan, math.nan)


class NumberFormat(NamedTuple):
    decimal_separator: str
    ambiguous_separators: str  # before three digits, these may be decimal or group separators
    groups_with_space: bool


@cache
def get_number_format(locale: Locale) -> NumberFormat:
    decimal, group = get_decimal_symbol(locale), get_group_symbol(locale)
    # Spain and half of Latin America use opposite conventions.
    has_both_conventions = locale.language == "es" and locale.territory is None
    ambiguous = "".join(sign for sign in ".," if has_both_conventions or sign not in (decimal, group))
    return NumberFormat(decimal, ambiguous, groups_with_space=decimal == ",")


@lru_cache(maxsize=1 << 16)
def parse_numeral(numeral: str, number_format: NumberFormat) -> Numeral:
    if len(numeral) > MAX_NUMERAL_LENGTH:
        return INVALID_NUMERAL
    if numeral.isdecimal():
        return Numeral(float(numeral), 1.0)
    if len(numeral) == 1:
        return Numeral(unicodedata.numeric(numeral), 0.0)
    numeral = re.sub(r"\d", lambda digit: str(int(digit[0])), numeral.translate(_CANONICAL_SEPARATORS))
    numeral = re.sub(r"[^\d.,]", "'", numeral)
    separator_offset = max(numeral.rfind("."), numeral.rfind(","))
    separator = numeral[separator_offset]
    integer_part, decimals = numeral[:separator_offset], numeral[separator_offset + 1 :]
    as_decimal = None
    is_integer_valid = not integer_part or integer_part.isdecimal() or _GROUPED_INTEGER.fullmatch(integer_part)
    if separator_offset >= 0 and decimals.isdecimal() and separator not in integer_part and is_integer_valid:
        as_decimal = Numeral(float(f"{_remove_separators(integer_part)}.{decimals}"), 10.0 ** -len(decimals))
    as_integer = Numeral(float(_remove_separators(numeral)), 1.0) if _GROUPED_INTEGER.fullmatch(numeral) else None
    if as_decimal is None or as_integer is None:
        return as_decimal or as_integer or INVALID_NUMERAL
    is_decimal = separator == number_format.decimal_separator
    primary, secondary = (as_decimal, as_integer) if is_decimal else (as_integer, as_decimal)
    if separator in number_format.ambiguous_separators:
        return primary._replace(secondary_value=secondary.value)
    return primary


def _remove_separators(numeral: str) -> str:
    return re.sub(r"\D", "", numeral)
