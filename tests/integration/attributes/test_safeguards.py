"""Look-alikes, unfamiliar products, marks and the evidence gate, through training and extraction."""

import random

import pandas as pd
import pytest

from latexspark import Extractor, InputError, train_extractor
from latexspark.attributes.extraction import BatchExtractor
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.config import load_config
from latexspark.report.coverage import estimate_applicable_fractions
from latexspark.report.explanation import explain_product

CONFIG = {
    "catalog": {"id": "id", "text": ["title", "description"]},
    "attributes": {"weight": {"unit": "kg"}, "usb_ports": {"type": "count"}},
    "training": {"max_epochs": 1},
}
BRANDS = ["Aldo", "Birch", "Cedar", "Dune", "Elm"]


def generate_desks(count, *, empty_wordings=()):
    """Every third desk has an empty cell, and one of `empty_wordings` if there are any."""
    generator, rows = random.Random(0), []
    for index in range(count):
        weight, port_count, is_empty = generator.randint(8, 40), generator.randint(1, 4), index % 3 == 0
        wordings = empty_wordings if is_empty and empty_wordings else ["Weighs {} kg", "Light at {} kg"]
        rows.append(
            {
                "id": str(index),
                "title": f"{generator.choice(BRANDS)} {generator.choice(['Oak', 'Pine', 'Steel'])} Standing Desk",
                "description": f"{generator.choice(wordings).format(weight)}. {port_count} USB ports. Easy assembly.",
                "weight": None if is_empty else weight,
                "usb_ports": None if is_empty else port_count,
            }
        )
    return pd.DataFrame(rows)


def build_product(description, title="Aldo Oak Standing Desk"):
    return pd.DataFrame({"id": ["new"], "title": [title], "description": [description]})


def extract_row(extractor, attribute, *texts):
    rows = extractor.extract(build_product(*texts))
    return next(rows[rows["attribute"] == attribute].itertuples(), None)


def extract_accepted(extractor, attribute, *texts):
    row = extract_row(extractor, attribute, *texts)
    return row.value if row and row.accepted else None


def explain_weight(extractor, description):
    product, _ = build_product_batch(build_product(description), extractor.config, {})
    return explain_product(BatchExtractor(extractor.serialized_model, extractor.config, ["weight"]), product)[0].verdict


@pytest.fixture(scope="module")
def desk_extractor():
    return train_extractor(generate_desks(360, empty_wordings=["Shoulders {} kg", "Desk weight: {} kg"]), CONFIG)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Weighs 20 kg.", 20),
        ("Desk weight: 20 kg.", 20),  # never confirmed, but it names the attribute
        ("Shoulders 20 kg.", None),  # never confirmed, and in no lexicon
        ("Can bear 20 kg.", None),  # never seen
        ("Weighs less than 20 kg.", None),
        ("20 kg counterweight sold separately.", None),
        ("Max load 30 kg. Weighs 20 kg.", 20),
        ("Weighs 2000 kg.", None),
    ],
)
def test_only_the_own_weight_is_accepted(desk_extractor, description, expected):
    assert extract_accepted(desk_extractor, "weight", description) == expected


@pytest.mark.parametrize(("description", "expected"), [("3 USB ports.", 3), ("3 audio ports.", None)])
def test_a_count_needs_its_customary_name(desk_extractor, description, expected):
    assert extract_accepted(desk_extractor, "usb_ports", description) == expected


def test_a_product_of_another_kind_is_out_of_distribution(desk_extractor):
    row = extract_row(desk_extractor, "weight", "Weighs 20 kg.", "Barker Adult Dog Food, Chicken Flavour, Large Breed")
    assert (row.reason, row.confidence < 0.1) == ("out_of_distribution", True)


def test_a_new_brand_and_model_of_a_known_kind_is_filled(desk_extractor):
    texts = "Handsome walnut veneer. Weighs 20 kg.", "Zephyr Quantum Ergomax Standing Desk"
    assert extract_accepted(desk_extractor, "weight", *texts) == 20


