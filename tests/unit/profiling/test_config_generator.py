import csv
from pathlib import Path
from random import Random

import pytest
import yaml

from latexspark.catalog.synthetic import generate_products
from latexspark.config import load_config
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError
from latexspark.profiling.config_generator import generate_config
from latexspark.profiling.profile import profile_catalog
from latexspark.profiling.sample import build_sample_frame

CASES_DIRECTORY = Path(__file__).parents[2] / "data" / "drafts"


def read_rows(name):
    with (CASES_DIRECTORY / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def draft_config(tmp_path):
    def generate_from_rows(rows):
        text = generate_config(
            profile_catalog(build_sample_frame(rows), SourceConfig(source=str(tmp_path / "a, b: #1.csv")), len(rows))
        )
        (tmp_path / "config.yaml").write_text(text, "utf-8")
        config = load_config(tmp_path / "config.yaml")
        assert config.catalog.source == str(tmp_path / "a, b: #1.csv")
        return (
            config.catalog,
            {name: attribute.unit or attribute.type for name, attribute in config.attributes.items()},
            text,
        )

    return generate_from_rows


def test_synthetic_catalog(draft_config):
    products = generate_products(500)[0]
    catalog, units, text = draft_config(products.fillna("N/A").to_dict("records"))
    assert (catalog.id, catalog.text, catalog.language, catalog.placeholders) == (
        ["id"],
        ["title", "description"],
        "en",
        ["n/a"],
    )
    assert units == {"capacity": "l", "weight": "kg", "power": "W", "colour": "categorical"}
    assert f"{products.weight.isna().mean():.0%} empty" in text
    assert "year" in text.partition("no column covers")[2]


def test_units_come_from_cells_names_unit_columns_and_text(draft_config):
    yaml_syntax_name = 'zoom: "x"\nmodel: /tmp # ]'
    rows = [
        {
            "pays": ["FR", "BE"][index % 2],
            "sku": index // 2,
            "bullets": [
                f"Cette étagère est large de {20 + index} pouces et pèse {index + 1},5 kg",
                f"Lot de {index % 7 + 2}, {index + 3} W",
            ],
            "nom": f"Belle lampe pour la maison avec une loupe {index % 5 + 2}x",
            "photo": f"https://example.com/images/of/the/product/{index}.jpg",
            "prix": 1000.37 + index % 9,
            "Catégorie": "abc"[index % 3],
        }
        | (
            {
                "largeur": round((20 + index) * 2.54, 1),
                "specs": [{"name": "poids", "value": 1000 * index + 1500, "unit": "g"}],
                "Puissance (kW)": f"{(index + 3) / 1000:.2E}",
                "lot": index % 7 + 2,
                yaml_syntax_name: f"{index % 5 + 2}x",
            }
            if index % 3
            else {}
        )
        | ({"rare": "12 V"} if index == 0 else {})
        for index in range(60)
    ]
    catalog, units, text = draft_config(rows)
    assert (catalog.id, catalog.text, catalog.language, catalog.category) == (
        ["pays", "sku"],
        ["nom", "bullets"],
        "fr",
        "Catégorie",
    )
    assert units == {
        "largeur": "cm",
        "specs.poids.value": "g",
        "Puissance (kW)": "kW",
        "lot": "count",
        yaml_syntax_name: "x",
    }
    assert "unit_column: specs.poids.unit" in text
    assert "# rare: {unit: V}" in text
    assert "shows a unit: [prix]" in text


def test_suggestions_are_ordered_by_fill_count_and_language_column_is_found(draft_config):
    rows = [
        {
            "id": index,
            "locale": "de-DE",
            "title": f"Topf {index + 1} kg {index + 5} l",
            "a": f"{index + 1} kg" * (index > 5),
            "b": f"{index + 5} l" * (index < 9),
        }
        for index in range(40)
    ]
    catalog, units, _ = draft_config(rows)
    assert (catalog.language_column, catalog.language, list(units)) == ("locale", "de_DE", ["b", "a"])


def test_catalog_without_attributes_gets_a_comment(draft_config):
    _, units, text = draft_config([{"id": index, "title": f"A red kettle of {index} litres"} for index in range(9)])
    assert units == {}
    assert "No column has values" in text


@pytest.mark.parametrize(
    ("row", "message"), [({"id": 1}, "No column holds product text"), ({"title": "A"}, "id column")]
)
def test_missing_id_or_text_column_raises(draft_config, row, message):
    with pytest.raises(InputError, match=message):
        draft_config([row] * 30)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("variant_rows_weight.csv", {"Variant Grams": "g"}), ("variant_rows_length.csv", {"Length (cm)": "cm"})],
)
def test_option_values_of_variant_rows_are_text(draft_config, name, expected):
    catalog, units, _ = draft_config(read_rows(name))
    assert (catalog.id, set(catalog.text), units) == (
        ["Variant SKU"],
        {"Title", "Option1 Value", "Body (HTML)"},
        expected,
    )


@pytest.mark.parametrize("name", ["scientific_ids_distinct.csv", "scientific_ids_duplicated.csv"])
def test_ids_in_scientific_notation_raise(draft_config, name):
    with pytest.raises(InputError, match=r"'ean' holds ids such as 5\.01234E\+12"):
        draft_config(read_rows(name))


def test_intact_id_column_is_preferred_to_one_in_scientific_notation(draft_config):
    rows = [row | {"sku": f"A{index}"} for index, row in enumerate(read_rows("scientific_ids_distinct.csv"))]
    assert draft_config(rows)[0].id == ["sku"]


def test_types_of_columns_without_quantities(draft_config):
    random, rows = Random(0), []
    for index in range(200):
        garment, fabrics = random.choice(["parka", "bikini"]), random.sample(["Wool", "Silk", "Linen"], index % 2 + 1)
        maker, (is_vegan, is_lined, is_stretchy) = (
            "".join(random.choices("bcdfghkmo", k=7)),
            random.choices([0, 1], k=3),
        )
        features = ["vegan"] * is_vegan + ["has a lining"] * is_lined + [["non-stretch", "stretch"][is_stretchy]]
        cells = {
            "maker": maker,
            "season": {"parka": "Winter", "bikini": "Summer"}[garment],
            "fabrics": "; ".join(fabrics),
            "blend": fabrics,
            "vegan": is_vegan,
            "lined": "Has a lining" if is_lined else "NA",
            "fit": "Stretch" if is_stretchy else "Non Stretch",
            "warehouse": random.choice(["North", "South"]),
            "published": "TRUE",
        }
        title = f"The {garment} by {maker}, made of {' and '.join(fabrics)}, {', '.join(features)}"
        rows.append({"id": index, "title": title} | (cells if index % 5 else {}))
    catalog, _, text = draft_config(rows)
    assert yaml.safe_load(text)["attributes"] == {
        "season": {"type": "categorical"},
        "fabrics": {"type": "categorical", "multiple": True},
        "blend": {"type": "categorical", "multiple": True},
        "vegan": {"type": "boolean"},
        "lined": {"type": "boolean", "true_values": ["Has a lining"], "false_values": ["NA"]},
        "fit": {"type": "boolean", "true_values": ["Stretch"], "false_values": ["Non Stretch"]},
    }
    assert "# maker: {type: text}" in text
    assert catalog.placeholders == []
