"""The manual's examples are run, so that they cannot go stale."""

import re
import shlex
from pathlib import Path

import pytest
import typer
import yaml

from latexspark.catalog.synthetic import generate_products
from latexspark.cli import main
from latexspark.cli.app import app
from latexspark.config import JobConfig

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def list_code_blocks(page, *languages):
    matches = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in matches if language in languages]


def list_commands(code):
    """The arguments of each `latexspark` line, and the file that its output goes to."""
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program.endswith("latexspark"):
            yield (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, None)


def test_a_first_backfill_runs_as_written(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    generate_products(300)[0].to_csv("products.csv", index=False)
    names = {"spark": spark}
    for language, code in list_code_blocks(ROOT / "docs/first-backfill.md", "sh", "python"):
        if language == "python":
            exec(code, names)
        for arguments, redirected in list_commands(code) if language == "sh" else ():
            main(arguments)
            if redirected:
                Path(redirected).write_text(capsys.readouterr().out)
    assert all(Path(name).exists() for name in ("out/report.html", "marked.csv", "filled.csv"))
    assert names["extractions"].where("accepted and status = 'missing'").count() > 200


def test_the_notebook_example_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate_products(300)[0].to_csv("products.csv", index=False)
    Path("config.yaml").write_text(list_code_blocks(ROOT / "docs/first-backfill.md", "yaml")[0][1])
    names = {}
    exec(list_code_blocks(ROOT / "README.md", "python")[0][1], names)
    assert names["rows"]["accepted"].sum() > 200
    assert Path("model/model.json").exists()


@each_page
def test_commands_and_options_exist(page):
    group = typer.main.get_command(app)
    for _, code in list_code_blocks(page, "sh"):
        for (name, *arguments), _ in list_commands(code):
            assert group.commands[name].make_context(name, arguments).params


@each_page
def test_configs_are_valid(page):
    catalog = {"id": "id", "text": "title"}
    for _, code in list_code_blocks(page, "yaml"):
        config = yaml.safe_load(code)
        catalog_section = config.get("catalog", {})
        assert JobConfig(
            **config | {"catalog": catalog | ({} if "table" in catalog_section else {"source": "a"}) | catalog_section}
        )


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
