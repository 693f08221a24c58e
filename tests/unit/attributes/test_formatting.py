"""What is written in a cell reads back as the value."""

import pyarrow as pa
import pytest

from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.formatting import CellFormatter, ColumnFormat
from latexspark.config.attributes import parse_attribute_config
from latexspark.errors import InputError

STRING, NUMBER, BESIDE_UNIT = ColumnFormat(False, False), ColumnFormat(True, False), ColumnFormat(False, True)


def format_value(config, value, language="en", column_format=STRING, given_unit=None, decimal_separator=None):
    formatter = CellFormatter(
        resolve_attributes({"a": parse_attribute_config(config)}, "en"), {"a": column_format}, decimal_separator
    )
    row = {"attribute": "a", "value": value, "text_value": None, "language": language, "given_unit": given_unit}
    (result,) = formatter(pa.RecordBatch.from_pylist([row])).to_pylist()
    return result["format_error"] or result["content"]


@pytest.mark.parametrize(
    ("config", "value", "options", "expected"),
    [
        ({"unit": "in"}, 15.6, {}, "15.6 in"),
        ({"unit": "inch"}, 15.6, {"language": "fr"}, "15,6 inch"),
        ({"unit": "kg"}, 1.299, {"language": "es"}, "1,299 kg"),
        ({"unit": "kg"}, 1.299, {"language": "es_MX"}, "1.299 kg"),
        ({"unit": "g"}, 1299.0, {"language": "de"}, "1299 g"),
        ({"unit": "kg"}, 0.00005, {}, "0.00005 kg"),
        ({"unit": "pages"}, 300.0, {}, "300 pages"),
        ({"type": "count"}, 6.0, {}, "6"),
        ({"unit": "inch", "format": '{value}"'}, 15.6, {"language": "it"}, '15,6"'),
        ({"unit": "g", "format": "{value:,.1f} {unit}"}, 1299.0, {"language": "de"}, "1.299,0 g"),
        ({"unit": "kg", "format": "{value:.2f}"}, 0.997903214, {"column_format": NUMBER}, "1"),
        ({"unit": "inch", "format": "{value:.0f} in"}, 15.6, {}, "reads_differently"),
        ({"unit": "kg", "format": "{value} g"}, 2.0, {}, "reads_differently"),
        ({"unit": "kg"}, 0.997903214, {"column_format": BESIDE_UNIT, "given_unit": "lb"}, "2.2"),
        ({"unit": "°C"}, 100.0, {"column_format": BESIDE_UNIT, "given_unit": "°F"}, "212"),
        ({"unit": "kg"}, 1.0, {"column_format": BESIDE_UNIT, "given_unit": "cm"}, "unknown_unit"),
        ({"unit": "kg"}, 1.299, {"column_format": BESIDE_UNIT, "language": "de", "decimal_separator": "."}, "1.2990"),
    ],
)
def test_value_is_formatted_for_its_cell(config, value, options, expected):
    assert format_value(config, value, **options) == expected


@pytest.mark.parametrize("template", ["GB", "{size} GB", "{value} {size}", "{value:d}", "{value", "{value:%}"])
def test_an_unusable_format_is_refused(template):
    with pytest.raises(InputError, match=r"attributes\.a\.format"):
        format_value({"unit": "GB", "format": template}, 1.0)
