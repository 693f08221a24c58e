import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from latexspark import Extractor, InputError, train_extractor
from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.formatting import CellFormatter, ColumnFormat
from tests.support.frames import build_frame, create_config, generate_catalog, list_rows

COLOUR = {"colour": {"type": "categorical"}}


def list_accepted_values(extractor, frame):
    rows = extractor.extract(frame)
    return list_rows(rows[rows["accepted"]][["id", "text_value"]])


@pytest.mark.parametrize("titles", [[None] * 10, ["same"] * 10, list("abcdefghij")], ids=["null", "equal", "distinct"])
def test_texts_that_say_nothing_give_no_value(titles):
    frame = build_frame(titles, colour=["Red", "Blue"] * 5)
    assert list_accepted_values(train_extractor(frame, create_config(COLOUR)), frame) == []


def test_one_class_that_is_never_stated_cannot_be_learned():
    with pytest.raises(InputError, match="colour: the text states 0 of its 10"):
        train_extractor(build_frame(["plain mug"] * 10, colour=["Red"] * 10), create_config(COLOUR))


def test_empty_frame_and_saved_model(tmp_path):
    frame = generate_catalog(lambda random: ((colour := random.choice(["red", "blue"])), {"colour": colour}), 40)[0]
    extractor = train_extractor(frame, create_config(COLOUR))
    assert extractor.extract(frame[:0]).empty
    pd.testing.assert_frame_equal(
        Extractor.load(extractor.save(tmp_path / "m")).extract(frame), extractor.extract(frame)
    )


def test_languages_share_classes_and_keep_the_order_of_the_frame():
    words = {"en": {"Red": "red", "Black": "black"}, "fr": {"Red": "rouge", "Black": "noir"}}

    def generate_product(random):
        language, colour = random.choice(list(words)), random.choice(["Red", "Black"])
        return words[language][colour], {"colour": colour, "locale": language}

    frame, expected = generate_catalog(generate_product)
    frame = frame.assign(locale=expected["locale"])
    extractor = train_extractor(frame, create_config(COLOUR, language_column="locale"))
    assert list_accepted_values(extractor, frame) == [list(pair) for pair in enumerate(expected["colour"])]


def test_classes_in_a_numeric_column():
    frame, expected = generate_catalog(lambda random: (f"size {(size := random.choice([38, 40]))}", {"size": size}), 40)
    config = create_config({"size": {"type": "categorical"}})
    assert frame["size"].dtype == np.float64
    assert [value for _, value in list_accepted_values(train_extractor(frame, config), frame)] == list(
        map(str, expected["size"])
    )

    formatter = CellFormatter(resolve_attributes(config.attributes, "en"), {"size": ColumnFormat(True, False)}, None)
    rows = {"attribute": ["size"] * 2, "text_value": ["38", "XL"], "language": ["en"] * 2}
    nulls = {"value": pa.nulls(2, pa.float64()), "given_unit": pa.nulls(2, pa.string())}
    cells = formatter(pa.RecordBatch.from_pydict(rows | nulls))
    assert (cells["content"].to_pylist(), cells["format_error"].to_pylist()) == (["38", None], [None, "does_not_fit"])
