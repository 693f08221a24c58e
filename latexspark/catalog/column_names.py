"""Matches the column names in a config to those of a catalog."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from latexspark.errors import InputError, did_you_mean
from latexspark.progress import log

ENTRY_NAME_FIELDS = ("name", "key", "attribute")  # the field that names an entry in an array of structs


class ColumnNotFoundError(InputError):
    """The catalog lacks a column or field that the config names."""


@lru_cache(maxsize=1 << 14)
def fold_name(name: str) -> str:
    """Return `name` in a form that is equal for `Item Weight`, `item.weight` and `item_weight`."""
    return re.sub(r"[\s._-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()


def match_name(name: str, actual_names: Collection[str], config_key: str) -> str | None:
    """Return the one of `actual_names` that equals `name`, exactly or else after folding; None if there is none."""
    if name in actual_names:
        return name
    matches = [actual for actual in actual_names if fold_name(actual) == fold_name(name)]
    if len(matches) > 1:
        raise InputError(
            f"{config_key}: '{name}' could be any of {', '.join(map(repr, matches))}. Spell it as one of them."
        )
    return matches[0] if matches else None


def create_scalar_error(path: str, outer_path: str, config_key: str) -> ColumnNotFoundError:
    return ColumnNotFoundError(
        f"{config_key}: '{outer_path}' holds single values, so it has no field '{path}'. Use '{outer_path}'."
    )


def create_unnamed_entries_error(path: str, outer_path: str, config_key: str) -> ColumnNotFoundError:
    return ColumnNotFoundError(
        f"{config_key}: '{outer_path}' has no entry '{path}', since its items have none of the fields "
        f"{', '.join(ENTRY_NAME_FIELDS)}."
    )


def check_absent_entry(path: str, entry_names: Collection[str], outer_path: str, config_key: str) -> None:
    """Report that no row of the map or array `outer_path` has an entry for `path`.

    This is an error if `path` is a misspelling of one of `entry_names`. Otherwise the cells may just all be empty.
    """
    message = f"{config_key}: no row has an entry for '{path}' in '{outer_path}'."
    prefixes = {fold_name(path[: separator.start()]) for separator in re.finditer(r"\.|$", path)}
    for name in entry_names:
        if path.startswith(f"{name}."):
            raise create_scalar_error(path.removeprefix(f"{name}."), f"{outer_path}.{name}", config_key)
        if fold_name(name) in prefixes:
            raise ColumnNotFoundError(f"{message} Did you mean '{name}'? Entry names must match exactly.")
    log.warning("%s %s", message, did_you_mean(path.partition(".")[0], entry_names) if entry_names else "")
