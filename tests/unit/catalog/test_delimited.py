import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latexspark.catalog.delimited import open_delimited
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError

CASES_DIRECTORY = Path(__file__).parents[2] / "data" / "delimited"
HEADER = ["id", "title", "ram"]
ROWS = [["007", 'Café TV 55", slim', "16"], ["8", "two\nlines; 1,5 kg", ""]]


def format_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def read_file(directory, content, name="products.csv", id_columns=("id",), **options):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    file = open_delimited(str(path), SourceConfig(source=str(path), **options), id_columns)
    return file.columns, list(file.read_rows())


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (format_csv(), {}),
        (format_csv(delimiter=";"), {}),
        (format_csv(delimiter="\t"), {}),
        (format_csv(delimiter="|"), {}),
        (format_csv(delimiter="~"), {"delimiter": "~"}),
        (format_csv(lineterminator="\r\n"), {}),
        (format_csv(quoting=csv.QUOTE_ALL).encode("utf-8-sig"), {}),
        ("sep=;\n" + format_csv(delimiter=";"), {}),
        ("\n,,\n" + format_csv([HEADER, ROWS[0], [], ["", " ", ""], HEADER, ROWS[1]]), {}),
        (format_csv([[*row, "", ""] for row in (HEADER, *ROWS)]), {}),
        (format_csv().rstrip(), {}),
        (format_csv(delimiter="~").replace("~", ", "), {}),
        (gzip.compress(format_csv().encode()), {"name": "products.csv.gz"}),
        (format_csv().encode("cp1252"), {"encoding": "windows-1252"}),
        (format_csv(delimiter="\t").encode("utf-16"), {"encoding": "utf-16"}),
        ('Export of "all\n\n' + format_csv(), {"header_row": 3}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_dialect_gives_the_same_rows(tmp_path, content, options):
    assert read_file(tmp_path, content, **options) == (HEADER, [(row, None) for row in ROWS])


@pytest.mark.parametrize(
    ("field", "title"),
    [
        ('TV 55" black', 'TV 55" black'),
        ('"TV 55" black"', 'TV 55" black'),
        ('"TV 55""', 'TV 55"'),
        ('"Big" TV', '"Big" TV'),
        ('"never closed', '"never closed'),
        (r'"TV 55\" black, slim"', 'TV 55" black, slim'),
        (r'"TV 55\", slim"', 'TV 55", slim'),
    ],
)
def test_stray_quote_affects_no_row(tmp_path, field, title):
    _, rows = read_file(tmp_path, f'id,title,ram\n"1",{field},16\n2,plain,8\n3,"a, b",4\n')
    assert rows == [(["1", title, "16"], None), (["2", "plain", "8"], None), (["3", "a, b", "4"], None)]


def test_field_count_mismatch_is_reported_with_its_line_number(tmp_path):
    _, rows = read_file(tmp_path, 'id,title,ram\n1,"a\nb",2\n2,Laptop, black,8\n3,short\n4,fine,8\n')
    parse_errors = [parse_error for _, parse_error in rows]
    assert parse_errors[0] is parse_errors[3] is None
    assert "line 4, has 4 fields where the header has 3: 2,Laptop, black,8" in parse_errors[1]
    assert "line 5, has 2 fields" in parse_errors[2]


def test_duplicate_column_names_are_numbered(tmp_path):
    assert read_file(tmp_path, "ID, ram ,RAM\n")[0] == ["ID", "ram (2)", "RAM (3)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_csv().encode("cp1252"), r"not utf-8 text near .*Caf.*`encoding`"),
        (format_csv().encode("utf-16"), "utf-16"),
        ((format_csv() * 5000).encode() + b"9,caf\xe9,1\n", "`encoding`"),
        ("Spring range\n\n" + format_csv(), "header_row: 3"),
        ("ids,title\n1,a\n", "no id column 'id'. Did you mean 'ids'"),
        (format_csv(delimiter="~"), "set `delimiter`"),
        ("\n\n", "is empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unreadable_file_raises_with_the_option_to_set(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_file(tmp_path, content)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(',;"\\\t\r\n aé', max_size=8), max_size=5), st.sampled_from(",;\t"))
def test_rfc_4180_round_trip(tmp_path_factory, titles, delimiter):
    rows = [[str(number), title, "8"] for number, title in enumerate(titles)]
    content = format_csv([HEADER, *rows], delimiter=delimiter, lineterminator="\r\n")
    assert read_file(tmp_path_factory.getbasetemp(), content)[1] == [(row, None) for row in rows]


@pytest.mark.parametrize(("name", "expected"), json.loads((CASES_DIRECTORY / "expected.json").read_text()).items())
def test_malformed_exports_give_the_expected_rows_or_a_parse_error(name, expected):
    location = str(CASES_DIRECTORY / name)
    rows = open_delimited(location, SourceConfig(source=location), ["sku"]).read_rows()
    assert [None if parse_error else fields for fields, parse_error in rows] == expected


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("row_count", [2, 3, 250])
def test_two_stray_quotes_do_not_merge_the_rows_between_them(tmp_path, delimiter, row_count):
    rows = [[f"A{index}", "plain mug", "8"] for index in range(row_count)]
    rows[0][1], rows[-1][1] = '"Best print', 'Plate 10"'
    content = "".join(delimiter.join(row) + "\n" for row in [HEADER, *rows])
    for id_columns in (["id"], []):
        assert read_file(tmp_path, content, id_columns=id_columns)[1] == [(row, None) for row in rows]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ('1,"red, big\nwide, deep",8', ["1", "red, big\nwide, deep", "8"]),
        ('1,"red,big\nwide,deep",8', ["1", "red,big\nwide,deep", "8"]),
        ('1,"Pan 12" wide\nin red, blue, 2 kg",8', ["1", 'Pan 12" wide\nin red, blue, 2 kg', "8"]),
        ('1,Pan,"12\\"\nwide"', ["1", "Pan", '12"\nwide']),
        ('1,"12\\", red\nor blue, or green",8', ["1", '12", red\nor blue, or green', "8"]),
        ('1,Pan,"C:\\images\\"', ["1", "Pan", "C:\\images\\"]),
    ],
)
def test_quoted_field_ends_at_its_closing_quote(tmp_path, record, expected):
    _, rows = read_file(tmp_path, f'id,title,ram\n{record}\n2,plain,8\n3,TV,55"\n')
    assert rows == [(expected, None), (["2", "plain", "8"], None), (["3", "TV", '55"'], None)]


@pytest.mark.parametrize(("header_end", "row_end"), [("", ""), ("", ","), (",,", ",,")])
def test_unquoted_delimiter_before_an_empty_last_column_is_a_parse_error(tmp_path, header_end, row_end):
    lines = ["1,Shelf, oak,", "2,Stool,", "3,Box,4"]
    _, rows = read_file(tmp_path, f"id,title,ram{header_end}\n" + "".join(f"{line}{row_end}\n" for line in lines))
    assert "line 2" in rows[0][1]
    assert rows[1:] == [(["2", "Stool", ""], None), (["3", "Box", "4"], None)]
