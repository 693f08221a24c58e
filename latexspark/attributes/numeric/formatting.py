"""Formats numbers as cell contents. Each is parsed back before it may be written."""

from dataclasses import replace
from functools import cache

import numpy as np
from babel import Locale
from babel.numbers import get_decimal_symbol

from latexspark.attributes.cell_template import CellTemplate, format_plain_number, parse_cell_template
from latexspark.attributes.numeric.cells import parse_numeric_cells
from latexspark.attributes.numeric.conversion import ConverterCache
from latexspark.attributes.schema import FormatError
from latexspark.attributes.values import CellFormats, FormattedCells, RawCells, Values, create_null_array

_MAX_FORMAT_ROUNDING = 0.01  # relative: 1.299 may be shown as 1.3, but not 15.6 as 16
_MAX_CONVERSION_ERROR = 1e-8
_SWAPPED_SEPARATORS = str.maketrans(".,", ",.")


def format_numeric_values(
    values: Values, formats: CellFormats, converters: ConverterCache, locale: Locale
) -> FormattedCells:
    """A unit that the cell already has is kept, and the value is converted to it."""
    attributes, row_count = converters.attributes, len(values)
    cells = RawCells(
        product_index=values.product_index,
        attribute_index=values.attribute_index,
        text=create_null_array(row_count),
        number=np.full(row_count, np.nan),
        unit=formats.unit.copy(),
    )
    # Two points determine the affine conversion from the cell's unit to the configured one.
    one, two = (
        parse_numeric_cells(replace(cells, number=np.full(row_count, probe)), converters, locale).number
        for probe in (1.0, 2.0)
    )
    factor, offset = two - one, 2 * one - two
    is_convertible = np.isfinite(values.number) & (factor > 0)

    get_template = cache(lambda index, has_unit_cell: parse_cell_template(attributes[index], has_unit_cell))
    tolerance, locale_separator = np.full(row_count, _MAX_CONVERSION_ERROR), get_decimal_symbol(locale)
    for row in np.flatnonzero(is_convertible):
        index, amount = values.attribute_index[row], float(values.number[row])
        template = get_template(index, formats.has_unit_cell[row])
        if (factor[row], offset[row]) != (1, 0):
            amount = float(f"{(amount - offset[row]) / factor[row]:.10g}")
        digits = format(amount, template.number_format) if template.number_format else format_plain_number(amount)
        if template.number_format:
            tolerance[row] = _MAX_FORMAT_ROUNDING
        unit = formats.unit[row] or attributes[index].config.unit
        if formats.has_unit_cell[row]:
            cells.unit[row] = unit
        if formats.is_number[row]:
            cells.number[row] = float(digits.replace(",", ""))
        else:
            cells.text[row] = _render(template, digits, unit or "", locale_separator, formats.decimal_separator[row])

    error = np.abs(parse_numeric_cells(cells, converters, locale).number - values.number)
    format_error = create_null_array(row_count)
    format_error[~(error <= tolerance * np.abs(values.number))] = FormatError.READS_DIFFERENTLY.value
    format_error[~is_convertible] = FormatError.DOES_NOT_FIT.value
    format_error[~is_convertible & formats.unit.astype(bool)] = FormatError.UNKNOWN_UNIT.value
    return FormattedCells(**vars(cells), format_error=format_error)


def _render(template: CellTemplate, digits: str, unit: str, locale_separator: str, file_separator: str | None) -> str:
    separator = locale_separator
    if file_separator and not template.render("", unit):
        separator = file_separator
        digits += "0" * (len(digits.partition(".")[2]) == 3)  # 1.2990 cannot be read as thousands
    return template.render(digits.translate(_SWAPPED_SEPARATORS) if separator == "," else digits, unit)
