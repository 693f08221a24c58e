import pytest

from latexspark.spark.run.digests import compute_digest, find_dependencies


def test_dependencies_are_transitive_and_include_imports_in_functions():
    assert find_dependencies("latexspark.errors") == {"latexspark.errors", "latexspark.redaction"}
    assert {"latexspark.spark.run.context", "latexspark.redaction"} <= find_dependencies("latexspark.cli.options")


@pytest.mark.parametrize("module_name", ["latexspark.spark.stages.extract", "latexspark.spark.stages.train"])
def test_attribute_stages_do_not_depend_on_unrelated_packages(module_name):
    packages = {name.split(".")[1] for name in find_dependencies(module_name) - {"latexspark"}}
    assert {"attributes", "text", "tagger"} <= packages
    assert packages.isdisjoint({"cli", "report", "profiling", "keyphrases", "comparisons"})


def test_a_digest_depends_on_the_module_and_the_inputs():
    arguments = [("latexspark.errors", 1), ("latexspark.errors", 2), ("latexspark.progress", 1)]
    assert len({compute_digest(*pair) for pair in 2 * arguments}) == len(arguments)
