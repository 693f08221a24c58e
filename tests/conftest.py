import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def spark():
    from latexspark.spark.runtime.session import open_spark_session

    # On tiny data, compiling and data skipping cost more than they save. The cluster tests keep the defaults.
    settings = {
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.databricks.delta.stats.skipping": "false",
    }
    options = " ".join(f"--conf {key}={value}" for key, value in settings.items())
    options += " --master local[2] --driver-java-options -XX:TieredStopAtLevel=1"
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", f"{options} pyspark-shell")
    with open_spark_session() as session:
        yield session


@pytest.fixture(scope="session")
def sample_config(tmp_path_factory):
    from latexspark.catalog.synthetic import write_synthetic_catalog

    return write_synthetic_catalog(tmp_path_factory.mktemp("sample"), 500)


@pytest.fixture(scope="session")
def model_directory(sample_config, tmp_path_factory):
    """A model of the synthetic catalog, trained without Spark."""
    import yaml

    import latexspark

    config = yaml.safe_load(sample_config.read_text()) | {"training": {"max_epochs": 5}}
    extractor = latexspark.train_extractor(latexspark.read_catalog(sample_config)[0], config)
    return Path(extractor.save(tmp_path_factory.mktemp("models") / extractor.model_id))


@pytest.fixture(scope="session")
def extractor(model_directory):
    from latexspark import Extractor

    return Extractor.load(model_directory)
