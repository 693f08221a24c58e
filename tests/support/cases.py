"""The JSON Lines files of small inputs and their correct values, in tests/data."""

import json
from pathlib import Path

import pytest


def parametrize_cases(file_name):
    """Return a mark that runs a test once for each line of `file_name`, as its argument `case`."""
    lines = (Path(__file__).parents[1] / "data" / file_name).read_text("utf-8").splitlines()
    return pytest.mark.parametrize("case", list(map(json.loads, lines)), ids=lambda case: case["kind"])
