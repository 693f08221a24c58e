import re
from functools import cache

import pandas as pd
import pytest
import yaml

from latexspark import Extractor, InputError, train_extractor
from latexspark.attributes.extraction import BatchExtractor
from latexspark.catalog.synthetic import DEMO_ATTRIBUTES, generate_demo_products
from latexspark.config import load_config
from latexspark.report.explanation import explain_product
from latexspark.report.page import render_report
from latexspark.report.statistics import CATALOG, ReportStatistics
from tests.support.frames import build_batch, build_frame, create_config, generate_catalog, list_rows
from tests.support.report_statistics import build_value_counts

COLOURS = {
    "Grey": ["grey", "grey", "gray"],
    "Blue": ["blue"],
    "Navy Blue": ["navy blue"],
    "Red": ["red", "red", "crimson"],
}
SEASONS = {"parka": "Winter", "fleece": "Winter", "bikini": "Summer", "sandals": "Summer"}
FABRICS = ["Cotton", "Wool", "Silk", "Linen"]
ATTRIBUTES = {
    "colour": {"type": "categorical"},
    "season": {"type": "categorical"},
    "fabrics": {"type": "categorical", "multiple": True},
    "origin": {"type": "categorical"},
}


def generate_product(random):
    colour, garment = random.choice(list(COLOURS)), random.choice(list(SEASONS))
    fabrics = random.sample(FABRICS, random.randint(1, 2))
    cells = {
        "colour": random.choice([colour, colour, colour, f"{colour.upper()} "]),
        "season": SEASONS[garment],
        "fabrics": ";".join(fabrics),
        "origin": "China" if random.random() < 0.93 else "Peru",  # which nothing in the text shows
    }
    return f"{garment} in {random.choice(COLOURS[colour])} shade, made of {' and '.join(fabrics).lower()}", cells


@cache
def train_garment_extractor():
    frame = generate_catalog(generate_product, 400)[0]
    frame.loc[[1, 2], ["title", "colour"]] = ["Elm Fir parka in teal shade, made of wool", "Teal"]
    return train_extractor(frame, create_config(ATTRIBUTES))


def extract_rows(title, attribute, extractor=None, **cells):
    rows = (extractor or train_garment_extractor()).extract(build_frame([title], **{k: [v] for k, v in cells.items()}))
    return rows[rows["attribute"] == attribute]


def extract_values(title, attribute, extractor=None):
    rows = extract_rows(title, attribute, extractor)
    return sorted(rows[rows["accepted"]]["text_value"])


def reconfigure(**attributes):
    return Extractor(train_garment_extractor().serialized_model, create_config(ATTRIBUTES | attributes))


@pytest.mark.parametrize(
    ("mention", "expected"),
    [("GREY", "Grey"), ("gray", "Grey"), ("crimson", "Red"), ("navy-blue", "Navy Blue"), ("teal", "Teal")],
)
def test_stated_value_has_the_usual_spelling_and_its_span(mention, expected):
    title = f"Oak Elm parka in {mention} shade, made of wool"
    (row,) = extract_rows(title, "colour").itertuples()
    assert (row.text_value, row.accepted, row.basis) == (expected, True, "stated")
    assert title[int(row.start) : int(row.end)] == mention


def test_synonyms_are_mined_but_words_that_imply_a_class_are_not():
    aliases = train_garment_extractor().serialized_model.metadata.aliases
    assert {(each.alias, each.text_value) for each in aliases if each.origin == "text"} == {
        ("gray", "Grey"),
        ("crimson", "Red"),
    }
    assert [each.alias for each in aliases if each.origin == "separator"] == [";"]


def test_inferred_value_has_evidence_but_no_span():
    (row,) = extract_rows("Oak Elm bikini in red shade, made of silk", "season").itertuples()
    assert (row.text_value, row.accepted, row.basis, pd.isna(row.start)) == ("Summer", True, "inferred", True)
    assert row.evidence.startswith("bikini")


def test_infer_false_rejects_inferred_values_without_training_again():
    extractor = reconfigure(season={"type": "categorical", "infer": False})
    rows = extract_rows("Oak Elm bikini in red shade, made of silk", "season", extractor)
    assert list_rows(rows[["text_value", "reason"]]) == [["Summer", "not_stated"]]


