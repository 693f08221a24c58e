"""An attribute with its unit resolved, and the aliases of that unit."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale

from latexspark.arrays.types import IntArray
from latexspark.config import AttributeConfig
from latexspark.text.locales import require_locale
from latexspark.text.units import Unit, get_unit_lexicon

CUSTOM_FAMILY_PREFIX = "own: "  # stored in models
_NAME_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")  # splits snake case and camel case

# Notations that are mined and listed like aliases. The strings are stored in the `aliases` table.
NO_ALIAS = "(no unit)"
TIMES_TOTAL = "(N x amount: total)"
PACK_TOTAL = "(pack of N: total)"

ANY_LANGUAGE = "*"

# Values of `Alias.origin` for non-numeric attributes, which are stored in the `aliases` table.
SEPARATOR_ORIGIN = "separator"  # `alias` joins the values of a cell
CELL_ORIGIN = "cell"  # `alias` is the usual spelling of `text_value` in the cells
TEXT_ORIGIN = "text"  # `alias` states `text_value` in the products' text


class Attribute(NamedTuple):
    name: str
    config: AttributeConfig
    unit: Unit | None  # None if the config has no `unit`

    @property
    def name_words(self) -> list[str]:
        return _NAME_WORD.findall(self.name)

    @property
    def has_custom_unit(self) -> bool:
        """Whether the unit, such as `pages`, is not built in and so must be learned from the catalog."""
        return self.unit is not None and self.unit.family.startswith(CUSTOM_FAMILY_PREFIX)


class Alias(NamedTuple):
    """A spelling of an attribute's unit, or of one of its values. The field names are the columns of `aliases`."""

    attribute: str
    language: str
    alias: str
    origin: str  # dw, bp, dw+bp or config for a unit; else one of the constants above
    support: int  # products in which it follows the catalog's value
    mentions: int  # products with a value in which it follows any number
    factor: float | None  # value = number * factor; None if it could not be learned
    exclusive: bool = False
    built_in: bool = False
    text_value: str | None = None  # the value that it spells; None for a unit


def resolve_attributes(configs: Mapping[str, AttributeConfig], language: str) -> list[Attribute]:
    """Return an attribute for each of `configs`, with its unit as `language` spells it."""
    locale = require_locale(language)
    return [Attribute(name, config, _resolve_unit(config.unit, locale)) for name, config in configs.items()]


def _resolve_unit(spelling: str | None, locale: Locale) -> Unit | None:
    if spelling is None:
        return None
    return get_unit_lexicon(locale).find_unit(spelling) or Unit(spelling, CUSTOM_FAMILY_PREFIX + spelling.casefold())


def build_name_array(attributes: Sequence[Attribute]) -> pa.Array:
    return pa.array([attribute.name for attribute in attributes], pa.string())


def find_attribute_indices(names: pa.Array, attributes: Sequence[Attribute]) -> IntArray:
    """Return the index in `attributes` of each of `names`, or -1."""
    return pc.index_in(names, build_name_array(attributes)).fill_null(-1).to_numpy().astype(np.int64)