def test_a_new_category_needs_more_resemblance():
    config = CONFIG | {"catalog": CONFIG["catalog"] | {"category": "category"}}
    extractor = train_extractor(generate_desks(90).assign(category="desks"), config)
    lamp = build_product("Weighs 20 kg. Dimmable warm bulb with linen shade.", "Lumo Brass Standing Desk Lamp")
    products = [lamp.assign(category="desks"), lamp.assign(category="lamps"), generate_desks(1).assign(category="sale")]
    is_accepted = [extractor.extract(product)["accepted"].any() for product in products]
    assert is_accepted == [True, False, True]


def test_a_cue_that_cells_confirm_is_trusted():
    desks = generate_desks(90)
    desks["description"] = desks["description"].str.replace("Light at", "Shipping weight")
    assert extract_accepted(train_extractor(desks, CONFIG), "weight", "Shipping weight 20 kg.") == 20


def test_a_default_cell_does_not_teach_boilerplate():
    desks = generate_desks(150)
    desks["description"] += " Surcharge from 5 kg."
    desks.loc[desks.index % 5 > 0, "weight"] = 5
    extractor = train_extractor(desks, CONFIG)
    assert extract_accepted(extractor, "weight", "Weighs 20 kg. Surcharge from 5 kg.") == 20


def test_a_small_clean_catalog_is_verified():
    rows = train_extractor(desks := generate_desks(30), CONFIG).extract(desks)
    assert rows["accepted"].sum() == 2 * len(desks)


def test_explain_names_the_evidence_against_a_value(desk_extractor):
    assert explain_weight(desk_extractor, "Weighs less than 20 kg.") == "left: it is part of a comparison"


def test_coverage_counts_only_products_like_the_labelled_ones(desk_extractor):
    frame = pd.concat([build_product("Weighs 9 kg."), build_product("Soft cuddly toy.", "Plush Teddy Bear")])
    products, _ = build_product_batch(frame, desk_extractor.config, {})
    assert estimate_applicable_fractions(desk_extractor.serialized_model.deserialize(), products)["weight"] == 0.5


def test_a_precision_beyond_the_evidence_is_unverified_and_says_what_would_verify_it(desk_extractor):
    config = load_config(CONFIG | {"min_precision": 0.999}, require_source=False)
    extractor = Extractor(desk_extractor.serialized_model, config)
    assert extract_row(extractor, "weight", "Weighs 20 kg.").reason == "unverified"
    assert explain_weight(extractor, "Weighs 20 kg.").endswith("; mark 760 fills")


def train_with_mark(tmp_path, wording, verdict, apply_to_similar):
    """Desk 0 and a few others have `wording`, too few for their empty cells to be evidence."""
    desks = generate_desks(60)
    desks.loc[[0, 3, 6], "description"] = wording
    sheet = tmp_path / "marked.csv"
    sheet.write_text(f"id,attribute,value,verdict,apply_to_similar\n0,weight,20,{verdict},{apply_to_similar}\n")
    return train_extractor(desks, CONFIG | {"corrections": str(sheet)})


@pytest.mark.parametrize(("apply_to_similar", "reason"), [("", "low_confidence"), ("yes", "marked_wrong")])
def test_a_wrong_mark_rejects_values_with_the_same_wording_only(tmp_path, apply_to_similar, reason):
    extractor = train_with_mark(tmp_path, "Crate 20 kg.", "wrong", apply_to_similar)
    assert extract_row(extractor, "weight", "Crate 25 kg.").reason == reason
    assert extract_accepted(extractor, "weight", "Box 25 kg.") == 25


@pytest.mark.parametrize(("apply_to_similar", "expected"), [("", None), ("yes", 25)])
def test_a_right_group_mark_overrides_a_cue(tmp_path, apply_to_similar, expected):
    extractor = train_with_mark(tmp_path, "Gross weight 20 kg.", "right", apply_to_similar)
    row = extract_row(extractor, "weight", "Gross weight 25 kg.")
    assert (row.value if row.confidence > 0.9 else None) == expected


def test_an_unknown_group_answer_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="apply_to_similar is 'maybe'"):
        train_with_mark(tmp_path, "Crate 20 kg.", "wrong", "maybe")