@pytest.mark.parametrize("title", ["", None, "!!!", "Lorem ipsum dolor", "Elm Fir", "made of", "Ceramic mug, 300 ml"])
def test_uninformative_text_gets_no_value(title):
    assert not train_garment_extractor().extract(build_frame([title]))["accepted"].any()


def test_base_rate_alone_gives_no_value():
    frame = generate_catalog(generate_product, 500)[0][400:]
    rows = train_garment_extractor().extract(frame)
    assert not rows[rows["attribute"] == "origin"]["accepted"].any()


@pytest.mark.parametrize(
    ("ending", "expected"),
    [("made of wool and silk", ["Silk", "Wool"]), ("made of linen, with no wool", ["Linen"]), ("wool-free", [])],
)
def test_multiple_attribute_has_a_row_for_each_value_that_is_not_negated(ending, expected):
    assert extract_values(f"Oak Elm parka in red shade, {ending}", "fabrics") == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("wool; SILK;Wool", ["agrees", "agrees"]),
        (["Wool", "Silk"], ["agrees", "agrees"]),
        ("Wool", ["conflicts", "agrees"]),
    ],
)
def test_status_ignores_order_and_duplicates(cell, expected):
    rows = extract_rows("Oak Elm parka in red shade, made of wool and silk", "fabrics", fabrics=cell)
    assert rows.sort_values("text_value")["status"].tolist() == expected


def test_corrections_of_a_multiple_cell_apply_to_single_values(tmp_path):
    (tmp_path / "marks.csv").write_text(
        "id,attribute,value,verdict,correct_value\n0,fabrics,Wool,right,\n0,fabrics,Silk,wrong,linen;cotton\n"
    )
    config = create_config(ATTRIBUTES).model_dump() | {"corrections": str(tmp_path / "marks.csv")}
    extractor = Extractor(train_garment_extractor().serialized_model, load_config(config, require_source=False))
    rows = extract_rows("Oak Elm parka in red shade, made of wool and silk", "fabrics", extractor)
    assert sorted(list_rows(rows[["text_value", "basis", "reason"]])) == [
        ["Cotton", "correction", None],
        ["Linen", "correction", None],
        ["Silk", "stated", "marked_wrong"],
        ["Wool", "stated", None],
    ]
    assert (rows[rows["accepted"]]["confidence"] == 1).all()


def test_allowed_merges_and_rejects_classes_without_training_again():
    extractor = reconfigure(fabrics={"type": "categorical", "multiple": True, "allowed": {"Animal": ["wool", "silk"]}})
    rows = extract_rows("Oak Elm parka in red shade, made of wool and silk and linen", "fabrics", extractor)
    assert sorted(list_rows(rows[["text_value", "reason"]])) == [["Animal", None], ["Linen", "not_allowed"]]


def test_allowed_class_needs_no_cell():
    allowed = {"Grey": ["gray"], "Blue": [], "Navy Blue": [], "Red": ["crimson"], "Green": ["olive"]}
    config = create_config({"colour": {"type": "categorical", "allowed": allowed}})
    extractor = train_extractor(generate_catalog(generate_product)[0], config)
    assert extract_values("Gum Elm parka in olive shade, made of wool", "colour", extractor) == ["Green"]


def test_changing_multiple_needs_a_new_model():
    with pytest.raises(InputError, match="learned fabrics with `multiple: true`"):
        extract_rows("parka", "fabrics", reconfigure(fabrics={"type": "categorical"}))


@pytest.mark.parametrize(
    ("language", "template", "mentions"),
    [
        ("fr", "robe {} en coton", {"Noir": "noire", "Vert": "verte", "Bleu": "bleue"}),
        ("es", "camisa {} de lino", {"Rojo": "roja", "Negro": "negra", "Blanco": "blanca"}),
        ("it", "scarpe {} in pelle", {"Nero": "nere", "Rosso": "rosse", "Giallo": "gialle"}),
        ("de", "{} Hemd aus Leinen", {"Rot": "rotes", "Grün": "grünes", "Blau": "blaues"}),
        ("zh", "{}纯棉衬衫", {"红色": "红色", "蓝色": "蓝色", "黑色": "黑色"}),
    ],
)
def test_inflected_mentions_state_their_class(language, template, mentions):
    def generate_inflected_product(random):
        colour = random.choice(list(mentions))
        return template.format(mentions[colour]), {"colour": colour}

    frame, expected = generate_catalog(generate_inflected_product, 60)
    rows = train_extractor(frame, create_config({"colour": {"type": "categorical"}}, language=language)).extract(frame)
    assert list_rows(rows[["text_value", "basis", "accepted"]]) == [
        [each, "stated", True] for each in expected["colour"]
    ]


