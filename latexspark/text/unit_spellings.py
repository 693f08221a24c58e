"""The spellings of each unit in a locale: those of `unit_table`, those of CLDR, and their regular combinations."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from babel import Locale
from babel.numbers import format_decimal
from babel.units import UnknownUnitError, format_unit

from latexspark.text import unit_table

_PLURAL_FORM_AMOUNTS = (1, 2, 5, 21, 1.5)


def list_spellings(locale: Locale) -> list[tuple[str, str, str]]:
    """Return each surface form with its unit's name and family. Of homographs, the more likely comes first."""
    symbols: dict[str, list[str]] = {}
    names: dict[str, list[str]] = {}
    families: dict[str, str] = {}
    for family, lines in unit_table.UNITS.items():
        for line in lines.strip().splitlines():
            unit, cldr_unit, unit_symbols = (cell.strip() for cell in line.split("|"))
            families[unit], symbols[unit] = family, _split_list(unit_symbols)
            # Shops in every country use English names.
            names[unit] = [
                *_list_cldr_names(cldr_unit, Locale("en", "US")),
                *_list_cldr_names(cldr_unit, Locale("en", "GB")),
            ]
            if locale.language != "en":
                names[unit] += _list_cldr_names(cldr_unit, locale, ("long", "short"))
    for entry in filter(str.strip, unit_table.LOCAL_SPELLINGS.get(locale.language, "").split(";")):
        unit, _, local_names = entry.strip().partition(": ")
        names[unit] += _split_list(local_names)

    forms = {unit: symbols[unit] + names[unit] for unit in families}
    is_imperial = locale.territory in unit_table.IMPERIAL_REGIONS
    spellings = [
        (form, f"imperial_{unit}" if is_imperial and unit in unit_table.IMPERIAL_UNITS else unit, families[unit])
        for forms_by_unit in (symbols, names)
        for unit in families
        for form in forms_by_unit[unit]
    ]
    combinations = [*_combine_powers(forms), *_combine_torques(), *_combine_scales(forms)]
    spellings += [(form, unit, families[unit]) for form, unit in combinations]
    # These come first, since CLDR's British name for any gallon is "US gallon".
    spellings[:0] = [(form, unit, "volume") for form, unit in _combine_regions(forms)]
    family_order = list(unit_table.UNITS)
    return sorted(dict.fromkeys(spellings), key=lambda spelling: family_order.index(spelling[2]))


def writes_units_first(locale: Locale) -> bool:
    """Return whether a unit's name may precede its number, as in Italian `litri 5` and Swahili `lita 5`."""
    return locale.language == "it" or not format_unit(5, "kilogram", locale=locale).startswith("5")


def _split_list(items: str) -> list[str]:
    return [item for item in items.split(", ") if item]


@cache
def _list_cldr_names(cldr_unit: str, locale: Locale, lengths: tuple[str, ...] = ("long",)) -> list[str]:
    names = []
    for length, amount in product(lengths if cldr_unit else (), _PLURAL_FORM_AMOUNTS):
        try:
            phrase = format_unit(amount, cldr_unit, length, locale=locale)  # type: ignore[arg-type]
        except UnknownUnitError:
            break
        number = format_decimal(amount, locale=locale)
        before, number, after = phrase.partition(number)
        name = (after if number and after else before if number else "").strip().rstrip(".")
        is_placeholder = "-" in cldr_unit and cldr_unit in name  # CLDR has no name, and Babel gives the identifier
        # A single Latin letter is more often a word or a size than a day or a year.
        is_letter = len(name) == 1 and name.isascii()
        # Chinese writes "摄氏 5 度" and Japanese "時速 5 キロメートル", where neither part alone is the unit.
        if name and not (is_placeholder or is_letter or (before.strip() and after.strip())):
            names.append(name)
    return names


def _combine_powers(forms: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """`m²`, `m2`, `m^2`, `sq. m`, `square feet`."""
    for unit in forms:
        length_unit, _, power = unit.partition(" ** ")
        if power.isdigit() and length_unit in forms:
            for form in filter(str.isalpha, forms[length_unit]):
                yield from ((f"{prefix} {form}", unit) for prefix in _split_list(unit_table.POWER_PREFIXES[int(power)]))
                if len(form) <= 3:
                    yield form + "²³"[int(power) - 2], unit
                    yield f"{form}^{power}", unit
                    if form != "in":  # "4in2" is a ratio
                        yield form + power, unit


def _combine_torques() -> Iterator[tuple[str, str]]:
    """`ft-lbs`, `lb·in`, `inch pounds`."""
    for unit, (lengths, forces) in unit_table.TORQUE_FACTORS.items():
        for length, force in product(_split_list(lengths), _split_list(forces)):
            yield from ((f"{length}{sign}{force}", unit) for sign in ("-", " ", ".", ".-", "·", "/", ""))
            # "5 lb in stock" and "20 lb/ft" are not torques.
            yield from (
                (f"{force}{sign}{length}", unit) for sign in ("-", "·", ".-", *(" ." if length == "ft" else ""))
            )


def _combine_scales(forms: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """`degrees F`, `Grad Celsius`."""
    scales = {"degree_Celsius": "C Celsius centigrade centígrados centigradi", "degree_Fahrenheit": "F Fahrenheit"}
    for unit, scale_names in scales.items():
        for degree, scale in product([*forms["degree"], "deg."], scale_names.split()):
            yield f"{degree} {scale}", unit


def _combine_regions(forms: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """`US gallons`, `imperial pint`, `gal (UK)`."""
    for unit, (prefix, qualifiers) in product(unit_table.IMPERIAL_UNITS, unit_table.REGION_QUALIFIERS.items()):
        for form, qualifier in product(forms[unit], _split_list(qualifiers)):
            yield f"{qualifier} {form}", prefix + unit
            if form not in forms["ounce"] and "." not in qualifier:
                yield from (
                    (qualified, prefix + unit) for qualified in (f"{form} {qualifier}", f"{form} ({qualifier})")
                )
