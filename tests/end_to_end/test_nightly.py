import json
import os
from random import Random

import pytest

from latexspark.catalog.synthetic import generate_products
from latexspark.spark.run import change_journal
from tests.support.editable_catalog import EditableCatalog

pytestmark = pytest.mark.end_to_end

SEEDS = range(int(os.environ.get("NIGHTLY_SEEDS", 1)))


def apply_random_edits(catalog, random):
    """Every kind of edit, each to a few products. Ids are drawn from a small range, so deleted ones come back."""
    replacements = json.loads(generate_products(20, random.randrange(1000))[0].to_json(orient="records"))
    products = catalog.products

    def add_sibling(product):
        other = random.choice(products)
        other["parent"] = other["parent"] or f"F{random.randrange(5)}"
        product.update(parent=other["parent"], description=other["description"])

    edits = [
        lambda product: product.update(title=random.choice(replacements)["title"]),
        lambda product: product.update(description=random.choice([None, random.choice(replacements)["description"]])),
        lambda product: product.update(weight=random.choice([None, "2 kg", "heavy", "1 - 2 kg"])),
        lambda product: product.update(category=random.choice([None, "kitchen", "garden"])),
        lambda product: product.update(category=product["parent"], parent=product["category"]),
        lambda product: product.update(language=random.choice(["en", "fr", "no such"])),
        lambda product: product.update(id=None),
        lambda product: products.append(dict(product)),
        lambda product: products.append(product | random.choice(replacements) | {"id": f"P{random.randrange(140):05}"}),
        lambda product: products.remove(product),
        add_sibling,
    ]
    for edit in random.sample(3 * edits, 3 * len(edits)):
        special_cases = [product for product in products if product["parent"] or products.count(product) > 1]
        edit(random.choice(special_cases if special_cases and random.random() < 0.4 else products))


@pytest.mark.parametrize("seed", SEEDS)
def test_incremental_runs_after_random_edits_equal_a_full_run(spark, tmp_path, model_directory, seed, monkeypatch):
    monkeypatch.setattr(change_journal, "COMPACTION_INTERVAL", 2)
    catalog, random = EditableCatalog(spark, tmp_path, model_directory), Random(seed)
    attributes = catalog.config["attributes"]
    apply_random_edits(catalog, random)
    catalog.run_backfill()

    attributes["power"]["categories"] = ["kitchen"]
    attributes["weight"]["max"] = random.uniform(2, 5)
    run = catalog.run_backfill()
    assert run["redone"] == run["products"]

    for _ in range(2):
        apply_random_edits(catalog, random)
        catalog.config["min_confidence"] = random.choice([0.2, 0.9, 0.99])
        attributes[random.choice(list(attributes))]["min_confidence"] = random.random()
        run = catalog.run_backfill()
        assert 0 < run["redone"] < run["products"] / 2
    assert catalog.read_results() == catalog.compute_full_results()
    assert {"null_id", "duplicate_id"} <= dict(run["rejects"]).keys()


def test_nothing_is_redone_unless_it_changed_and_a_threshold_only_moves_accepted(spark, tmp_path, model_directory):
    catalog = EditableCatalog(spark, tmp_path, model_directory)
    catalog.config["attributes"]["weight"]["max"] = 4
    selection = {"where": "id < 'P00100'"}
    first = catalog.run_backfill(**selection)
    versions, before = catalog.read_versions(), catalog.read_rows("extractions")
    assert (first["products"], first["redone"], first["input_version"], first["error"]) == (100, 100, 0, None)
    assert first["model_id"] == model_directory.name
    assert json.loads(first["config"])["attributes"]["weight"]["max"] == 4
    assert dict(first["seconds"])["Extracting"] > 0
    assert all(0 < entry["f1"] <= 1 for entry in first["attributes"])
    fillable = sum(row["accepted"] and row["status"] == "missing" for row in before)
    assert sum(entry["can_fill"] for entry in first["attributes"]) == fillable > 0

    catalog.products[110]["title"] = "Kettle outside the slice, 2 l"
    second = catalog.run_backfill(**selection)
    assert (second["redone"], second["input_version"], catalog.read_versions()) == (0, 1, versions)
    assert "Writing the report" in dict(first["seconds"]).keys() - dict(second["seconds"])

    threshold = catalog.config["min_confidence"] = sorted(row["confidence"] for row in before)[len(before) // 2]
    assert catalog.run_backfill(**selection)["redone"] == 0
    assert catalog.read_versions() == versions | {"extractions": versions["extractions"] + 1}
    for row in before:
        if row["reason"] in (None, "low_confidence"):
            row["accepted"] = row["confidence"] >= threshold
            row["reason"] = None if row["accepted"] else "low_confidence"
    assert {row["reason"] for row in before} >= {None, "low_confidence", "above_max"}
    assert sorted(map(repr, catalog.read_rows("extractions"))) == sorted(map(repr, before))
