"""Text attributes, from the catalog's cells to the extractions."""

import subprocess
import sys

import numpy as np
import pytest

from latexspark import train_extractor
from latexspark.catalog.batch import ProductBatch
from tests.support.frames import build_batch, build_frame, create_config, generate_catalog

MATERIALS = ["leather", "canvas", "wool", "cotton", "latex", "stainless steel"]
COLORS = ["red", "green", "blue", "black", "white", "yellow", "pink"]
TEXT = {"type": "text"}


def generate_word(random):
    return "".join(random.choices("aeiouklmnprst", k=random.randint(4, 8)))


def generate_accessory(random):
    material, care = random.choice(MATERIALS), random.choice(["Wipe clean.", "Designed to last.", "A fine gift."])
    statement = random.choice(["Made of {}.", "Crafted from {} by hand.", "Material: {}."]).format(material)
    return f"belt. {' '.join(random.sample([statement, care], 2))}", {"material": material}


def train_catalog(generate_product, attributes, **catalog):
    return train_extractor(generate_catalog(generate_product)[0], create_config(attributes, **catalog))


def list_accepted(extractor, title):
    return sorted(extractor.extract(build_frame([title])).query("accepted")["text_value"])


@pytest.fixture(scope="module")
def material_extractor():
    return train_catalog(generate_accessory, {"material": TEXT})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Made of wool.", ["wool"]),
        ("Made of hemp.", ["hemp"]),
        ("Wipe clean. Made of <b>stainless</b>  steel.", ["stainless steel"]),
        ("No assembly needed. Made of leather.", ["leather"]),
        ("Made of canvas, with no leather.", ["canvas"]),
        ("Made of cotton, with leather trim.", ["cotton"]),
        ("Not made of leather.", []),
        ("Latex-free. Designed to last.", []),
        ("Compatible with stainless steel.", []),
        ("Contains 2% wool.", []),
        ("Wipe clean. A fine gift.", []),
        ("Ships tomorrow from our warehouse.", []),
    ],
)
def test_only_the_own_material_is_accepted(material_extractor, text, expected):
    assert list_accepted(material_extractor, f"Elm Fir belt. {text}") == expected


@pytest.mark.parametrize("title", ["", "?!", "\n\n", "belt " * 3000], ids=["empty", "signs", "line_breaks", "long"])
def test_text_without_a_value_gets_none(material_extractor, title):
    assert list_accepted(material_extractor, title) == []


def test_every_label_has_a_held_out_result(material_extractor):
    results = material_extractor.serialized_model.deserialize().held_out_results
    assert len(results) == 120
    assert (results.is_correct & (results.confidence > 0.6)).all()


def test_held_out_results_do_not_memorize_cells():
    def generate_product(random):
        words = [generate_word(random) for _ in range(4)]
        return " ".join(words), {"name": random.choice(words)}

    results = train_catalog(generate_product, {"name": TEXT}).serialized_model.deserialize().held_out_results
    assert results.is_correct.mean() < 0.45


def test_ranked_candidates_include_the_losing_value(material_extractor):
    frame = build_frame(["Elm Fir belt. Made of wool. Crafted from wool by hand. Material: cotton."])
    batch = ProductBatch(build_batch(frame, create_config({})), np.arange(1), "en")
    candidates = material_extractor.serialized_model.deserialize().rank_candidates(batch, np.ones(1, bool))
    assert sorted(candidates.text) == ["cotton", "wool"]
    assert candidates.text[candidates.is_best].tolist() == material_extractor.extract(frame)["text_value"].tolist()


def test_extraction_does_not_import_torch(material_extractor, tmp_path):
    program = """import sys, pandas, latexspark
rows = latexspark.Extractor.load(sys.argv[1]).extract(pandas.DataFrame({"id": [1], "title": ["belt. Made of wool."]}))
print(*rows["text_value"], "torch" in sys.modules)"""
    command = [sys.executable, "-c", program, material_extractor.save(tmp_path / "model")]
    assert subprocess.check_output(command, text=True).split() == ["wool", "False"]


