"""The arguments that jobs share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Config = Annotated[Path, Argument(metavar="CONFIG", help="The job's YAML file.", show_default=False)]
Out = Annotated[str, Option("--output", "-o", metavar="OUT", help="A directory or storage URI for the results.")]
Where = Annotated[str | None, Option(metavar="SQL", help="Only the products that meet this condition.")]
Attributes = Annotated[str | None, Option(metavar="A,B", help="Only these attributes.")]
Sample = Annotated[int | None, Option(metavar="N", min=1, help="Only N products, the same ones each time.")]
Full = Annotated[bool, Option("--full", help="Recompute even the results that are up to date.")]
AcceptWorse = Annotated[bool, Option("--accept-worse", help="Use the new model even if it is clearly worse.")]
AcceptShift = Annotated[
    bool, Option("--accept-shift", help="Continue even if the input differs greatly from the last run's.")
]

_RUN_FLAGS = ("full", "accept_worse", "accept_shift")


def split_names(names: str | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(name.strip() for name in names.split(",") if name.strip())


def with_run(command: Callable[..., None]) -> Callable[..., None]:
    """Turn `command(run, ...)` into a command that takes CONFIG, OUT, the selection options, and then its own.

    Those of its options that are in `_RUN_FLAGS` are set on `run`.
    """

    def run_command(
        config: Config,
        output: Out,
        where: Where = None,
        attributes: Attributes = None,
        sample: Sample = None,
        **options: Any,
    ) -> None:
        from latexspark.spark.catalog.reader import Selection
        from latexspark.spark.run.context import start_run

        flags = {name: options[name] for name in _RUN_FLAGS if name in options}
        with start_run(config, output, Selection(where, split_names(attributes), sample), **flags) as run:
            command(run, **options)

    *shared_parameters, _ = signature(run_command).parameters.values()
    _, *command_parameters = signature(command).parameters.values()
    parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*shared_parameters, *command_parameters)
    ]
    wraps(command)(run_command)
    vars(run_command)["__signature__"] = Signature(parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command
