"""The `latexspark` command. Each topic's module adds its commands to `app`."""

import errno
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from latexspark.errors import InputError
from latexspark.progress import console, show_progress
from latexspark.redaction import redact_exceptions, register_secrets

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(metadata.version("latexspark"))
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Fill a product catalog's empty attribute cells from its own text."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Returns on success and raises on failure, which is what a Databricks wheel task needs."""
    show_progress()
    for argument in sys.argv[1:] if arguments is None else arguments:
        register_secrets(argument)
    # Otherwise loading an encoder prints a table of its unused weights.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        with redact_exceptions():
            app(arguments, prog_name="latexspark")
    except SystemExit as system_exit:
        if system_exit.code:
            raise
    except InputError as error:
        console.print(f"Error: {error}", style="red")
        sys.exit(2)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit(f"Error: {error.strerror}")
    except ModuleNotFoundError as error:
        if error.name != "pyspark":
            raise
        sys.exit('Error: this command needs Spark. In the latexspark checkout, run: pip install ".[spark]"')
