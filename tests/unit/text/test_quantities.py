import pint
import pytest
from babel import Locale

from latexspark import InputError, Quantity, find_quantities
from latexspark.text.mentions import MentionFlag
from latexspark.text.quantity_parser import parse_mentions
from latexspark.text.tokens import MAX_TEXT_LENGTH, tokenize_texts
from latexspark.text.units import get_unit_lexicon
from tests.support.cases import parametrize_cases


def describe_quantities(text, language="en"):
    return "; ".join(f"{quantity.value:.10g} {quantity.unit}" for quantity in find_quantities(text, language))


@parametrize_cases("quantity_spans.jsonl")
def test_quantities_have_the_expected_spans(case):
    quantities = find_quantities(case["text"], case["language"])
    actual = [{"surface": case["text"][q.start : q.end], "value": q.value, "unit": q.unit} for q in quantities]
    assert actual == case["quantities"]


@parametrize_cases("quantity_cases.jsonl")
def test_quantities_have_the_expected_values(case):
    actual = [{"value": q.value, "unit": q.unit} for q in find_quantities(case["text"], case["language"])]
    assert actual == case["quantities"] or (case.get("or_nothing") and not actual)


def test_result_is_a_named_tuple():
    assert find_quantities("Cocotte 4,2 kg", language="fr") == [Quantity(value=4.2, unit="kilogram", start=8, end=14)]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        # Locales
        ("1.299 kg", "es_MX", "1.299 kilogram"),
        ("1.299 kg", "es_ES", "1299 kilogram"),
        ("1,5 kg", "de_GB", "1.5 kilogram"),
        ("١٬٥٠٠ واط", "ar", "1500 watt"),
        ("2 gallons", "en_US", "2 gallon"),
        ("2 gallons", "en-gb", "2 imperial_gallon"),
        ("5 gal (US), 4 imp. fl. oz", "en_GB", "5 gallon; 4 imperial_fluid_ounce"),
        ("500ミリリットル", "ja", "500 milliliter"),
        ("2리터입니다 5분할", "ko", "2 liter"),
        # Numbers of several tokens
        ("iPhone 13 128 Go", "fr", "128 gigabyte"),
        ("1 000 000 h", "de", "1000000 hour"),
        ("with 2 120 mm fans", "en", "120 millimeter"),
        ("garantie deux ans", "fr", "2 year"),
        ("five point five kg", "en", ""),
        ("taille 1m80", "fr", "180 centimeter"),
        ("Core i5,8GB", "de", "8 gigabyte"),
        ("Schraube M3,5x20 mm", "de", "3.5 millimeter; 20 millimeter"),
        ("3/32GB", "en", "3 gigabyte; 32 gigabyte"),
        ("shutter 1/4000 s", "en", "0.00025 second"),
        ('1/2.3" sensor', "en", ""),
        ("2 x 10^3 kg", "en", ""),
        ("Cat 5e-3m", "en", ""),
        ("7.2K RPM, 4K 60Hz", "en", "7200 revolutions_per_minute; 60 hertz"),
        ("version 1.2.3 mm", "en", ""),
        ("20 +0.2/-0.1 mm, 230 V ± 10%", "en", "20 millimeter; 230 volt"),
        ("accuracy ±2 mm", "en", "2 millimeter"),
        ("10-32 x 1/2 in, 1/4 in.-20 x 3 in.", "en", "0.5 inch; 0.25 inch; 3 inch"),
        ("5'-3\"", "en", "63 inch"),
        ("1 kg, 500 g", "en", "1 kilogram; 500 gram"),
        # Groups
        ("da 22 a 65 mm", "it", "22 millimeter; 65 millimeter"),
        ("cm 10-20", "it", "10 centimeter; 20 centimeter"),
        ("13w x 4d x 7h in", "en", "13 inch; 4 inch; 7 inch"),
        ("L120xW60 cm", "en", "120 centimeter; 60 centimeter"),
        ("50смх90см", "ru", "50 centimeter; 90 centimeter"),
        ("Size (cm): 30 x 20", "en", "30 centimeter; 20 centimeter"),
        ("8/256GB", "en", "8 gigabyte; 256 gigabyte"),
        ("Windows 10 - 16 GB", "en", "16 gigabyte"),
        # Signs
        ("-10 to 40 °C", "en", "-10 degree_Celsius; 40 degree_Celsius"),
        ("20 -30 °C", "en", "20 degree_Celsius; 30 degree_Celsius"),
        ("-20 degrees to 150 degrees F", "en", "-20 degree_Fahrenheit; 150 degree_Fahrenheit"),
        ("au moins 20 °C", "fr", "20 degree_Celsius"),
        ("Freezer-18°C", "en", ""),
        ("offset -5%", "en", "-5 percent"),
        ("-95% cotton", "en", "95 percent"),
        # Rates, products and other things that only look like a quantity
        ("50 litres per hour", "en", "50 liter / hour"),
        ("5 L/100km, 200 kWh/annum, 12 kg·cm", "en", ""),
        ("5 kg/bag, 30 cm / H 40 cm", "en", "5 kilogram; 30 centimeter; 40 centimeter"),
        ("17 HP LCD, 12 oz can", "en", "17 horsepower; 12 ounce"),
        ("Il modello 535 ha un motore", "it", ""),
        ("Szampon 2 w 1, 60 W", "pl", "60 watt"),
        ("Mercedes ML 350", "en", ""),
        ("5W-30, 5 L", "en", "5 liter"),
        ("Size: 5 L", "en", "5 liter"),
        ("316 L stainless steel", "en", ""),
        ("3M Command strips", "en", ""),
        ("Core i7-3720QM", "en", ""),
        # Markup
        ("<style>p {margin: 5mm}</style><td>12</td><td>kg</td>", "en", "12 kilogram"),
        ("<th>Volume (L):</th>\n<td>2</td>", "en", "2 liter"),
        ("<b>1</b><b>.</b><b>5</b> kg", "en", "1.5 kilogram"),
        ("5<sup>1/2</sup> in, 1¹⁄₂ in", "en", "5.5 inch; 1.5 inch"),
        ("10<sup>3</sup> m", "en", ""),
        ('[vc_column width="1/2"]', "en", ""),
        ("15.6â€ screen", "en", "15.6 inch"),
        ("\ud800 5 kg", "en", "5 kilogram"),
        ("", "en", ""),
    ],
    ids=ascii,
)
def test_grammar_rule(text, language, expected):
    assert describe_quantities(text, language) == expected


