import csv

import pytest
import yaml

from latexspark.catalog.synthetic import CONFIG
from latexspark.config import load_config


@pytest.fixture
def config():
    return load_config(yaml.safe_load(CONFIG))


@pytest.fixture
def create_corrected_config(tmp_path):
    """Return a factory of the synthetic config with a correction sheet, given as bytes or as rows."""

    def create_config(sheet, **options):
        path = tmp_path / "marked.csv"
        if isinstance(sheet, bytes):
            path.write_bytes(sheet)
        else:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([("id", "attribute", "value", "verdict", "correct_value"), *sheet])
        return load_config(yaml.safe_load(CONFIG) | {"corrections": {"source": str(path), **options}})

    return create_config
