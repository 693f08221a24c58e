import shutil

import pytest

from latexspark.attributes.serialization import MODEL_FORMAT
from tests.support.editable_catalog import EditableCatalog

pytestmark = pytest.mark.end_to_end


def test_training_resumes_and_a_worse_model_needs_accept_worse(spark, tmp_path, model_directory):
    catalog = EditableCatalog(spark, tmp_path, None, count=150)
    catalog.config["training"] = {"max_epochs": 1}
    del catalog.config["attributes"]["colour"]
    for product in catalog.products:
        product["power"] = None  # so that a new model cannot learn it
    models = catalog.output_directory / "models"
    shutil.copytree(model_directory, models / model_directory.name)

    (catalog.output_directory / "annotations").write_text("blocks the table's directory")
    with pytest.raises(Exception, match="annotations"):
        catalog.run_backfill()
    (catalog.output_directory / "annotations").unlink()

    run = catalog.run_backfill()
    assert "Mining aliases" not in dict(run["seconds"])
    assert "F1 on power falls from" in run["held_back"]
    assert {row["model_id"] for row in catalog.read_rows("extractions")} == {model_directory.name}
    (held_back,) = (catalog.output_directory / "held_back").iterdir()
    versions = catalog.read_versions()

    repeated = catalog.run_backfill()
    assert not {"Mining aliases", "Annotating", "Training"} & dict(repeated["seconds"]).keys()
    assert (repeated["held_back"], repeated["redone"], catalog.read_versions()) == (run["held_back"], 0, versions)

    accepted = catalog.run_backfill(accept_worse=True)
    assert (accepted["model_id"], accepted["held_back"]) == (held_back.name, None)
    assert MODEL_FORMAT.find_newest_model(str(models)) == str(models / held_back.name)
    assert {row["model_id"] for row in catalog.read_rows("extractions")} == {held_back.name}
