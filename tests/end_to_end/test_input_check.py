"""A run compares its input with the results that it would replace."""

import shutil

import pytest

from latexspark.cli import main
from latexspark.spark.catalog.reader import Selection
from latexspark.spark.run.context import start_run
from latexspark.spark.run.input_check import check_input
from tests.support.editable_catalog import EditableCatalog, generate_rows

pytestmark = pytest.mark.end_to_end

PRODUCT_COUNT = 100


def run_command(command, catalog, *options, **file_names):
    """Return the exit status."""
    try:
        main([command, str(catalog.save_files(**file_names)), "-o", str(catalog.output_directory), *options])
    except SystemExit as system_exit:
        return system_exit.code
    return 0


@pytest.fixture(scope="module")
def job_directory(spark, model_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("job")
    assert run_command("extract", EditableCatalog(spark, directory, model_directory, PRODUCT_COUNT)) == 0
    return directory


@pytest.fixture
def catalog(spark, model_directory, job_directory, tmp_path):
    """The catalog as it was extracted, with a private copy of the results."""
    catalog = EditableCatalog(spark, job_directory, model_directory, PRODUCT_COUNT)
    catalog.output_directory = shutil.copytree(catalog.output_directory, tmp_path / "out")
    return catalog


def assert_refused(catalog, capsys, message, *options, command="backfill", **file_names):
    versions = catalog.read_versions()
    assert run_command(command, catalog, *options, **file_names) == 2
    assert catalog.read_versions() == versions
    assert message in catalog.read_last_run()["error"]
    assert "--accept-shift" in capsys.readouterr().err


def assert_accepted(catalog, selection=None, **file_names):
    with start_run(catalog.save_files(**file_names), catalog.output_directory, selection, catalog.spark) as run:
        check_input(run, "extractions")


@pytest.mark.parametrize(("placeholder", "options"), [(None, []), ("n/a", ["--where", "id < 'P00080'"])])
def test_blanked_descriptions_are_refused(catalog, capsys, placeholder, options):
    catalog.products = [product | {"description": placeholder} for product in catalog.products]
    assert_refused(catalog, capsys, "have lost the text of `description`", *options)


def test_a_source_that_was_loaded_twice_is_refused_before_training(catalog, capsys):
    catalog.products *= 2
    catalog.config["model"] = None
    assert_refused(catalog, capsys, "(100%) are missing from the catalog, or are now rejected")


def test_a_truncated_source_is_refused_until_the_shift_is_accepted(catalog, capsys):
    del catalog.products[40:]
    assert_refused(catalog, capsys, "are missing from the catalog", command="extract")
    assert run_command("extract", catalog, "--accept-shift") == 0
    assert max(row["id"] for row in catalog.read_rows("extractions")) < "P00040"


def test_another_catalog_with_the_same_ids_is_refused(catalog, capsys):
    catalog.products, catalog.config["catalog"]["source"] = generate_rows(10, seed=2), "other"
    assert_refused(catalog, capsys, "another catalog", config_name="other.yaml", table_name="other")


def test_only_the_config_that_wrote_an_attribute_may_drop_it(catalog, capsys):
    del catalog.config["attributes"]["power"]
    assert_refused(catalog, capsys, "power, which this config does not have", config_name="other.yaml")
    assert_accepted(catalog)


def test_growth_some_deletions_and_rewritten_text_are_accepted(catalog):
    products = generate_rows(3 * PRODUCT_COUNT, seed=1)[15:]
    catalog.products = [product | {"description": product["description"][10:]} for product in products]
    assert_accepted(catalog)


def test_a_narrowed_run_is_accepted(catalog):
    assert_accepted(catalog, Selection("id < 'P00050'", ["weight"], 10))


def test_a_moved_catalog_with_a_renamed_id_is_accepted(catalog):
    catalog.products = [{"sku": product.pop("id")} | product for product in catalog.products]
    catalog.config["catalog"] |= {"source": "moved", "id": "sku"}
    assert_accepted(catalog, config_name="moved.yaml", table_name="moved")
