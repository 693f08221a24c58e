import json
import shutil

import pandas as pd
import pytest

from latexspark import Extractor, InputError
from latexspark.catalog.synthetic import generate_products
from latexspark.config import load_config
from latexspark.text.tokens import MAX_TEXT_LENGTH
from tests.support.frames import list_rows

KETTLE = "Alder Rapid Kettle K20"


def build_products(*descriptions, **columns):
    return pd.DataFrame({"id": range(len(descriptions)), "title": KETTLE, "description": descriptions} | columns)


def reconfigure_extractor(extractor, catalog=(), **attributes):
    config = extractor.config.model_dump()
    config["catalog"] |= catalog
    for name, changes in attributes.items():
        config["attributes"][name] |= changes
    return Extractor(extractor.serialized_model, load_config(config, require_source=False))


def test_fills_unseen_products_and_leaves_look_alikes_and_accessories(extractor):
    catalog, truth = generate_products(300, seed=1)
    rows = extractor.extract(catalog[["id", "title", "description"]]).query("accepted")
    found = {
        (row.id, row.attribute): round(row.value, 6) if pd.isna(row.text_value) else row.text_value.lower()
        for row in rows.itertuples()
    }
    stated = {
        cell: value if isinstance(value, str) else round(value, 6)
        for cell, value in truth.set_index("id").stack().dropna().items()
    }
    assert found.items() <= stated.items()
    assert len(found) > 0.97 * len(stated)
    assert rows["status"].isna().all()


def test_a_row_has_its_span_and_cell_status(extractor):
    bullets = ["🔥 Sale", "<li>Weighs 1.2&nbsp;kg</li>"]
    frame = build_products(*[bullets] * 4, id=[2**62 + 1, 2, 3, 4], weight=[None, "1200 g", "3 kg", "heavy"])
    rows = extractor.extract(frame)
    assert rows["id"].tolist() == frame["id"].tolist()
    assert rows["status"].tolist() == ["missing", "agrees", "conflicts", "unreadable"]
    row = rows.iloc[0]
    assert (row.value, row.unit, row.field, row.evidence) == (1.2, "kg", "description", "Weighs 1.2 kg")
    assert bullets[row["item"]][row.start : row.end] == "1.2&nbsp;kg"


def test_results_do_not_depend_on_the_batch(extractor):
    catalog, _ = generate_products(40, seed=2)
    separately = pd.concat(
        [extractor.extract(catalog[start : start + 7]) for start in range(0, 40, 7)], ignore_index=True
    )
    pd.testing.assert_frame_equal(extractor.extract(catalog), separately, atol=0.0011)


def test_ranges_and_alternatives_fill_nothing(extractor):
    rows = extractor.extract(build_products("Holds 1000, 1500 or 1700 ml", "Weighs 1.1-1.4 kg"))
    assert set(rows["reason"]) == {"alternatives", "range"}


def test_text_shared_by_variants_is_no_evidence(extractor):
    frame = build_products(*["Holds 1500 ml"] * 3, title=[f"{KETTLE}, 1.7L", KETTLE, KETTLE], family=["a", "a", "b"])
    rows = reconfigure_extractor(extractor, {"parent": "family"}).extract(frame).query("attribute == 'capacity'")
    assert rows[["value", "reason"]].pipe(list_rows) == [[1.7, None], [1.5, "shared_by_variants"], [1.5, None]]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"min": 2}, "below_min"),
        ({"max": 1}, "above_max"),
        ({"allowed": ["1", "2"]}, "not_allowed"),
        ({"allowed": ["1.2"]}, None),
        ({"categories": ["toasters"]}, "other_category"),
        ({"min_confidence": 1}, "low_confidence"),
    ],
)
def test_a_rule_of_the_config_rejects_a_value(extractor, rule, reason):
    rows = reconfigure_extractor(extractor, weight=rule).extract(build_products("Weighs 1.2 kg"))
    assert list_rows(rows[["accepted", "reason"]]) == [[reason is None, reason]]


def test_a_synonym_becomes_its_allowed_value(extractor):
    strict = reconfigure_extractor(extractor, colour={"allowed": {"Blue": ["navy blue"]}})
    rows = strict.extract(build_products("Finished in navy blue", "Finished in red", colour=["blue", None]))
    assert rows[["text_value", "reason", "status"]].pipe(list_rows) == [
        ["Blue", None, "agrees"],
        ["red", "not_allowed", "missing"],
    ]


def test_empty_input_gives_no_rows(extractor):
    assert extractor.extract(build_products(None, "", "<p></p>", title=None)).empty
    assert list(extractor.extract(build_products())) == list(extractor.extract(build_products("Weighs 1.2 kg")))


def test_wrong_input_is_refused_by_name(extractor):
    with pytest.raises(InputError, match=r"no column 'description'\. Did you mean 'descripton'"):
        extractor.extract(build_products("").rename(columns={"description": "descripton"}))
    with pytest.raises(InputError, match="description has 1,000,001 characters"):
        extractor.extract(build_products("1" * (MAX_TEXT_LENGTH + 1)))
    with pytest.raises(InputError, match="learned weight as kg, and the config says lb"):
        reconfigure_extractor(extractor, weight={"unit": "lb"}).extract(build_products(""))


@pytest.mark.parametrize(
    ("file", "corrupt", "message"),
    [
        ("weights.safetensors", lambda content: content[:-1] + b"!", "damaged: weights.safetensors"),
        ("model.json", lambda content: content[:100], "damaged: model.json"),
        ("model.json", lambda content: content.replace(b'"family": "mass"', b'"family": "time"'), "damaged"),
        ("model.json", lambda content: json.dumps({"format_version": 99}).encode(), "format version 99"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model_directory, tmp_path, file, corrupt, message):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    (directory / file).write_bytes(corrupt((directory / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        Extractor.load(directory)


def test_a_value_repeated_many_times_is_accepted(extractor):
    rows = extractor.extract(build_products("Weighs 1.2 kg. " * 30))
    assert list_rows(rows[["value", "accepted"]]) == [[1.2, True]]


def test_a_config_that_shares_no_attribute_with_the_model_is_an_input_error(model_directory):
    config = {"catalog": {"id": "id", "text": "title"}, "attributes": {"height": {"unit": "cm"}}}
    with pytest.raises(InputError, match="none of those requested: height"):
        Extractor.load(model_directory, config).extract(build_products("30 cm high"))


def test_a_saved_model_loads_with_the_same_id_and_results(extractor, tmp_path):
    extractor.save(tmp_path / "model")
    frame = build_products("Weighs 1.2 kg, in red")
    pd.testing.assert_frame_equal(Extractor.load(tmp_path / "model").extract(frame), extractor.extract(frame))


def test_a_typed_correction_replaces_the_extracted_value(extractor, model_directory, tmp_path):
    (tmp_path / "marks.csv").write_text("id,attribute,value,verdict,correct_value\n0,weight,1.2,wrong,1500 g\n")
    config = extractor.config.model_dump() | {"corrections": str(tmp_path / "marks.csv")}
    rows = Extractor.load(model_directory, config).extract(build_products("Weighs 1.2 kg", "Weighs 1.2 kg"))
    assert list_rows(rows[["value", "accepted", "basis", "field"]]) == [
        [1.5, True, "correction", None],
        [1.2, True, "stated", "description"],
    ]
