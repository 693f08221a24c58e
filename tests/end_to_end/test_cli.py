"""What all commands share: their arguments, exit statuses and spark-submit."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
import typer

from latexspark.cli import main
from latexspark.cli.options import with_run
from latexspark.errors import InputError
from latexspark.spark.catalog.reader import Selection
from latexspark.spark.runtime.jars import find_delta_jars, require_java

ROOT = Path(__file__).parents[2]
CONFIG = "catalog: {source: products.csv, id: id, text: title}\nattributes: {ram: {unit: GB}, disk: {unit: GB}}"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "products.csv").write_text("id,title,ram,disk\n")
    (tmp_path / "config.yaml").write_text(CONFIG)
    return str(tmp_path / "config.yaml")


def test_help_imports_nothing_heavy_and_returns():
    script = "import sys, latexspark.cli; latexspark.cli.main(['--help']); print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "latexspark.cli.app" in process.stdout
    assert not {"pyspark", "torch", "pandas", "pyarrow"} & set(process.stdout.split())


def test_a_command_gets_a_run_and_its_own_options(spark, config, tmp_path):
    app, received = typer.Typer(), []

    @app.command()
    @with_run
    def command(run, top: Annotated[int, typer.Option()] = 1):
        received.extend([run.spark, run.output.location, run.selection, list(run.attributes), top])

    app([config, "-o", str(tmp_path), "--attributes", "disk, ", "--sample", "5", "--top", "3"], standalone_mode=False)
    assert received == [spark, str(tmp_path), Selection(None, ("disk",), 5), ["disk"], 3]
    assert spark.range(1).count() == 1  # the session belongs to the caller


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (("products.csv", "product.csv"), [], "Did you mean 'products.csv'?"),
        (("text:", "txt:"), [], "Did you mean 'text'?"),
        (("", ""), ["--attributes", "rom"], "Did you mean 'ram'?"),
        (("", ""), ["-o", "config.yaml"], "is a file"),
    ],
)
def test_wrong_input_exits_with_2_and_the_cause(config, tmp_path, monkeypatch, capsys, edit, options, message):
    monkeypatch.chdir(tmp_path)
    Path(config).write_text(CONFIG.replace(*edit))
    with pytest.raises(SystemExit) as system_exit:
        main(["extract", config, "-o", "out", *options])
    assert system_exit.value.code == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("variable", "check"), [("JAVA_HOME", require_java), ("LATEXSPARK_JARS", find_delta_jars)])
def test_missing_java_or_jars_get_a_remedy(tmp_path, monkeypatch, variable, check):
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(InputError, match=variable):
        check()


def test_spark_submit_passes_on_the_jobs_exit_status(config, tmp_path):
    command = [ROOT / "spark-submit.sh", "mine-aliases", config, "-o", "out", "--attributes", "r m"]
    environment = os.environ | {"VIRTUAL_ENV": sys.prefix}
    process = subprocess.run(
        [*command, "--", "--master", "local[1]"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 2
    assert "the config has no 'r m'" in process.stdout + process.stderr
