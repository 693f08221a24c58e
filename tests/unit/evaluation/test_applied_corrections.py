"""The effect of a correction sheet on labels, aliases and extractions."""

import pandas as pd

from latexspark import Extractor
from latexspark.attributes import cells
from latexspark.attributes.annotation import Annotator
from latexspark.attributes.attribute import Alias, resolve_attributes
from latexspark.attributes.numeric.aliases import find_refuted_aliases
from latexspark.attributes.numeric.conversion import ConverterCache
from latexspark.attributes.registry import AttributeTypes
from latexspark.catalog.batch import split_product_batches
from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.catalog.synthetic import generate_products
from latexspark.evaluation.correction_sheet import read_corrections

WATTS = Alias("power", "en", "w", "dw", 50, 50, 1.0, exclusive=True, built_in=True)


def build_products(config, *rows):
    frame = pd.DataFrame(rows, columns=["id", "title", "power"]).assign(description=None)
    return build_product_batch(frame, config, read_corrections(config))[0]


def annotate_products(config, *rows):
    annotator = Annotator(resolve_attributes(config.attributes, "en"), [WATTS])
    return annotator(build_products(config, *rows))["labels"].to_pylist()


def test_correct_value_replaces_the_cell_as_label(create_corrected_config):
    title = "Blender 500 W, motor 900 W"
    ((label,),) = annotate_products(create_corrected_config([("a", "power", "", "", "900")]), ("a", title, "500 W"))
    assert (label["origin"], label["value"]) == ("correction", 900)
    assert [title[span["start"] : span["end"]] for span in label["spans"]] == ["900 W"]


def test_wrong_value_is_no_label_from_a_cell_or_an_exclusive_alias(create_corrected_config):
    config = create_corrected_config([("a", "power", "500", "wrong", ""), ("b", "power", "500", "wrong", "")])
    labels = annotate_products(config, ("a", "Fits 500 W", "500 W"), ("b", "Fits 500 W", None), ("c", "Is 500 W", None))
    origins = [[label["origin"] for label in product_labels] for product_labels in labels]
    assert origins == [["marked_wrong"], ["marked_wrong"], ["exclusive"]]


def test_alias_of_a_wrong_fill_is_refuted(create_corrected_config):
    config = create_corrected_config([("a", "power", "500", "wrong", "")])
    aliases = [WATTS, WATTS._replace(alias="kw", factor=1000.0), WATTS._replace(language="fr")]
    attributes = resolve_attributes(config.attributes, "en")
    (batch,) = split_product_batches(build_products(config, ("a", "2 kW kettle, keeps warm at 500W", None)))
    corrections = cells.read_corrections(batch, AttributeTypes(attributes))
    assert find_refuted_aliases(batch, corrections, ConverterCache(attributes, aliases)) == [WATTS]


def test_judgments_override_the_model(create_corrected_config, model_directory, extractor):
    frame = generate_products(40)[0]
    accepted = extractor.extract(frame).query("accepted")
    wrong, right, replaced = list(accepted[accepted["attribute"] == "power"].itertuples())[:3]
    colour = next(accepted[accepted["attribute"] == "colour"].itertuples())
    rows = [
        (wrong.id, "power", wrong.value, "wrong", ""),
        (right.id, "power", right.value, "right", ""),
        (replaced.id, "power", "", "", "1"),
        (colour.id, "colour", colour.text_value.upper(), "n", ""),
    ]
    corrected = Extractor.load(model_directory, create_corrected_config(rows)).extract(frame)
    actual = corrected.set_index(["id", "attribute"]).loc[[row[:2] for row in rows]]
    assert actual["reason"].fillna("").tolist() == ["marked_wrong", "", "", "marked_wrong"]
    assert actual["value"][actual["accepted"]].tolist() == [right.value, 1]
    assert corrected["accepted"].sum() == len(accepted) - 2