@pytest.mark.parametrize(
    ("text", "flag", "expected"),
    [
        ("available in 128, 256 and 512 GB", MentionFlag.ALTERNATIVE, [128, 256, 512]),
        ("256GB, 512GB or 1TB", MentionFlag.ALTERNATIVE, [256, 512, 1]),
        ("8GB/256GB", MentionFlag.ALTERNATIVE, []),
        ("Windows 10, 16 GB", MentionFlag.ALTERNATIVE, []),
        ("fits 13-15 inch laptops", MentionFlag.RANGE, [13, 15]),
        ("8GB-256GB", MentionFlag.RANGE, []),
        ("10/Box, pack of 6, ten per pack, 3 drawers", MentionFlag.PACK_SIZE, [10, 6, 10]),
        ("80 g (£2.40/100g)", MentionFlag.REFERENCE_AMOUNT, [100]),
    ],
)
def test_mentions_are_flagged(text, flag, expected):
    mentions, _ = parse_mentions(tokenize_texts([text]), Locale("en"))
    assert mentions.value[mentions.has_flag(flag)].tolist() == expected


def test_pint_knows_every_unit():
    registry = pint.UnitRegistry()
    names = {spelling.unit.name for spelling in get_unit_lexicon(Locale("en", "GB")).spellings}
    assert all(registry.parse_units(name) is not None for name in names)  # an unknown name raises


def test_unknown_language_is_an_input_error():
    with pytest.raises(InputError, match="Unknown language 'klingon'"):
        find_quantities("5 kg", "klingon")


def test_overlong_text_is_an_input_error():
    with pytest.raises(InputError, match="limit"):
        find_quantities("1" * (MAX_TEXT_LENGTH + 1))
