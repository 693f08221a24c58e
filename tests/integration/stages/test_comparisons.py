"""`latexspark comparisons`, on Spark and Delta."""

import json

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from deltalake import DeltaTable

from latexspark import ComparisonFinder
from latexspark.cli import main

REVIEWS = [
    (1, "Fine.", ["I took it home.", "<b>The S2</b> has a larger lens than the D70."], "en"),
    (2, "The A95 has a slower flash than the Elph", ["So " * 400], "en_GB"),
    (3, "Le D70 est plus lourd.", None, "fr"),
    (4, None, [], "en"),
]


@pytest.fixture
def run_job(spark, examples, unlabeled, tmp_path):
    pd.DataFrame(REVIEWS, columns=["review", "title", "points", "locale"]).to_parquet(tmp_path / "reviews.parquet")
    pd.DataFrame({"text": unlabeled}).to_parquet(tmp_path / "unlabeled.parquet")
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, examples)))

    def run_command(*options, model=None, **comparisons):
        catalog = {
            "source": "reviews.parquet",
            "id": "review",
            "text": ["title", "points"],
            "language_column": "locale",
        }
        config = {"catalog": catalog, "model": model, "comparisons": {"detector": "dependency"} | comparisons}
        (tmp_path / "config.yaml").write_text(yaml.dump(config))
        main(["comparisons", str(tmp_path / "config.yaml"), "-o", str(tmp_path / "out"), *options])
        return sorted(read_rows(tmp_path / "out/comparisons"), key=lambda row: row["review"])

    return run_command


def read_rows(path):
    return pq.read_table(DeltaTable(path).file_uris()).to_pylist()


def test_the_job_learns_what_the_python_call_does_and_then_keeps_its_detector(run_job, examples, unlabeled, tmp_path):
    out, expansion = tmp_path / "out", {"k": 2, "max_sentences": 90}
    config = {"examples": "examples.jsonl", "unlabeled": "unlabeled.parquet", "expansion": expansion}
    rows, local = (
        run_job(**config),
        ComparisonFinder.train(examples, unlabeled, detector="dependency", expansion=expansion),
    )
    assert [(row["review"], row["field"], row["item"], row["label"], row["model_id"]) for row in rows] == [
        (1, "points", 1, "better", local.model_id),
        (2, "title", None, "worse", local.model_id),
    ]
    assert rows[0]["entity1"] == {"start": 7, "end": 9, "text": "S2"}
    rejects = {(row["review"], row["reason"]) for row in read_rows(out / "comparison_rejects")}
    assert rejects == {(2, "sentence_too_long"), (3, "other_language")}
    assert len(read_rows(out / "parses")) == 90
    projections, seeds = read_rows(out / "projections"), {row["text"] for row in examples if row["comparisons"]}
    assert pd.Series(row["seed"] for row in projections).value_counts().to_dict() == dict.fromkeys(seeds, 2)
    assert all(
        0 < row["score"] <= 1 and row["comparisons"][0]["predicate"]["text"] in row["text"] for row in projections
    )

    assert run_job("--where", "review = 1", **config) == rows
    assert DeltaTable(out / "projections").version() == 0
    run_job(**config | {"expansion": expansion | {"variant": "PATH-FLAT"}})
    assert (DeltaTable(out / "projections").version(), DeltaTable(out / "parses").version()) == (1, 0)


def test_a_pinned_detector_needs_no_examples(run_job, finder, tmp_path):
    assert {row["model_id"] for row in run_job(model=finder.save(tmp_path / "models"))} == {finder.model_id}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "Name labelled sentences in `comparisons.examples`"),
        ({"examples": "example.jsonl"}, "example.jsonl"),
        ({"examples": "unlabeled.parquet"}, "row 1: it has no `comparisons`"),
        ({"examples": "examples.jsonl", "unlabeled": "unlabelled.parquet"}, "Did you mean 'unlabeled.parquet'?"),
        ({"examples": "out/parses/examples.jsonl"}, "Choose another OUT"),
    ],
)
def test_wrong_input_exits_with_2_and_the_cause(run_job, capsys, config, message):
    with pytest.raises(SystemExit) as system_exit:
        run_job(**config)
    assert system_exit.value.code == 2
    assert message in capsys.readouterr().err
