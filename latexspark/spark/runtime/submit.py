"""The program behind spark-submit.sh. The package travels as a zip, so executors need only its dependencies.

It imports only the standard library, since in cluster deploy mode the submitting machine has nothing else.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from latexspark.errors import InputError
from latexspark.spark.runtime.java import check_java_version
from latexspark.spark.runtime.settings import (
    format_submit_options,
    merge_settings,
    read_given_settings,
    read_properties,
)


def submit_job(checkout: Path, arguments: Sequence[str]) -> int:
    """Run `JOB [job arguments] [-- spark-submit options]` from `checkout`, and return its exit status."""
    separator_index = arguments.index("--") if "--" in arguments else len(arguments)
    job_name, *job_arguments = arguments[:separator_index] or [""]
    submit_options = arguments[separator_index + 1 :]
    script_path = _find_job_script(checkout, job_name)
    spark_home, is_pip_spark = _find_spark_home()
    check_java_version(spark_home)

    given_settings = read_given_settings(submit_options, spark_home)
    settings = read_properties(checkout / "conf/spark-defaults.conf")
    if jar_paths := _list_delta_jars(is_pip_spark, given_settings):
        settings["spark.jars"] = ",".join(map(str, jar_paths))
    log_option = f"-Dlog4j2.configurationFile={(checkout / 'conf/log4j2.properties').as_uri()}"
    environment = os.environ | {"SPARK_SUBMIT_OPTS": f"{log_option} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"}
    if given_settings.get("spark.submit.deployMode") == "cluster":
        _check_cluster_output(job_arguments)
        if job_name != "init" and job_arguments:
            # Spark copies the config into the driver's working directory.
            settings["spark.files"] = str(_find_config(job_arguments[0]))
            job_arguments[0] = Path(job_arguments[0]).name
    else:
        environment = {"PYSPARK_DRIVER_PYTHON": sys.executable, "PYSPARK_PYTHON": sys.executable} | environment

    with TemporaryDirectory() as temporary_directory:
        archive_path = shutil.make_archive(f"{temporary_directory}/latexspark", "zip", checkout, "latexspark")
        settings["spark.submit.pyFiles"] = archive_path
        # spark-submit keeps the last of a repeated option, so the merged lists follow the user's.
        options = [*submit_options, *format_submit_options(merge_settings(settings, given_settings))]
        command = [str(spark_home / "bin/spark-submit"), *options, str(script_path), *job_arguments]
        return subprocess.run(command, env=environment).returncode


def _find_job_script(checkout: Path, job_name: str) -> Path:
    script_paths = {path.stem.replace("_", "-"): path for path in sorted(checkout.glob("jobs/*.py"))}
    if script_path := script_paths.get(Path(job_name).stem.replace("_", "-")):
        return script_path
    raise InputError(
        f"Usage: spark-submit.sh JOB CONFIG -o OUT [-- spark-submit options]\nJOB is one of: {' '.join(script_paths)}"
    )


def _find_spark_home() -> tuple[Path, bool]:
    """Return Spark's directory, and whether pip installed it."""
    spark_home = os.environ.get("SPARK_HOME")
    executable = shutil.which("spark-submit", path=f"{spark_home}/bin" if spark_home else None)
    if not executable:
        raise InputError("No spark-submit found: set SPARK_HOME, or run `make setup`.")
    if Path(executable).with_name("find_spark_home.py").exists():
        from latexspark.spark.runtime import jars

        return jars.find_spark_home(), True
    return Path(spark_home) if spark_home else Path(executable).resolve().parents[1], False


def _list_delta_jars(is_pip_spark: bool, given_settings: Mapping[str, str]) -> list[Path]:
    """A Spark that pip did not install gets Delta from LATEXSPARK_JARS, from --packages, or from the cluster."""
    if directory := os.environ.get("LATEXSPARK_JARS"):
        if not any(Path(directory).glob("*delta-spark*.jar")):
            raise InputError(f"LATEXSPARK_JARS is {directory}, which holds no delta-spark jar.")
        return sorted(Path(directory).resolve().glob("*.jar"))
    if not is_pip_spark or "io.delta:" in given_settings.get("spark.jars.packages", ""):
        return []
    from latexspark.spark.runtime import jars

    return jars.list_jars_to_submit()


def _find_config(argument: str) -> Path:
    if not Path(argument).is_file():
        raise InputError(f"In cluster deploy mode CONFIG must follow JOB and be a local file, and {argument} is none.")
    return Path(argument).absolute()


def _check_cluster_output(job_arguments: Sequence[str]) -> None:
    match = re.search(r"(?:^|\0)(?:-o\0?|--output[\0=])([^\0]+)", "\0".join(job_arguments))
    if match and ":/" not in match[1]:
        raise InputError(
            f"In cluster deploy mode the driver's disk is discarded, so OUT must be a storage URI, not {match[1]}."
        )


if __name__ == "__main__":
    try:
        sys.exit(submit_job(Path(sys.argv[1]), sys.argv[2:]))
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
