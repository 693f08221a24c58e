"""The compiled kernels, against plain Python references, and in the environments of Spark workers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import latexspark
from latexspark.arrays.hashing import HashIndex
from latexspark.text import kernels
from latexspark.text.characters import get_character_tables
from latexspark.text.markup import strip_markup
from latexspark.text.markup_rules import OPENING_CHARACTERS, match_markup
from latexspark.text.numerals import NumberFormat, parse_numeral
from latexspark.text.tokens import TokenKind, hash_phrases, tokenize_texts
from tests.support.random_text import random_texts, seeded

DIGITS = st.text("0123456789", min_size=1, max_size=8)
HASH_BASE = 0x9E3779B97F4A7C15
# A separator joins digits. After a run of digits that continues a word, as in "i5,8GB", only a dot does.
NUMERAL = r"(?:(?:^|(?<=[\s(:=])|(?<=x)(?<![^\W\d_]x))\.)?\d+(?:(?:[.,]|'(?=\d{3}(?!\d)))\d+)*"
IDENTIFIER_NUMERAL = r"(?<=[^\W\d_x])\d+(?:\.\d+(?:(?:[.,]|'(?=\d{3}(?!\d)))\d+)*)?"
TOKEN = re.compile(rf"{IDENTIFIER_NUMERAL}|{NUMERAL}|[^\W\d_]+|[^ ]")


def strip_markup_plainly(raw):
    pieces, offset = [], 0
    while offset < len(raw):
        match = match_markup(raw, offset) if raw[offset] in OPENING_CHARACTERS else None
        offset, piece = match or (offset + 1, raw[offset])
        pieces.append(piece)
    return "".join(pieces)


def hash_plainly(token):
    return sum(ord(character) * HASH_BASE**index for index, character in enumerate(token)) % 2**64


@seeded
@given(random_texts)
def test_markup_kernel_agrees_with_matching_at_each_character(raw):
    assert strip_markup(raw).text == strip_markup_plainly(raw)


@seeded
@given(st.lists(st.sampled_from([*"abKÉ0159..,,'(:- \n", "500"]), max_size=25).map("".join))
def test_tokens_agree_with_a_regular_expression(text):
    matches = list(TOKEN.finditer(text.lower().replace("é", "e")))
    tokens = tokenize_texts([text])
    rows = slice(tokens.text_start[0], tokens.text_end[0])
    offset = tokens.raw_text_start[0]
    assert list(zip(tokens.start[rows] - offset, tokens.end[rows] - offset, strict=True)) == [m.span() for m in matches]
    assert tokens.token_hash[rows].tolist() == [hash_plainly(match[0]) for match in matches]
    assert (tokens.hash_substrings(tokens.start, tokens.end) == tokens.token_hash).all()


def test_times_sign_is_split_from_units_and_axis_letters():
    tokens = tokenize_texts(["12cmx30 L1xW6 box2"])
    is_text = tokens.kind != TokenKind.BOUNDARY
    assert (
        " ".join(tokens.get_surface_forms(tokens.start[is_text], tokens.end[is_text])) == "12 cm x 30 L 1 x W 6 box 2"
    )


def test_hashes_keep_their_stored_values():
    assert hash_phrases(["Größe", "15.6", "fl. oz", "米🔥"]).tolist() == [
        15825969682107465984,
        3417079481506212166,
        15333897077080996016,
        1644927967839124725,
    ]


@seeded
@given(st.builds("{}{}{}".format, DIGITS, st.sampled_from([".", ",", ""]), DIGITS))
def test_numeral_kernel_agrees_with_the_general_parser(numeral):
    tokens, (value, resolution) = tokenize_texts([numeral]), np.empty((2, 1))
    span = tokens.start[tokens.text_start], tokens.end[tokens.text_start]
    kernels.parse_simple_numerals(tokens.code_points, get_character_tables().folded, *span, value, resolution)
    if np.isnan(value[0]):
        assert re.search(r"[.,]\d{3}$", numeral) or len(numeral) > kernels.MAX_EXACT_DIGIT_COUNT
    else:
        expected = parse_numeral(numeral, NumberFormat(".", "", groups_with_space=False))
        assert (value[0], resolution[0]) == (expected.value, pytest.approx(expected.resolution))


def test_hash_index_agrees_with_a_dict():
    random = np.random.default_rng(0)
    hashes, queries = random.integers(20_000, size=(2, 10_000)).astype(np.uint64) ** np.uint64(7)
    first_index = {value: index for index, value in reversed(list(enumerate(hashes.tolist())))}
    assert HashIndex(hashes).find_indices(queries).tolist() == [first_index.get(q, -1) for q in queries.tolist()]


def run_python(code, directory, **environment):
    environment = os.environ | environment
    return subprocess.run([sys.executable, "-c", code], cwd=directory, env=environment, capture_output=True, text=True)


def test_kernels_compile_once_from_a_zip_with_no_writable_home(tmp_path):
    package = Path(latexspark.__file__).parent
    shutil.copytree(package, tmp_path / "source/latexspark", ignore=shutil.ignore_patterns("__pycache__"))
    archive = shutil.make_archive(tmp_path / "latexspark", "zip", tmp_path / "source")
    (tmp_path / "file").touch()
    home = str(tmp_path / "file/home")  # not even root can create it
    code = """
import latexspark
from latexspark.text import kernels
assert ".zip" in latexspark.__file__
print([quantity.value for text in ("<b>15</b>.6 in", "2 x 3 cm") for quantity in latexspark.find_quantities(text)])
print(max(len(getattr(kernel, "signatures", "")) for kernel in vars(kernels).values() if hasattr(kernel, "py_func")))
"""
    process = run_python(code, tmp_path, PYTHONPATH=archive, HOME=home, XDG_CACHE_HOME=home)
    assert (process.stderr, process.stdout.splitlines()) == ("", ["[15.6, 2.0, 3.0]", "1"])


def test_help_does_not_import_numba():
    code = "import sys, latexspark.cli\ntry: latexspark.cli.main(['--help'])\nfinally: print('numba' in sys.modules)"
    assert run_python(code, Path(latexspark.__file__).parents[1]).stdout.endswith("False\n")
