from functools import cache

import pyarrow as pa
import pytest

from latexspark import InputError, train_extractor
from latexspark.attributes.attribute import CELL_ORIGIN, Alias, resolve_attributes
from latexspark.attributes.formatting import CellFormatter, ColumnFormat
from tests.support.frames import build_frame, create_config, generate_catalog, list_rows

# The end of a title, and its cell.
CATALOGS = {
    "silence_is_false": [("fully waterproof", "Yes"), ("wipe clean", "No"), ("gift boxed", "No")],
    "false_is_stated": [("fully waterproof", "Yes"), *[("not waterproof", "No")] * 4, ("wipe clean", None)],
    "only_true": [("fully waterproof", "Yes"), ("wipe clean", None)],
}


@cache
def train_flag_extractor(rows, name="waterproof", language="en"):
    def generate_product(random):
        ending, cell = random.choice(rows)
        return f"{random.choice(['jacket', 'boots'])}, {ending}", {name: cell}

    config = create_config({name: {"type": "boolean"}}, language=language)
    return train_extractor(generate_catalog(generate_product)[0], config)


def extract_values(extractor, ending):
    rows = extractor.extract(build_frame([f"Elm Birch jacket, {ending}"]))
    return list_rows(rows[rows["accepted"]][["text_value", "basis"]])


@pytest.mark.parametrize("catalog", CATALOGS)
@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("fully waterproof", "true"),
        ("fully waterproof. No ironing needed", "true"),
        ("not waterproof", "false"),
        ("non-waterproof", "false"),
        ("Waterproof: No", "false"),
    ],
)
def test_negation_needs_no_example(catalog, ending, expected):
    assert extract_values(train_flag_extractor(tuple(CATALOGS[catalog])), ending) == [[expected, "stated"]]


@pytest.mark.parametrize("catalog", CATALOGS)
def test_qualified_negation_is_never_true(catalog):
    values = extract_values(train_flag_extractor(tuple(CATALOGS[catalog])), "not fully waterproof")
    assert "true" not in [value for value, _ in values]


@pytest.mark.parametrize(
    ("catalog", "expected"), [("silence_is_false", [["false", "inferred"]]), ("false_is_stated", []), ("only_true", [])]
)
def test_silence_is_false_only_where_the_cells_show_it(catalog, expected):
    assert extract_values(train_flag_extractor(tuple(CATALOGS[catalog])), "wipe clean") == expected


@pytest.mark.parametrize("title", ["", "Lorem ipsum", "Elm Birch"])
def test_uninformative_text_is_not_false(title):
    rows = train_flag_extractor(tuple(CATALOGS["silence_is_false"])).extract(build_frame([title]))
    assert not rows["accepted"].any()


@pytest.mark.parametrize(
    ("language", "name", "true_ending", "false_ending"),
    [
        ("en", "gluten_free", "gluten-free", "not gluten-free"),
        ("en", "isGlutenFree", "contains no gluten", "contains gluten"),
        ("fr", "gluten_free", "sans gluten", "contient du gluten"),
        ("fr", "sans_gluten", "sans gluten", "contient du gluten"),
        ("es", "impermeable", "impermeable", "no es impermeable"),
        ("it", "senza_glutine", "senza glutine", "contiene glutine"),
        ("de", "glutenfrei", "ohne Gluten", "nicht glutenfrei"),
    ],
)
def test_names_that_contain_a_negation(language, name, true_ending, false_ending):
    extractor = train_flag_extractor(((true_ending, "1"), (false_ending, "0")), name, language)
    assert extract_values(extractor, true_ending) == [["true", "stated"]]
    assert extract_values(extractor, false_ending) == [["false", "stated"]]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("YES", "agrees"), (True, "agrees"), (1.0, "agrees"), ("Oui", "agrees"), ("n", "conflicts"), ("2", "unreadable")],
)
def test_usual_spellings_need_no_config(cell, expected):
    frame = build_frame(["Elm Birch jacket, fully waterproof"], waterproof=[cell])
    assert train_flag_extractor(tuple(CATALOGS["only_true"])).extract(frame)["status"].tolist() == [expected]


def format_both_values(config, aliases, *, is_number=False):
    attributes = resolve_attributes(create_config({"waterproof": {"type": "boolean"} | config}).attributes, "en")
    rows = {"attribute": ["waterproof"] * 2, "text_value": ["true", "false"], "language": ["en"] * 2}
    nulls = {"value": pa.nulls(2, pa.float64()), "given_unit": pa.nulls(2, pa.string())}
    formatter = CellFormatter(attributes, {"waterproof": ColumnFormat(is_number, False)}, None, aliases)
    return formatter(pa.RecordBatch.from_pydict(rows | nulls))["content"].to_pylist()


@pytest.mark.parametrize("catalog", ["silence_is_false", "only_true"])
def test_the_spellings_of_the_column_are_written(catalog):
    aliases = train_flag_extractor(tuple(CATALOGS[catalog])).serialized_model.metadata.aliases
    assert format_both_values({}, aliases) == ["Yes", "No"]


def test_the_first_configured_spelling_is_written():
    aliases = [Alias("waterproof", "*", "Yes", CELL_ORIGIN, 9, 9, None, text_value="true")]
    assert format_both_values({"true_values": ["Sealed", "Yes"], "false_values": "NA"}, aliases) == ["Sealed", "NA"]


def test_a_numeric_column_gets_one_and_zero():
    assert format_both_values({}, [], is_number=True) == ["1", "0"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"type": "boolean", "true_values": "Y", "false_values": "y"}, "in both"),
        ({"type": "boolean", "multiple": True}, "`multiple` is for"),
        ({"type": "boolean", "allowed": ["a"]}, "not `allowed`"),
        ({"type": "text", "infer": False}, "`infer` is for an attribute of type categorical or boolean"),
        ({"type": "categorical", "separator": ";"}, "needs `multiple: true`"),
    ],
)
def test_contradictory_config_raises(config, message):
    with pytest.raises(InputError, match=message):
        create_config({"target": config})


@pytest.mark.parametrize("description", ["Not waterproof.", "Waterproof: No"])
def test_negation_outweighs_the_classifier_in_a_short_text(description):
    def generate_product(random):
        is_waterproof = random.random() < 0.35
        sentences = random.sample(["Wipe clean.", "Free returns.", "Made of nylon.", "Gift box included."], 2)
        text = " ".join([*sentences, *["Fully waterproof."] * is_waterproof])
        return "Jacket", {"waterproof": is_waterproof, "text": text}

    frame, expected = generate_catalog(generate_product)
    config = create_config({"waterproof": {"type": "boolean"}}, text=["title", "text"])
    extractor = train_extractor(frame.assign(text=expected["text"]), config)
    rows = extractor.extract(build_frame(["Elm Jacket"], text=[description]))
    assert list_rows(rows[["text_value", "accepted"]]) == [["false", True]]
