"""An attribute's `format`: how a value and its unit are arranged in a string cell."""

from decimal import Decimal
from string import Formatter
from typing import NamedTuple

from latexspark.attributes.attribute import Attribute
from latexspark.errors import InputError


class CellTemplate(NamedTuple):
    parts: list[tuple[str, str | None]]  # a literal, and the name of the field after it
    number_format: str  # the format specification of `{value}`

    def render(self, value: str, unit: str) -> str:
        fields = {"value": value, "unit": unit, None: ""}
        return "".join(literal + fields[field] for literal, field in self.parts).strip()


def parse_cell_template(attribute: Attribute, has_unit_cell: bool) -> CellTemplate:
    source = attribute.config.format or ("{value}" if has_unit_cell else "{value} {unit}")
    try:
        parts = list(Formatter().parse(source))
        (number_format,) = (specification or "" for _, field, specification, _ in parts if field == "value")
        float(format(1.5, number_format).replace(",", ""))
        template = CellTemplate([(literal, field) for literal, field, _, _ in parts], number_format)
        template.render("", "")
    except (ValueError, KeyError):
        raise InputError(
            f"attributes.{attribute.name}.format: cannot use '{source}'. It takes one {{value}}, and optionally "
            '{unit}, as in "{value:.1f} {unit}".'
        ) from None
    return template


def format_plain_number(number: float) -> str:
    """Return `number` without an exponent, trailing zeros or floating-point error."""
    return format(Decimal(f"{number:.15g}"), "f")
