"""`report`, `sample`, `explain --id` and `init` on Spark, as a user goes through them."""

import re

import pandas as pd
import pytest
import yaml

from latexspark.cli import main
from latexspark.config import load_config
from latexspark.errors import InputError
from latexspark.spark.catalog.corrections import check_corrections_applied
from latexspark.spark.catalog.reader import read_catalog
from latexspark.spark.output.tables import OutputDirectory
from latexspark.spark.run.context import start_run
from latexspark.spark.stages.mine_aliases import SparkMiningSource
from latexspark.spark.stages.training_inputs import TrainingInputs


@pytest.fixture(scope="module")
def catalog(sample_config):
    return pd.read_parquet(load_config(sample_config).catalog.source)


@pytest.fixture(scope="module")
def job_directory(spark, catalog, sample_config, model_directory, tmp_path_factory):
    """A directory with a catalog whose ids are zero-padded, its config and its extractions."""
    directory = tmp_path_factory.mktemp("job")
    category = catalog.title.str.contains("Blender").map({True: "blenders", False: "others"})
    catalog.assign(id=catalog.id.str[1:], category=category).to_parquet(directory / "products.parquet")
    config = yaml.safe_load(sample_config.read_text()) | {"model": str(model_directory)}
    config["catalog"]["category"] = "category"
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    run_command(directory, "extract")
    return directory


def run_command(job_directory, command, *options, config="config.yaml"):
    main([command, str(job_directory / config), "-o", str(job_directory / "out"), *map(str, options)])


def read_fills(spark, job_directory):
    rows = spark.read.format("delta").load(str(job_directory / "out/extractions"))
    return rows.where("accepted and status = 'missing'").toArrow().to_pandas().set_index(["id", "attribute"])


def test_from_a_sample_to_measured_precision_and_fewer_fills(spark, job_directory, catalog, capsys):
    before = read_fills(spark, job_directory)
    run_command(job_directory, "sample", "--size", 8, "--attributes", "power")
    sheet = pd.read_csv(job_directory / "out/sample-1.csv", dtype=str, keep_default_na=False)
    sampled_cells = [(entry[1:], "power") for entry in sheet.id]
    assert sheet.category.value_counts().to_dict() == {"blenders": 4, "others": 4}
    assert sheet.value.str[1:].astype(float).tolist() == before.value[sampled_cells].tolist()
    assert sheet.evidence.str.contains(r"«[\d.,]+ ?(?:W|watts|kW|wz)»").all()
    assert sheet.drawn_from[:2].astype(int).sum() == len(before.xs("power", level=1))

    sheet["verdict"] = sheet.category.map({"blenders": "wrong", "others": "right"})
    pd.concat([sheet, sheet[:1].assign(id="7", drawn_from="")]).to_csv(
        job_directory / "marked.csv", index=False, sep=";"
    )
    with pytest.raises(SystemExit):
        run_command(job_directory, "sample", "--file", job_directory / "marked.csv")
    assert "may hold marks" in capsys.readouterr().err

    (job_directory / "marked.yaml").write_text((job_directory / "config.yaml").read_text() + "corrections: marked.csv")
    run_command(job_directory, "evaluate", config="marked.yaml")
    assert re.search(r"power +category blenders +\w+ +0\.0 +0\.0-49\.0 +4", capsys.readouterr().out)
    marked = load_config(job_directory / "marked.yaml")
    with pytest.raises(InputError, match="still accepts"):
        check_corrections_applied(OutputDirectory(spark, job_directory / "out").read("extractions"), marked)
    run_command(job_directory, "extract", config="marked.yaml")
    check_corrections_applied(OutputDirectory(spark, job_directory / "out").read("extractions"), marked)
    assert "1 ids that no product has, such as '7'" in capsys.readouterr().err
    after = read_fills(spark, job_directory)
    rejected = {cell for cell, verdict in zip(sampled_cells, sheet.verdict, strict=True) if verdict == "wrong"}
    assert set(before.index) - set(after.index) == rejected

    with start_run(job_directory / "marked.yaml", job_directory / "out", spark=spark) as run:
        (products,) = SparkMiningSource(TrainingInputs(run)).read_corrected_products()
    assert len(products) == len({product_id for product_id, _ in rejected})

    run_command(job_directory, "report", config="marked.yaml")
    page = (job_directory / "out/report.html").read_text()
    assert f"<h1>{len(after)} empty cells" in page
    assert f"{len(catalog)} products" in page
    assert f"{catalog.power.count()} known, {len(after.xs('power', level=1))} filled" in page
    assert "of 8 marked fills" in page
    assert re.search(r"<mark>[\d.]+ kg</mark>", page)
    assert "Surest conflicts" in page

    run_command(job_directory, "explain", "--id", min(rejected)[0], config="marked.yaml")
    assert re.search("power .*a correction marks it wrong", capsys.readouterr().out)


def test_init_prints_a_config_that_reads_an_export(spark, catalog, tmp_path, capsys):
    export = tmp_path / "export #1.csv"
    export.write_text(
        "Spring range\n" + catalog.fillna("-").rename(columns={"id": "Item No."}).to_csv(index=False, sep=";")
    )
    with pytest.raises(SystemExit):
        main(["init", str(export)])
    assert "--header-row" in capsys.readouterr().err

    main(["init", str(export), "--header-row", "2", "--sample", "200"])
    (tmp_path / "config.yaml").write_text(capsys.readouterr().out)
    config = load_config(tmp_path / "config.yaml")
    assert {name: entry.unit for name, entry in config.attributes.items()} == {
        "capacity": "l",
        "weight": "kg",
        "power": "W",
        "colour": None,
    }
    cells = read_catalog(spark, config).products.selectExpr("sum(size(cells))").first()[0]
    assert cells == catalog[list(config.attributes)].count().sum()


def test_init_on_a_nested_table_whose_ids_repeat_outside_the_sample(spark, tmp_path, capsys):
    columns = [
        "id % 2 as market",
        "id div 2 as sku",
        "array(concat('A pan that weighs ', id % 9 + 1, ' kg')) as bullets",
    ]
    columns += [
        "map('weight', named_struct('value', float(id % 9 + 1), 'unit', 'kg')) as specs",
        "binary('x') as photo",
    ]
    spark.range(40_000).selectExpr(*columns).createOrReplaceTempView("pans")
    main(["init", "pans", "--table", "--sample", "100"])
    (tmp_path / "config.yaml").write_text(capsys.readouterr().out)
    config = load_config(tmp_path / "config.yaml")
    assert (config.catalog.table, config.catalog.id) == ("pans", ["market", "sku"])
    (cell,) = read_catalog(spark, config).products.where("key.sku = 1 and key.market = 0").first().cells
    assert (cell.attribute, cell.number, cell.unit) == ("specs.weight.value", 3, "kg")
