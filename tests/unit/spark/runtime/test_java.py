import pytest

from latexspark.errors import InputError
from latexspark.spark.runtime.java import check_java_version


@pytest.fixture
def check_versions(tmp_path, monkeypatch):
    def check(spark_version, java_version):
        (tmp_path / "jars").mkdir()
        (tmp_path / f"jars/spark-core_2.13-{spark_version}.jar").touch()
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho 'openjdk version \"{java_version}\" 2026-04-21' >&2\n")
        (tmp_path / "bin/java").chmod(0o755)
        monkeypatch.setenv("JAVA_HOME", str(tmp_path))
        check_java_version(tmp_path)

    return check


@pytest.mark.parametrize(
    ("spark_version", "java_version", "expected_message"),
    [
        ("4.1.1", "25.0.3", r"Spark 4\.1 does not run on Java 25 .* Java 17 or 21, or use Spark 4\.3\.$"),
        ("3.5.2-amzn-1", "21", r"Spark 3\.5 does not run on Java 21 .* Java 8, 11 or 17, or use Spark 4\.3\.$"),
        ("4.3.0", "1.8.0_402", r"Spark 4\.3 does not run on Java 8 .* Java 17, 21 or 25\.$"),
        ("4.3.0", "29-ea", r"Spark 4\.3 does not run on Java 29 .* Java 17, 21 or 25\.$"),
    ],
)
def test_unsupported_pair_names_both_versions_and_the_fix(
    check_versions, spark_version, java_version, expected_message
):
    with pytest.raises(InputError, match=expected_message):
        check_versions(spark_version, java_version)


@pytest.mark.parametrize(("spark_version", "java_version"), [("4.3.0", "25"), ("3.5.8", "1.8.0"), ("9.0.0", "33")])
def test_supported_or_unknown_pair_is_accepted(check_versions, spark_version, java_version):
    check_versions(spark_version, java_version)


def test_java_home_without_java_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match=f"JAVA_HOME is {tmp_path}, which has no bin/java"):
        check_java_version(tmp_path)
