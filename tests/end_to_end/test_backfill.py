from pathlib import Path

import pandas as pd
import pytest
import yaml
from deltalake import DeltaTable

import latexspark
from latexspark.attributes.pipeline import mine_aliases
from latexspark.catalog.synthetic import generate_products
from latexspark.cli import main
from latexspark.spark.run.context import start_run
from latexspark.spark.stages.mine_aliases import SparkMiningSource
from latexspark.spark.stages.training_inputs import TrainingInputs

NUMERIC = {"capacity": {"unit": "l"}, "weight": {"unit": "kg"}, "power": {"unit": "W"}}


def read_table(directory):
    rows = DeltaTable(str(directory)).to_pyarrow_dataset().to_table().to_pandas()
    return rows.sort_values([name for name in ("id", "attribute") if name in rows], ignore_index=True)


def write_config(directory, source="products.parquet", attributes=NUMERIC, **catalog):
    catalog |= {"source": source, "id": "id", "text": ["title", "description"]}
    path = directory / f"{Path(source).name}.yaml"
    path.write_text(yaml.safe_dump({"catalog": catalog, "attributes": attributes, "training": {"max_epochs": 1}}))
    return path


@pytest.fixture(scope="module")
def completed_job(spark, tmp_path_factory):
    directory, (catalog, expected) = tmp_path_factory.mktemp("completed_job"), generate_products(400)
    catalog.loc[0, "weight"] = "heavy"
    catalog.to_parquet(directory / "products.parquet")
    result = latexspark.backfill(spark, write_config(directory), output=directory / "out")
    return directory, catalog, expected.set_index("id"), result


@pytest.mark.compatibility
def test_backfill_fills_what_the_text_states(completed_job):
    directory, catalog, expected, result = completed_job
    rows = read_table(directory / "out/extractions")
    assert result.count() == len(rows)
    accepted = rows[rows["accepted"]]
    stated = [expected.at[row.id, row.attribute] for row in accepted.itertuples()]
    assert accepted["value"].tolist() == pytest.approx(stated)
    assert len(accepted) > 0.97 * expected[list(NUMERIC)].count().sum()
    assert set(accepted["status"]) >= {"missing", "agrees", "conflicts"}

    texts = catalog.set_index("id")
    mentions = [texts.at[row.id, row.field][row.start : row.end] for row in accepted.itertuples()]
    assert all(len(latexspark.find_quantities(mention.replace("wz", "W"))) == 1 for mention in mentions)
    assert any(mention.endswith(" wz") for mention in mentions)


def test_backfill_writes_aliases_annotations_and_rejects(completed_job):
    directory, catalog, _, _ = completed_job
    mined = read_table(directory / "out/aliases").query("alias == 'wz'")
    assert mined[["attribute", "language", "factor", "built_in"]].to_numpy().tolist() == [["power", "en", 1, False]]
    assert read_table(directory / "out/annotations")["id"].tolist() == catalog["id"].tolist()
    rejects = read_table(directory / "out/rejects")[["id", "attribute", "reason", "detail"]]
    assert rejects.to_numpy().tolist() == [["P00000", "weight", "unreadable_cell", "heavy"]]


def test_train_extractor_returns_the_model_that_backfill_trains(completed_job):
    directory, catalog, _, _ = completed_job
    (model_directory,) = (directory / "out/models").iterdir()
    assert latexspark.train_extractor(catalog, directory / "products.parquet.yaml").model_id == model_directory.name


def test_pandas_and_spark_agree_with_the_job(spark, completed_job):
    directory, catalog, _, _ = completed_job
    (model,) = (directory / "out/models").iterdir()
    extractor, stored = latexspark.Extractor.load(model), read_table(directory / "out/extractions").drop(columns="item")
    distributed = (
        extractor.transform(spark.read.parquet(str(directory / "products.parquet")).repartition(3))
        .toArrow()
        .to_pandas()
    )
    for rows in (extractor.extract(catalog), distributed):
        rows = rows.drop(columns="item").sort_values(["id", "attribute"], ignore_index=True)
        pd.testing.assert_frame_equal(rows, stored, atol=0.0011)


def test_separate_stages_on_a_long_table_in_csv_give_the_same_extractions(completed_job, capsys):
    directory, catalog, expected, _ = completed_job
    catalog[["id", "title", "description"]].to_csv(
        directory / "products.csv", sep=";", index=False, encoding="utf-8-sig"
    )
    catalog.melt("id", list(NUMERIC), "attribute").dropna().to_json(
        directory / "cells.jsonl", orient="records", lines=True
    )
    expected["power"].rename("answers").to_frame().assign(attribute="power").to_csv(directory / "answers.csv")
    arguments = [
        str(write_config(directory, "products.csv", values={"source": "cells.jsonl"})),
        "-o",
        str(directory / "staged"),
    ]
    for command in ("mine-aliases", "annotate", "train", "extract"):
        main([command, *arguments])
    pd.testing.assert_frame_equal(
        read_table(directory / "staged/extractions"), read_table(directory / "out/extractions"), atol=0.0011
    )

    capsys.readouterr()
    main(["evaluate", *arguments, "--answers", str(directory / "answers.csv")])
    line = next(line.split() for line in capsys.readouterr().out.splitlines() if "power" in line)
    assert (line[1], int(line[-1])) == ("100.0", expected["power"].count())


def test_a_misspelt_unit_is_refused_with_a_suggestion(spark, completed_job, tmp_path):
    config = write_config(tmp_path, str(completed_job[0] / "products.parquet"), {"weight": {"unit": "kilogrm"}})
    with pytest.raises(latexspark.InputError, match=r"weight\.unit: 'kilogrm' .* Did you mean 'kilogram'"):
        latexspark.backfill(spark, config, output=tmp_path / "out")


def test_a_sample_finds_the_aliases_of_the_whole_catalog(spark, tmp_path):
    """`pnd` is rare. `kg` is always right, but nine in ten of the products that use it have no weight."""
    titles = [f"crate, {10 + n % 70} {'pnd' if n % 750 == 0 else 'kg'}" for n in range(3000)]
    weights = [(10 + n % 70) * (0.45359237 if n % 750 == 0 else 1) if n % 10 == 0 else None for n in range(3000)]
    products = pd.DataFrame({"id": range(3000), "title": titles, "description": "", "weight": weights})
    products.to_parquet(tmp_path / "products.parquet")
    config = write_config(tmp_path, attributes={"weight": {"unit": "kg"}})
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | {"training": {"sample": 200}}))
    with start_run(config, tmp_path / "out", spark=spark) as run:
        inputs = TrainingInputs(run)
        aliases = mine_aliases(SparkMiningSource(inputs), inputs.attributes, run.config.training)
    assert {alias.alias: alias.exclusive for alias in aliases if alias.alias.isalpha()} == {"kg": False, "pnd": False}
