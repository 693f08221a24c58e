"""The Spark settings that a cluster and a user give, and how ours combine with them. Only the standard library."""

import os
import re
from argparse import ArgumentError, ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path

from latexspark.errors import InputError

_OPTION_KEYS = {
    "--master": "spark.master",
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-memory": "spark.driver.memory",
    "--jars": "spark.jars",
    "--packages": "spark.jars.packages",
    "--py-files": "spark.submit.pyFiles",
    "--files": "spark.files",
}
_LIST_SEPARATORS = {
    "spark.sql.extensions": ",",
    "spark.jars": ",",
    "spark.submit.pyFiles": ",",
    "spark.files": ",",
    "spark.driver.extraClassPath": os.pathsep,
}


def read_properties(path: Path) -> dict[str, str]:
    """Return the entries of a Java properties file, such as spark-defaults.conf."""
    content = re.sub(r"\\\n\s*", "", path.read_text("utf-8"))
    entries = re.findall(r"^[ \t]*([^\s#!=:]+)[ \t]*[=:]?[ \t]*(.*)", content, re.MULTILINE)
    return {key: re.sub(r"\\(.)", r"\1", value.strip()) for key, value in entries}


def read_given_settings(submit_options: Sequence[str], spark_home: Path) -> dict[str, str]:
    """Return the settings that spark-submit takes from `submit_options` and from the cluster's properties file."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--conf", "-c", action="append", default=[])
    parser.add_argument("--properties-file", type=Path)
    for option, key in _OPTION_KEYS.items():
        parser.add_argument(option, dest=key)
    try:
        options = vars(parser.parse_known_args(submit_options)[0])
    except ArgumentError as error:
        raise InputError(f"In the spark-submit options, {error}.") from None

    defaults_path = Path(os.environ.get("SPARK_CONF_DIR") or spark_home / "conf", "spark-defaults.conf")
    properties_path = options.pop("properties_file") or defaults_path
    settings = {"spark.master": os.environ.get("MASTER", "local[*]")}
    settings |= read_properties(properties_path) if properties_path.is_file() else {}
    settings |= {key: value for key, _, value in (entry.partition("=") for entry in options.pop("conf"))}
    return settings | {key: value for key, value in options.items() if value is not None}


def merge_settings(default_settings: Mapping[str, str], given_settings: Mapping[str, str]) -> dict[str, str]:
    """Return the `default_settings` that `given_settings` lacks, and each list-valued one joined to the given list."""
    merged = {}
    for key, value in default_settings.items():
        if separator := _LIST_SEPARATORS.get(key):
            items = f"{given_settings.get(key, '')}{separator}{value}".split(separator)
            merged[key] = separator.join(dict.fromkeys(filter(None, map(str.strip, items))))
        elif key not in given_settings:
            merged[key] = value
    return merged


def format_submit_options(settings: Mapping[str, str]) -> list[str]:
    """Return `settings` as spark-submit options. A dedicated option is used where it would override `--conf`."""
    option_names = {key: option for option, key in _OPTION_KEYS.items()}
    pairs = (
        (option_names[key], value) if key in option_names else ("--conf", f"{key}={value}")
        for key, value in settings.items()
    )
    return [argument for pair in pairs for argument in pair]


def is_local_master(master: str) -> bool:
    """Return whether the executors of `master` run inside the driver's JVM."""
    return master.partition("[")[0] == "local"
