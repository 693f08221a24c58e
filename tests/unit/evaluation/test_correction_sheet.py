import csv
import io

import pytest

from latexspark.errors import InputError
from latexspark.evaluation.correction_sheet import Judgment, format_sheet, read_corrections, read_judgments

IDS = ["007", "1e5", "MAR1", "=1+1", "'quoted", "12345678901234567890"]
FILL = {"attribute": "weight", "value": 1.299, "unit": "kg", "title": "=HYPERLINK(1)", "evidence": "\t@A1 é"}


def build_sheet_rows():
    sheet = format_sheet(["id"], [FILL | {"id": [product_id], "category": "-1", "drawn_from": 9} for product_id in IDS])
    return list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))))


def read_verdicts(config):
    (entries,) = read_corrections(config).values()
    return {entry["text_value"] or entry["value"]: entry["right"] for entry in entries}


def test_cells_that_a_spreadsheet_would_interpret_are_escaped():
    names = ("id", "value", "title", "evidence", "category")
    assert {row[name][0] for row in build_sheet_rows() for name in names} == {"'"}


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "windows-1252"), ("\t", "utf-16")])
def test_sheet_round_trip_with_reordered_columns(create_corrected_config, delimiter, encoding):
    rows, text = build_sheet_rows(), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0])[::-1], delimiter=delimiter)
    writer.writeheader()
    writer.writerows([*(row | {"verdict": " Right"} for row in rows), rows[0] | {"id": "unjudged"}])
    judgments = read_judgments(create_corrected_config(text.getvalue().encode(encoding), encoding=encoding))
    assert judgments == [Judgment((product_id,), "weight", 1.299, True, None, "-1", "", 9, "") for product_id in IDS]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("weight", "2", "right", ""), {2.0: True}),
        (("weight", "2", "NO", ""), {2.0: False}),
        (("weight", "2", "", "2"), {2.0: True}),
        (("weight", "2", "", "2001 g"), {2.0: True}),
        (("weight", "2", "", "1,5"), {2.0: False, 1.5: True}),
        (("weight", "2", "wrong", "1500 g"), {2.0: False, 1.5: True}),
        (("colour", "Crème", "", "creme"), {"Crème": True}),
        (("colour", "red", "", "blue"), {"red": False, "blue": True}),
    ],
)
def test_verdict_and_correct_value_give_corrections(create_corrected_config, row, expected):
    assert read_verdicts(create_corrected_config([("a", *row)])) == expected


def test_later_judgment_overrides_an_earlier_one(create_corrected_config):
    rows = [("a", "weight", "2", "wrong", "3"), ("a", "weight", "3", "wrong", "2001 g")]
    assert read_verdicts(create_corrected_config(rows)) == {3.0: False, 2.001: True}


def test_value_in_an_earlier_unit_is_converted(create_corrected_config):
    (judgment,) = read_judgments(create_corrected_config(b"id,attribute,value,unit,verdict\na,weight,'1500,g,right\n"))
    assert judgment.value == 1.5


def test_ids_are_trimmed_like_those_of_the_catalog(create_corrected_config):
    config = create_corrected_config("id,attribute,value,verdict\n'\u200e a,weight,2,right\n".encode())
    assert list(read_corrections(config)) == [("a",)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "weight", "2", "x", ""), "the verdict is 'x'"),
        (("a", "wieght", "2", "right", ""), "Did you mean 'weight'"),
        (("a", "weight", "2", "right", "3"), "marked right, yet correct_value is '3'"),
        (("a", "weight", "2", "", "1,299"), "decimal separator or a thousands separator"),
        (("a", "weight", "2", "", "3 litres"), "not one amount that converts to kg"),
        (("a", "weight", "2", "", "15-Jun"), "not one amount"),
        (("", "weight", "2", "right", ""), "no id"),
        (("a", "weight", "", "wrong", ""), "no value"),
    ],
)
def test_invalid_row_raises_with_its_id(create_corrected_config, row, message):
    with pytest.raises(InputError, match=f"marked.csv, the {row[1]} of '{row[0]}': .*{message}"):
        read_judgments(create_corrected_config([row]))
