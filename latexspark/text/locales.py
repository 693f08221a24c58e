"""Languages and locales, as CLDR defines them."""

from functools import lru_cache

from babel import Locale, UnknownLocaleError

from latexspark.errors import InputError


@lru_cache(maxsize=1024)
def find_locale(name: str) -> Locale | None:
    """Return the locale for `es`, `es_MX` or `es-mx`. A region that CLDR does not pair with the language is dropped."""
    name = name.strip().replace("-", "_")
    for identifier in (name, name.partition("_")[0]):
        try:
            return Locale.parse(identifier)
        except (ValueError, UnknownLocaleError):
            continue
    return None


def normalize_locale_name(name: str) -> str | None:
    """Return CLDR's spelling of `find_locale(name)`, such as `es_MX` for `es-mx`, or None for an unknown language."""
    locale = find_locale(name)
    return None if locale is None else str(locale)


def require_locale(name: str) -> Locale:
    if (locale := find_locale(name)) is None:
        raise InputError(f"Unknown language '{name}'. Give a code such as en, fr or es_MX.")
    return locale
