"""Every command that writes to an output directory holds its lease."""

import shutil
from pathlib import Path

import pytest

from latexspark.cli import main
from latexspark.storage.lease import hold_lease

pytestmark = pytest.mark.end_to_end

STORED_JOB = Path(__file__).parents[1] / "data/format_1/wide"


def list_files(directory):
    return {
        file: file.stat().st_mtime_ns for file in directory.rglob("*") if file.is_file() and "lease" not in file.parts
    }


@pytest.mark.parametrize("command", ["keyphrases", "report", "sample", "demo"])
def test_a_command_writes_nothing_while_another_run_holds_the_lease(spark, tmp_path, capsys, command):
    directory = shutil.copytree(STORED_JOB, tmp_path / "job")
    arguments = [] if command == "demo" else [str(directory / "config.yaml")]
    expected = list_files(directory)

    with hold_lease(str(directory / "output")), pytest.raises(SystemExit) as system_exit:
        main([command, *arguments, "-o", str(directory / "output")])

    assert system_exit.value.code == 2
    assert "Another run is writing" in capsys.readouterr().err
    assert list_files(directory) == expected
