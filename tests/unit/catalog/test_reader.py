import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from latexspark.catalog.pandas_reader import build_product_batch
from latexspark.catalog.reader import build_training_batch, read_catalog
from latexspark.config import load_config
from latexspark.errors import InputError


def build_config(attribute=None, **catalog):
    attributes = {"weight": {"unit": "kg", **(attribute or {})}}
    return load_config(
        {"catalog": {"id": "id", "text": "title", **catalog}, "attributes": attributes}, require_source=False
    )


def list_cells(batch):
    return [[(cell["text"], cell["number"]) for cell in cells] for cells in batch["cells"].to_pylist()]


def test_products_keep_the_columns_and_order_of_the_source(tmp_path):
    (path := tmp_path / "products.csv").write_text("Title,ID,Note\nb,007,1.5\na,3,x,y\nc,1,\n")
    products, rejects = read_catalog({"catalog": {"source": str(path), "id": "id", "text": "title"}})
    assert products.fillna("").to_dict("list") == {"Title": ["b", "c"], "ID": ["007", "1"], "Note": ["1.5", ""]}
    assert list(rejects.columns) == ["id", "attribute", "reason", "detail"]
    assert (rejects["id"][0], rejects["reason"][0]) == ("3", "malformed_row")
    assert "line 3" in rejects["detail"][0]


def test_integer_ids_beside_a_null_keep_every_digit(tmp_path):
    (path := tmp_path / "products.jsonl").write_text(f'{{"id": {2**60 + 1}, "title": "a"}}\n{{"title": "b"}}\n')
    products, _ = read_catalog({"catalog": {"source": str(path), "id": "id", "text": "title"}})
    assert products["id"].tolist() == [2**60 + 1]


def test_delta_table_with_deletion_vectors_enabled_gives_its_current_rows(tmp_path):
    table = pa.table({"id": [1, 2], "title": ["a", "b"], "tags": [["x"], []], "weight": [1.0, 2.0]})
    write_deltalake(tmp_path, table, configuration={"delta.enableDeletionVectors": "true"})
    DeltaTable(tmp_path).delete("id = 1")
    assert read_catalog(build_config(source=str(tmp_path)))[0]["title"].tolist() == ["b"]


@pytest.mark.parametrize(
    ("catalog", "message"), [({"table": "shop.products"}, "needs Spark"), ({"source": "absent.csv"}, "no catalog at")]
)
def test_unavailable_source_raises(catalog, message):
    with pytest.raises(InputError, match=message):
        read_catalog(build_config(**catalog))


def test_partitioned_delta_table_keeps_its_nested_columns(tmp_path):
    specs = pa.array([[("weight", "2 kg")]], pa.map_(pa.string(), pa.string()))
    write_deltalake(
        tmp_path, pa.table({"kind": ["pan"], "id": [1], "title": [["a"]], "specs": specs}), partition_by="kind"
    )
    config = build_config({"column": "specs.weight"}, source=str(tmp_path), category="kind")
    batch = build_training_batch(read_catalog(config)[0], config, {})
    assert (list_cells(batch), batch["category"].to_pylist()) == ([[("2 kg", None)]], ["pan"])


def test_training_rejects_label_where():
    frame = pd.DataFrame({"id": [1], "title": ["a"], "weight": [2]})
    with pytest.raises(InputError, match="label_where is Spark SQL"):
        build_training_batch(frame, build_config(label_where="id > 1"), {})


def test_training_requires_the_attribute_columns():
    with pytest.raises(InputError, match=r"attributes\.weight: .* Did you mean 'wieght'"):
        build_training_batch(pd.DataFrame({"id": [1], "title": ["a"], "wieght": [2]}), build_config(), {})


def test_training_skips_the_rows_that_backfill_rejects():
    frame = pd.DataFrame({"id": [1, 1, None, 2], "title": list("abcd"), "weight": [1, 2, 3, 4]}, index=[7, 7, 7, 0])
    assert list_cells(build_training_batch(frame, build_config(), {})) == [[(None, 4.0)]]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([1.299, "2 kg", pd.NA], dtype=object), [[(None, 1.299)], [("2 kg", None)], []]),
        (pd.Series([2, None, 3], dtype="Int64"), [[(None, 2.0)], [], [(None, 3.0)]]),
        (pd.Series(["2 kg", None, ""], dtype="category"), [[("2 kg", None)], [], []]),
        (pd.Series(["2", None, " "], dtype="string"), [[("2", None)], [], []]),
        (pd.Series([None, None, None]), [[], [], []]),
    ],
)
def test_each_pandas_dtype_gives_cells(column, expected):
    frame = pd.DataFrame({"id": [1, 2, 3], "title": "a", "weight": column})
    assert list_cells(build_product_batch(frame, build_config(), {})[0]) == expected


def test_key_that_no_dict_has_is_an_empty_cell_at_extraction():
    frame = pd.DataFrame({"id": [1], "title": ["a"], "specs": [{"size": 2}]})
    batch, attribute_names = build_product_batch(frame, build_config({"column": "specs.weight"}), {})
    assert (list_cells(batch), attribute_names) == ([[]], ["weight"])


def test_empty_frame_gives_an_empty_batch():
    frame = pd.DataFrame({"id": [], "title": [], "weight": [], "model": []})
    assert len(build_product_batch(frame, build_config(parent="model"), {})[0]) == 0


def test_corrections_join_on_trimmed_id_strings():
    entry = {"attribute": "weight", "value": 2.0, "text_value": None, "right": True, "group": None}
    frame = pd.DataFrame({"id": ["\u200e7 ", "8"], "title": "a"})
    batch, _ = build_product_batch(frame, build_config(), {("7",): [entry]})
    assert batch["corrections"].to_pylist() == [[entry], []]
