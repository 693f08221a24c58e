import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import pandas as pd
import pytest
import yaml
from deltalake import DeltaTable

from latexspark import Extractor

LOOPBACK = "127.0.0.1"


class Servers:
    """Processes on loopback that end with the test."""

    def __init__(self, directory):
        self.directory, self.processes = directory, []
        own = ("PYSPARK_SUBMIT_ARGS", "PYTHONPATH")
        self.environment = {name: value for name, value in os.environ.items() if name not in own}
        self.environment |= {"SPARK_LOCAL_IP": LOOPBACK, "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}

    @staticmethod
    def free_port():
        with socket.create_server((LOOPBACK, 0)) as probe:
            return probe.getsockname()[1]

    def start(self, name, *command, **environment):
        with (self.directory / f"{name}.log").open("w") as log:
            options = {"stdout": log, "stderr": log, "cwd": self.directory, "start_new_session": True}
            self.processes.append(
                subprocess.Popen(list(map(str, command)), env=self.environment | environment, **options)
            )
        return self.processes[-1]

    def log(self, name):
        return (self.directory / f"{name}.log").read_text()[-4000:]

    def wait_until(self, condition):
        for _ in range(3000):
            if condition():
                return
            assert all(process.poll() is None for process in self.processes), f"a process ended: see {self.directory}"
            time.sleep(0.1)
        pytest.fail(f"timed out: see {self.directory}")

    def wait_for_port(self, port):
        def is_open():
            with socket.socket() as probe:
                return probe.connect_ex((LOOPBACK, port)) == 0

        self.wait_until(is_open)


@contextmanager
def start_servers(directory):
    servers = Servers(directory)
    try:
        yield servers
    finally:
        for process in servers.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@pytest.fixture
def servers(tmp_path):
    with start_servers(tmp_path) as servers:
        yield servers


@pytest.fixture
def config(sample_config, tmp_path):
    settings = yaml.safe_load(sample_config.read_text())
    settings["catalog"]["source"] = str(sample_config.with_name("products.parquet"))
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings | {"training": {"max_epochs": 1}}))
    return tmp_path / "config.yaml"


@pytest.fixture
def assert_same_as_in_process(sample_config):
    def check(out, model):
        expected = Extractor.load(model).extract(pd.read_parquet(sample_config.with_name("products.parquet")))
        written = DeltaTable(str(out / "extractions")).to_pyarrow_dataset().to_table().to_pandas()
        frames = (
            rows.drop(columns="item").sort_values(["id", "attribute"], ignore_index=True)
            for rows in (written, expected)
        )
        pd.testing.assert_frame_equal(*frames, atol=0.0011)
        assert written["accepted"].sum() > 500

    return check
