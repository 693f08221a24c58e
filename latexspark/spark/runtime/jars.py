"""Delta's jars, for a Spark that does not bring its own."""

import os
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark
from pyspark.find_spark_home import _find_spark_home

from latexspark.errors import InputError
from latexspark.progress import time_stage
from latexspark.spark.runtime.java import check_java_version


def find_spark_home() -> Path:
    return Path(_find_spark_home())


def require_java() -> None:
    check_java_version(find_spark_home())


def get_delta_coordinates() -> str:
    """Return the Maven coordinates of the Delta that matches the installed pyspark and delta-spark."""
    try:
        version = metadata.version("delta-spark")
    except metadata.PackageNotFoundError:
        raise InputError('Delta Lake is not installed. In the checkout, run: pip install ".[spark]"') from None
    if version.startswith("3."):
        return f"io.delta:delta-spark_2.12:{version}"
    spark_line = "" if version.startswith("4.0.") else "_" + ".".join(pyspark.__version__.split(".")[:2])
    return f"io.delta:delta-spark{spark_line}_2.13:{version}"


def find_delta_jars() -> Path:
    """Return the directory that LATEXSPARK_JARS names, or else one that is fetched once into the user's cache."""
    if configured_directory := os.environ.get("LATEXSPARK_JARS"):
        if not any(Path(configured_directory).glob("*delta-spark*.jar")):
            raise InputError(f"LATEXSPARK_JARS is {configured_directory}, which holds no delta-spark jar.")
        return Path(configured_directory).resolve()
    package = get_delta_coordinates()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    jar_directory = cache / "latexspark" / package.replace(":", "-")
    if not jar_directory.exists():
        with time_stage("Fetching Delta's jars (first run only)"):
            _fetch_package(package, jar_directory)
    return jar_directory


def _fetch_package(package: str, jar_directory: Path) -> None:
    """Let spark-submit resolve the package for a script that does nothing."""
    jar_directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=jar_directory.parent) as ivy:
        script = Path(ivy, "nothing.py")
        script.touch()
        submit = [str(find_spark_home() / "bin/spark-submit"), "--packages", package, "--conf", f"spark.jars.ivy={ivy}"]
        process = subprocess.run([*submit, str(script)], capture_output=True, text=True)
        if process.returncode:
            raise RuntimeError(
                f"{process.stderr[-2000:]}\nCannot fetch {package} from Maven Central. "
                "Put it and its dependencies in a directory, and name that in LATEXSPARK_JARS."
            )
        with suppress(OSError):  # another run got there first
            Path(ivy, "jars").rename(jar_directory)


def list_jars_to_submit() -> list[Path]:
    """Return Delta's jars, less the dependencies that Spark has in some version."""

    def get_artifact_name(jar: Path) -> str:
        return re.sub(r"-\d[\w.-]*\.jar$", "", jar.name)

    present = tuple(f"_{get_artifact_name(jar)}" for jar in find_spark_home().glob("jars/*.jar"))
    return [jar for jar in sorted(find_delta_jars().glob("*.jar")) if not get_artifact_name(jar).endswith(present)]
