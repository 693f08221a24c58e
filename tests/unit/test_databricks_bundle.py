import sys
from importlib import metadata
from pathlib import Path

import pytest
import yaml

from latexspark.config import load_config

BUNDLE_DIRECTORY = Path(__file__).parents[2] / "conf/databricks"
JOBS = yaml.safe_load((BUNDLE_DIRECTORY / "databricks.yml").read_text())["resources"]["jobs"]


def call_as_databricks_does(task, parameters, monkeypatch):
    (entry,) = metadata.distribution(task["package_name"]).entry_points.select(name=task["entry_point"])
    monkeypatch.setattr(sys, "argv", [task["package_name"], *parameters])
    entry.load()()


@pytest.mark.parametrize("task", JOBS["learn"]["tasks"], ids=lambda task: task["task_key"])
def test_a_task_returns_on_success_and_raises_on_failure(task, monkeypatch, capsys):
    task = task["python_wheel_task"]
    call_as_databricks_does(task, [*task["parameters"], "--help"], monkeypatch)
    with pytest.raises(SystemExit, match="2"):
        call_as_databricks_does(task, task["parameters"], monkeypatch)
    assert "Cannot read the config ${var.config}" in capsys.readouterr().err


def test_the_example_config_names_its_tables():
    config = load_config(BUNDLE_DIRECTORY / "job.yaml")
    assert (config.catalog.table, config.output_schema) == ("main.shop.products", "main.latexspark")