def test_thousands_of_classes():
    makers = [
        f"Maker{chr(97 + index % 26)}{chr(97 + index // 26 % 26)}{chr(97 + index // 676)}x" for index in range(1_500)
    ]
    frame = build_frame([f"{product} by {maker}" for product in ("Lamp", "Desk") for maker in makers], maker=makers * 2)
    extractor = train_extractor(frame, create_config({"maker": {"type": "categorical"}}))
    rows = extractor.extract(build_frame([f"Large desk by {maker.lower()}" for maker in makers]))
    assert rows[rows["accepted"]]["text_value"].tolist() == makers


def test_explanation_has_each_value_and_the_words_behind_an_inferred_one():
    extractor = train_garment_extractor()
    product = build_batch(build_frame(["Oak Elm bikini in red shade, made of wool and silk"]), extractor.config)
    rows = explain_product(BatchExtractor(extractor.serialized_model, extractor.config), product)
    mentions = {row.value: row.mention for row in rows if row.verdict == "TAKEN"}
    assert mentions.keys() == {"Red", "Summer", "Silk", "Wool"}
    assert mentions["Summer"].startswith("(inferred from: bikini")


def test_product_that_lacks_the_attribute_gets_no_value():
    def generate_mixed_product(random):
        neck, finish = random.choice(["Round", "Square"]), random.choice(["plain", "striped"])
        if random.random() < 0.4:
            return f"ceramic mug, {finish}, {neck.lower()} handle", {"finish": finish, "neck": None}
        return f"cotton shirt, {finish}, {neck.lower()} neck", {"finish": finish, "neck": neck}

    frame, expected = generate_catalog(generate_mixed_product)
    config = create_config({"neck": {"type": "categorical"}, "finish": {"type": "categorical"}})
    rows = train_extractor(frame, config).extract(frame)
    rows = rows[rows["accepted"] & (rows["attribute"] == "neck")]
    assert dict(zip(rows["id"], rows["text_value"], strict=True)) == expected["neck"].dropna().to_dict()


def test_demo_catalog_is_filled_correctly():
    frame, expected = generate_demo_products(400)
    config = create_config(yaml.safe_load(DEMO_ATTRIBUTES), text=["title", "description"])
    rows = train_extractor(frame, config).extract(frame)
    expected = expected.assign(
        dishwasher_safe=expected["dishwasher_safe"].map({"Yes": "true", "No": "false"}),
        controls=expected["controls"].str.split(", "),
    )
    expected_rows = expected.melt("id", list(config.attributes)).explode("value").dropna()
    actual = set(map(tuple, list_rows(rows[rows["accepted"]][["id", "attribute", "text_value"]])))
    assert actual == set(map(tuple, list_rows(expected_rows)))


def test_report_has_confused_classes_synonyms_and_single_values():
    frame = generate_catalog(generate_product, 300)[0]
    frame.loc[frame.index[frame["colour"] == "Navy Blue"][:3], "colour"] = "Blue"
    extractor = train_extractor(frame, create_config(ATTRIBUTES))
    model, statistics = extractor.serialized_model.deserialize(), ReportStatistics(product_count=len(frame))
    statistics.value_counts["fabrics", CATALOG] = build_value_counts(("Wool;Silk", 5))
    html = render_report(statistics, model, extractor.config, ATTRIBUTES)
    assert model.list_confusions(0) == [("Blue", "Navy Blue", 3)]
    assert re.search(r">Blue<td[^>]*>Navy Blue<td[^>]*>3<", html)
    assert re.search(r"<code>crimson</code>.*>Red<", html)
    assert ">silk<" in html
