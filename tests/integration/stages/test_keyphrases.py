"""`latexspark keyphrases`, on Spark and Delta."""

import pandas as pd
import pytest
import yaml
from deltalake import DeltaTable

from latexspark import find_keyphrases
from latexspark.cli import main


@pytest.fixture
def run_job(spark, shop, tmp_path):
    frame = pd.DataFrame(shop, columns=["title", "description", "keys"])
    frame[::2].to_parquet(tmp_path / "examples.parquet")
    products = frame.drop(columns="keys").assign(sku=range(len(frame)))
    edge_cases = pd.DataFrame(
        {"sku": [100, 101, 101], "title": [None, "Twin", "Twin"], "description": ["!", None, None]}
    )
    pd.concat([products, edge_cases]).to_parquet(tmp_path / "products.parquet", index=False)

    def run_command(*options, **keyphrases):
        catalog = {"source": "products.parquet", "id": "sku", "text": ["title", "description"]}
        (tmp_path / "config.yaml").write_text(yaml.dump({"catalog": catalog, "keyphrases": keyphrases}))
        main(["keyphrases", str(tmp_path / "config.yaml"), "-o", str(tmp_path / "out"), *options])
        return read_rows(tmp_path / "out/keyphrases")

    return run_command


def read_rows(path):
    return sorted(pd.read_parquet(DeltaTable(path).file_uris()).itertuples(index=False))


def format_rows(keyphrases):
    return [(sku, rank, *keyphrase) for sku, row in enumerate(keyphrases) for rank, keyphrase in enumerate(row, 1)]


def test_spark_gives_the_python_calls_phrases_and_a_slice_replaces_only_its_rows(run_job, shop, tmp_path):
    documents = [(title, text) for title, text, _ in shop] + [(None, "!")]
    examples = [((title, text), keys) for title, text, keys in shop[::2]]
    learned = run_job(examples="examples.parquet")
    assert learned[0]._fields == ("sku", "rank", "phrase", "score")
    assert learned == format_rows(find_keyphrases(documents, examples=examples))
    assert [(row.sku, row.reason) for row in read_rows(tmp_path / "out/keyphrase_rejects")] == [
        (101, "duplicate_id")
    ] * 2

    label_free = format_rows(find_keyphrases(documents))
    assert run_job("--where", "sku = 0") == [row for row in label_free if row[0] == 0] + [
        row for row in learned if row.sku
    ]


def test_a_truncated_catalog_keeps_its_keyphrases(run_job, tmp_path, capsys):
    expected = run_job()
    pd.read_parquet(tmp_path / "products.parquet")[:5].to_parquet(tmp_path / "products.parquet")
    with pytest.raises(SystemExit):
        run_job()
    assert "43 of 48 checked products" in capsys.readouterr().err
    assert read_rows(tmp_path / "out/keyphrases") == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"examples": "example.parquet"}, "Did you mean 'examples.parquet'?"),
        ({"examples": "products.parquet"}, "no column 'keys'"),
        ({"examples": "products.parquet", "keys": "sku"}, "'sku' is bigint"),
    ],
)
def test_wrong_examples_exit_with_2_and_the_cause(run_job, capsys, config, message):
    with pytest.raises(SystemExit) as system_exit:
        run_job(**config)
    assert system_exit.value.code == 2
    assert message in capsys.readouterr().err
