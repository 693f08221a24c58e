import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.spark.catalog.reader import Selection, read_catalog
from latexspark.text.tokens import MAX_TEXT_LENGTH


@pytest.fixture
def read(spark, tmp_path):
    def read(content, selection=None, attributes=None, name="products.csv", **catalog):
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path := tmp_path / "products.parquet")
        else:
            (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        catalog = {"source": str(path), "id": "id", "text": "title", **catalog}
        return read_catalog(spark, JobConfig(catalog=catalog, attributes=attributes or {}), selection)

    return read


def ids(frame):
    return sorted(row.key[0] for row in frame.select("key").collect())


def rejects(catalog):
    return sorted(((row.reason, row.key[0], row.detail) for row in catalog.rejects.collect()), key=str)


def test_families_bullets_languages_and_trust(read):
    columns = {
        "market": ["mx", "es", "es", "es"],
        "sku `no.`": [2**60 + 1, 2**60 + 1, 3, 4],
        "title": ["Phone 128 GB", "Phone 256 GB", "Case", "Case"],
        "bullets": [["In 128 and 256 GB", None, "", "Red"], ["In 128 and 256 GB"], None, []],
        "locale": ["es-mx", "ES", None, " "],
        "model": ["p", "p", "", None],
        "type": ["phone", "phone", " case ", None],
        "checked": [True, False, None, True],
        "color": [["red", "blue"], ["N/A"], [], None],
    }
    catalog = read(
        columns,
        Selection(where="market = 'mx' or title = 'Case'"),
        {"color": {"type": "text"}},
        id=["market", "sku `no.`"],
        text=["title", "bullets"],
        language_column="locale",
        parent="model",
        category="type",
        label_where="checked",
        placeholders="n/a",
    )
    case = [("title", None, "Case", False)]
    phone = [("title", None, "Phone 128 GB", False), ("bullets", 0, "In 128 and 256 GB", True)]
    assert sorted(catalog.products.drop("corrections").collect()) == [
        (("es", 3), case, "en", "case", None, False, []),
        (("es", 4), case, "en", None, None, True, []),
        (
            ("mx", 2**60 + 1),
            [*phone, ("bullets", 3, "Red", False)],
            *("es_MX", "phone", "p", True),
            [("color", "red | blue", None, None)],
        ),
    ]
    assert catalog.frame.columns == list(columns)


def test_bad_rows_are_set_aside_and_none_vanishes(read):
    lines = ["id,title,locale", "1,fine,", "2,twin,", "2,other twin,", " ,nameless,", "3,a,b,c", "4,odd,klingon"]
    catalog = read(
        "\n".join([*lines, f"5,{'é' * MAX_TEXT_LENGTH},", f"6,{'x' * (MAX_TEXT_LENGTH + 1)},"]),
        language_column="locale",
    )
    found = rejects(catalog)
    assert ids(catalog.products) == ["1", "5"]
    assert [reject[:2] for reject in found] == [
        ("duplicate_id", "2"),
        ("duplicate_id", "2"),
        ("malformed_row", "3"),
        ("null_id", " "),
        ("text_too_long", "6"),
        ("unknown_language", "4"),
    ]
    assert "line 6" in found[2][2]


def test_a_broken_json_line_is_set_aside(read):
    catalog = read('{"id": 1, "title": "a"}\n{"id": 2, "tit\n{"id": 3, "title": "c"}\n', name="products.jsonl")
    assert ids(catalog.products) == [1, 3]
    assert [(reason, detail) for reason, _, detail in rejects(catalog)] == [("malformed_row", '{"id": 2, "tit')]


def test_a_long_tables_conflicts_and_strays_are_not_lost(read, tmp_path):
    values = {"id": ["1", "1", "9"], "attribute": ["ram"] * 3, "value": ["8 GB", "16 GB", "4 GB"]}
    pq.write_table(pa.table(values), source := tmp_path / "values.parquet")
    catalog = read({"id": [1], "title": ["a"]}, None, {"ram": {"unit": "GB"}}, values={"source": str(source)})
    assert catalog.products.first().cells == [("ram", "16 GB | 8 GB", None, None)]
    assert rejects(catalog) == [("unknown_id", None, 'no product has the id {"id":"9"}')]


def test_samples_are_exact_and_nested_and_move_no_text(read, capsys):
    columns = {"id": range(100), "title": ["a"] * 100}
    small, large = (read(columns, Selection("id % 2 = 0", sample=size)) for size in (5, 20))
    chosen = ids(large.products)
    assert len(chosen) == 20
    assert all(id_ % 2 == 0 for id_ in chosen)
    assert set(ids(small.keys)) < set(chosen)
    large.products.explain()
    plan = capsys.readouterr().out
    assert "FileScan" in plan
    assert "Exchange" not in plan


@pytest.mark.parametrize(
    ("rows", "options", "numbers"),
    [
        ("id;title;size\n1;a;1.299\n2;a;1.234,5\n3;a;1,5 kg", {}, [1299, 1234.5, None]),
        ("id,title,size\n1,a,1.299\n2,a,15.6", {"language": "es"}, [1.299, 15.6]),
        ("id;title;size\n1;a;1.299", {"language": "es"}, [1299]),
        ("id;title;size\n1;a;1,299", {"decimal": ","}, [1.299]),
    ],
)
def test_a_bare_number_is_read_by_the_files_convention(read, rows, options, numbers):
    products = read(rows, None, {"size": {"unit": "kg"}}, **options).products
    assert [row.cells[0].number for row in sorted(products.collect())] == numbers


SOUND = {"id": [1], "title": ["a"], "specs": [{"ram": "8"}], "Size A": [1], "size_a": [2]}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SOUND, {"text": "titel"}, "catalog.text: .* no column 'titel'. Did you mean 'title'"),
        (SOUND, {"text": "specs"}, "not a string"),
        (SOUND, {"category": "size a"}, "could be any of 'Size A', 'size_a'"),
        (SOUND, {"attributes": {"ram": {"unit": "GB", "column": "specs.rom"}}}, "Did you mean 'ram'"),
        (SOUND, {"attributes": {"specs": {"unit": "GB"}}}, "column: OUTER.INNER"),
        (SOUND, {"label_where": "titel = 'a'"}, "catalog.label_where: .*`title`"),
        (SOUND, {"selection": Selection("id = = 1")}, "--where: .*Syntax error"),
        (SOUND, {"selection": Selection("id = 2")}, "no product meets"),
        (SOUND, {"selection": Selection("title > 2")}, "--where"),
        (SOUND, {"language_column": "title"}, "'a' is not a language code"),
        (SOUND, {"source": None, "table": "no.such"}, "Cannot read no.such"),
        ("not parquet", {"name": "products.parquet"}, "Cannot read .*products.parquet"),
        ("id,title", {"name": "products.xlsx"}, "Set `format`"),
        ('[\n{"id": 1}\n]', {"name": "products.json"}, "not JSON Lines"),
        (b'{"id": 1, "title": "caf\xe9"}', {"name": "products.jsonl"}, "as UTF-8"),
        ("id,title\n", {}, "no readable row"),
        (b"id,title\n" + b"1,a\n" * 9999 + b"2,caf\xe9\n", {}, "^[^\n]*Set `encoding`[^\n]*$"),
        ("id;title;size\n1;a;1,299", {"attributes": {"size": {"unit": "kg"}}}, "'1,299' in `size` .*`decimal"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_wrong_input_is_refused_with_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)
