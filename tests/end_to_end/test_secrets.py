"""The credentials in a URI reach no file, table or message."""

import traceback

import pyarrow.parquet as pq
import pytest
import yaml

import latexspark
from latexspark.catalog.synthetic import generate_products
from latexspark.cli import main

pytestmark = pytest.mark.end_to_end

SECRET = "Zq7hunter2Zq7"
QUERY = f"?sv=2022&sig={SECRET}"


def write_config(directory, source, **settings):
    catalog = {"source": source, "format": "parquet", "id": "id", "text": ["title", "description"]}
    config = {"catalog": catalog, "attributes": {"weight": {"unit": "kg"}}, "training": {"max_epochs": 1}}
    (directory / "config.yaml").write_text(yaml.safe_dump(config | settings))
    return str(directory / "config.yaml")


def read_contents(directory):
    """Return the text of each file, with Parquet decompressed."""
    return {
        file.name: str(pq.read_table(file).to_pylist() if file.suffix == ".parquet" else file.read_bytes())
        for file in directory.rglob("*")
        if file.is_file()
    }


def test_a_successful_and_a_failed_run_store_and_print_no_secret(spark, tmp_path, capsys):
    # Hadoop reads the query of a `file:` URI as part of the name.
    generate_products(150)[0].to_parquet(tmp_path / f"products{QUERY}")
    source, output = f"file:{tmp_path}/products{QUERY}", str(tmp_path / "out")

    main(["backfill", write_config(tmp_path, source), "-o", output])
    with pytest.raises(SystemExit):
        main(["extract", write_config(tmp_path, source, model=f"file:{tmp_path}/missing{QUERY}"), "-o", output])

    contents = read_contents(tmp_path / "out") | {"console": "".join(capsys.readouterr())}
    assert [name for name, text in contents.items() if SECRET in text] == []
    assert all("products?***" in contents[name] for name in ("model.json", "report.html"))
    assert (
        sum("There is no complete model" in text for name, text in contents.items() if name.endswith(".parquet")) == 1
    )


@pytest.mark.parametrize("uri", [f"nostore://key:{SECRET}/x@bucket/data", f"nostore://bucket/data{QUERY}"])
@pytest.mark.parametrize("role", ["source", "output"])
def test_the_traceback_of_an_unreachable_uri_has_no_secret(spark, tmp_path, role, uri):
    generate_products(10)[0].to_parquet(tmp_path / "products.parquet")
    locations = {"source": "products.parquet", "output": tmp_path / "out", role: uri}
    with pytest.raises(latexspark.InputError) as raised:
        latexspark.backfill(spark, write_config(tmp_path, locations["source"]), locations["output"])
    assert SECRET not in "".join(traceback.format_exception(raised.value))
