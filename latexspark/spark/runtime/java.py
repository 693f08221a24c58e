"""Checks that the installed Java can run the installed Spark. Only the standard library is imported."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from latexspark.errors import InputError

# The Java releases in the documentation of each Spark release.
_SUPPORTED_JAVA = {
    "3.5": (8, 11, 17),
    "4.0": (17, 21),
    "4.1": (17, 21),
    "4.2": (17, 21, 25),
    "4.3": (17, 21, 25),
}


def check_java_version(spark_home: Path) -> None:
    """Raise InputError if there is no Java, or if the Spark in `spark_home` does not support its version."""
    spark_version = _read_spark_version(spark_home)
    supported_versions = _SUPPORTED_JAVA.get(spark_version, ())
    requirement = "Java"
    if supported_versions:
        requirement += f" {', '.join(map(str, supported_versions[:-1]))} or {supported_versions[-1]}"
    spark_name = f"Spark {spark_version}".strip()

    java_home = os.environ.get("JAVA_HOME")
    java_path = shutil.which("java", path=str(Path(java_home, "bin")) if java_home else None)
    if not java_path:
        cause = f"JAVA_HOME is {java_home}, which has no bin/java" if java_home else "there is no java on PATH"
        raise InputError(f"{spark_name} needs {requirement}, and {cause}. Install it, and set JAVA_HOME to it.")
    java_version = _read_java_version(java_path)
    if java_version and supported_versions and not supported_versions[0] <= java_version <= supported_versions[-1]:
        upgrades = [version for version, java_versions in _SUPPORTED_JAVA.items() if java_version in java_versions]
        alternative = f", or use Spark {upgrades[-1]}" if upgrades and upgrades[-1] > spark_version else ""
        raise InputError(
            f"{spark_name} does not run on Java {java_version} ({java_path}). "
            f"Set JAVA_HOME to {requirement}{alternative}."
        )


def _read_spark_version(spark_home: Path) -> str:
    """Return the major and minor version, or an empty string for an unknown directory layout."""
    jar_names = " ".join(jar.name for jar in spark_home.glob("jars/spark-core_*.jar"))
    match = re.search(r"-(\d+\.\d+)\.", jar_names)
    return match[1] if match else ""


def _read_java_version(java_path: str) -> int | None:
    banner = subprocess.run([java_path, "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(?:1\.)?(\d+)', banner)  # Java 8 calls itself 1.8
    return int(match[1]) if match else None
