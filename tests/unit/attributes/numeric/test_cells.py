import numpy as np
import pytest

from latexspark import parse_cell


@pytest.mark.parametrize(
    ("cell", "unit", "language", "expected"),
    [
        ("1 Terabytes", "GB", "en", 1000),
        ("512 Go SSD", "GB", "fr", 512),
        ("8Gb", "GB", "en", 8),
        ("\u200e15.6", "inch", "en", 15.6),
        ('60"', "cm", "en", 152.4),
        ("1 kg 390 g", "kg", "en", 1.39),
        ("12 oz", "fl oz", "en", 12),
        ("50 MP", "MP", "es", 50),
        ("5x (best in class)", "x", "en", 5),
        ("250 pages", "pages", "en", 250),
        ("212 °F", "°C", "en", 100),
        ("-5%", "%", "en", -5),
        ("-18", "°C", "en", -18),
        ("12 per box", None, "en", 12),
        ("2.1 GHz, with a turbo of 3.3 GHz", "GHz", "en", 2.1),
        (1.299, "kg", "es_ES", 1.299),
        *((cell, "kg", "en", None) for cell in ("-", "0 kg", "-2", "2 stones", "5 cm", "up to 8 kg", "< 2 kg")),
        *((cell, "kg", "en", None) for cell in ("1-2 kg", "1 kg | 3 kg", "2 x 4 kg", "1 or 2 kg", np.inf)),
        ('14" - 15.6"', "inch", "fr", None),
        ("2.5", None, "en", None),
    ],
)
def test_cell_is_parsed_to_its_single_value(cell, unit, language, expected):
    assert parse_cell(cell, unit, language) == expected


@pytest.mark.parametrize(
    ("cell", "unit_cell", "expected"),
    [(2.2, "lb", pytest.approx(0.9979, abs=1e-4)), (2.2, None, 2.2), (500.0, "g", 0.5), (3.0, "sacks", None)],
)
def test_unit_comes_from_its_own_column(cell, unit_cell, expected):
    assert parse_cell(cell, "kg", unit_cell=unit_cell) == expected