def test_sparsely_filled_column_is_still_filled():
    frame, expected = generate_catalog(generate_accessory, 400)
    frame["material"], frame["kind"] = expected["material"].where(frame.index % 8 == 0), "belt"
    rows = train_extractor(frame, create_config({"material": TEXT, "kind": TEXT})).extract(frame)
    assert rows.query("accepted and attribute == 'material'")["text_value"].tolist() == expected["material"].tolist()


def test_phrase_that_only_empty_cells_have_is_not_a_value():
    def generate_product(random):
        color, kind = random.choice([*COLORS, "bulk", "bulk", "bulk"]), random.choice(["mug", "plate"])
        return f"{kind}, {color}, 2 pieces", {"kind": kind, "color": None if color == "bulk" else color}

    extractor = train_catalog(generate_product, {"kind": TEXT, "color": TEXT})
    assert list_accepted(extractor, "Elm Fir mug, bulk, 2 pieces") == ["mug"]
    assert list_accepted(extractor, "Elm Fir mug, pink, 2 pieces") == ["mug", "pink"]


@pytest.fixture(scope="module")
def french_brand_extractor():
    def generate_product(random):
        brand = " ".join(generate_word(random).title() for _ in range(random.randint(1, 2)))
        return f"casque. {brand} présente un casque léger.", {"brand": brand}

    return train_catalog(generate_product, {"brand": TEXT}, language="fr")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Zorvex présente un casque léger.", ["Zorvex"]),
        ("Le Creusor présente un casque léger.", ["Le Creusor"]),
        ("Une solution pour un casque léger.", []),
        ("Voici. Un casque léger.", []),
        ("Il présente un casque léger.", []),
        ("Notre atelier présente un casque léger.", []),
        ("Découvrez ce modèle très confortable.", []),
    ],
)
def test_sentence_opener_is_not_a_brand(french_brand_extractor, sentence, expected):
    assert list_accepted(french_brand_extractor, f"Elm Fir casque. {sentence}") == expected


@pytest.mark.parametrize(
    ("phrase", "expected"), [("blue", "blue"), ("navy blue", "navy"), ("Navy", "navy"), ("crimson", "red")]
)
def test_longest_allowed_synonym_wins(phrase, expected):
    def generate_product(random):
        return f"scarf in {(color := random.choice(COLORS))} for winter", {"color": color}

    allowed = {color: [] for color in COLORS} | {"navy": ["navy blue"], "red": ["crimson"]}
    extractor = train_catalog(generate_product, {"color": TEXT | {"allowed": allowed}})
    assert list_accepted(extractor, f"Elm Fir scarf in {phrase} for winter") == [expected]


@pytest.mark.parametrize(("cell_separator", "expected"), [("", "QX7731B"), ("-", "QX-7731-B")])
def test_identifier_is_written_as_in_the_cells(cell_separator, expected):
    def generate_product(random):
        parts = [generate_word(random)[:2].upper(), str(random.randint(100, 9999)), random.choice("ABC")]
        return f"fan {'-'.join(parts)} with 3 blades", {"mpn": cell_separator.join(parts)}

    extractor = train_catalog(generate_product, {"mpn": TEXT})
    assert list_accepted(extractor, "Elm Fir fan QX-7731-B with 3 blades") == [expected]


@pytest.fixture(scope="module")
def multiple_extractor():
    def generate_product(random):
        *others, last = materials = random.sample(MATERIALS, random.randint(1, 3))
        listing = f"{', '.join(others)} and {last}" if others else last
        return f"bag made of {listing}. Wipe clean.", {"materials": "; ".join(materials)}

    return train_catalog(generate_product, {"materials": TEXT | {"multiple": True, "separator": ";"}})


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("wool", ["wool"]),
        ("stainless steel, wool and cotton", ["cotton", "stainless steel", "wool"]),
        ("wool and hemp", ["hemp", "wool"]),
        ("wool, cotton and wool", ["cotton", "wool"]),
        ("wool and cotton, without leather", ["cotton", "wool"]),
    ],
)
def test_multiple_attribute_has_one_row_for_each_value(multiple_extractor, listing, expected):
    assert list_accepted(multiple_extractor, f"Elm Fir bag made of {listing}. Wipe clean.") == expected
