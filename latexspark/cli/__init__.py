"""The command line."""

# `--help` lists the commands in the order of these imports, which is that of a first use.
from latexspark.cli import demo, init, backfill, review, explain, apply, keyphrases, comparisons  # noqa: F401, I001
from latexspark.cli.app import main

__all__ = ["main"]
