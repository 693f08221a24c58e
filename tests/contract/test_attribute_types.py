"""What every registered attribute type must do. A new type needs one entry in CASES."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from babel import Locale

from latexspark import train_extractor
from latexspark.attributes.attribute import resolve_attributes
from latexspark.attributes.cells import read_raw_cells
from latexspark.attributes.labels import Labels
from latexspark.attributes.registry import ATTRIBUTE_TYPE_CLASSES, AttributeTypes
from latexspark.attributes.serialization import serialize_model
from latexspark.attributes.values import CellFormats, create_null_array
from latexspark.catalog.batch import ProductBatch
from latexspark.config.attributes import CONFIG_CLASSES
from tests.support.frames import build_batch, create_config, generate_catalog


class Case(NamedTuple):
    config: dict
    title_template: str
    cells: list[str]  # with distinct values


CASES = {
    "quantity": Case({"unit": "kg"}, "crate, weighs {}", ["1.5 kg", "2200 g", "3 kg", "4.25 kg"]),
    "count": Case({"type": "count"}, "pens, pack of {}", ["2", "6", "12", "24"]),
    "text": Case({"type": "text"}, "tea, {} flavour", ["mint", "wild berry", "lemon", "earl grey"]),
    "categorical": Case({"type": "categorical"}, "shirt, {} collar", ["round", "wing", "button down", "band"]),
    "boolean": Case({"type": "boolean"}, "jacket. Target: {}", ["Yes", "No"]),
}
LOCALE = Locale("en")


class Subject:
    """An attribute type with one attribute, a catalog, and the model trained on it."""

    def __init__(self, case):
        def generate_product(random):
            cell = random.choice(case.cells)
            return case.title_template.format(cell), {"target": cell}

        self.frame, config = generate_catalog(generate_product, 120)[0], create_config({"target": case.config})
        (self.attribute_type,) = AttributeTypes(resolve_attributes(config.attributes, "en"))
        self.products = build_batch(self.frame, config)
        self.batch = ProductBatch(self.products, np.arange(len(self.frame)), "en")
        self.cells = read_raw_cells(self.batch, self.attribute_type.attributes)
        self.values = self.attribute_type.parse_values(self.cells, LOCALE)
        self.extractor = train_extractor(self.frame, config)
        self.model = self.extractor.serialized_model.deserialize()
        self.parameters = self.model.parameters[self.attribute_type.name]

    def predict_values(self, batch, is_searched=True):
        attribute_mask = np.full((len(batch), 1), is_searched)
        (attribute_type,) = self.model.attribute_types
        return attribute_type.predict_values(self.parameters, batch, attribute_mask, np.ones(1, bool))


@pytest.fixture(scope="module", params=CASES)
def subject(request):
    return Subject(CASES[request.param])


def test_every_config_class_has_a_type_and_a_case():
    registered = {config_class for each in ATTRIBUTE_TYPE_CLASSES for config_class in each.config_classes}
    assert registered == set(CONFIG_CLASSES.values())
    assert CASES.keys() >= CONFIG_CLASSES.keys()


@pytest.mark.parametrize("language", ["en", "de"])
def test_formatted_values_parse_back(subject, language):
    values, attribute_type, locale = subject.values, subject.attribute_type, Locale(language)
    no_flags, nulls = np.zeros(len(values), bool), create_null_array(len(values))
    formats = CellFormats(is_number=no_flags, has_unit_cell=no_flags, unit=nulls, decimal_separator=nulls)
    cells = attribute_type.format_values(values, formats, locale)
    assert not cells.format_error.any()
    assert attribute_type.match_values(attribute_type.parse_values(cells, locale), values).all()


def test_matching_is_symmetric_and_tells_values_apart(subject):
    left, right = np.indices((20, 20)).reshape(2, -1)
    is_match = subject.attribute_type.match_values(subject.values[left], subject.values[right])
    assert is_match.tolist() == (subject.cells.text[left] == subject.cells.text[right]).tolist()


def test_punctuation_is_an_invalid_cell(subject):
    cells = replace(subject.cells[np.arange(1)], text=np.array(["?!"], object))
    assert subject.attribute_type.parse_values(cells, LOCALE).is_valid.tolist() == [False]


def test_known_values_meet_the_default_constraints(subject):
    assert subject.attribute_type.check_constraints(subject.values).tolist() == [None] * len(subject.values)


def test_predictions_match_the_cells(subject):
    predictions = subject.predict_values(subject.batch)
    predictions = predictions[predictions.confidence > 0.5]
    row_index = predictions.find_rows(subject.values.cell_key)
    assert (row_index >= 0).all()
    assert subject.attribute_type.match_values(predictions[row_index], subject.values).all()


def test_serialization_round_trip_keeps_the_model_id(subject):
    assert serialize_model(subject.model).metadata.model_id == subject.extractor.model_id


def test_results_do_not_depend_on_batch_boundaries(subject):
    frame = subject.frame[:21]
    parts = [subject.extractor.extract(frame[start : start + 7]) for start in (0, 7, 14)]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), subject.extractor.extract(frame), atol=0.0011)


def test_ranked_candidates_include_the_predictions(subject):
    predictions = subject.model.predict_values(subject.batch, np.ones(1, bool))
    ranked = subject.model.rank_candidates(subject.batch, np.ones(1, bool))
    assert sorted(ranked.confidence[ranked.is_best]) == sorted(predictions.confidence)


def test_empty_batch_gives_empty_results(subject):
    no_rows = np.arange(0)
    assert len(subject.attribute_type.parse_values(subject.cells[no_rows], LOCALE)) == 0
    assert len(subject.predict_values(ProductBatch(subject.products, no_rows, "en"))) == 0


def test_all_false_mask_gives_no_predictions(subject):
    assert len(subject.predict_values(subject.batch, is_searched=False)) == 0


def test_attribute_without_labels_is_skipped(subject):
    assert list(subject.attribute_type.find_skip_reasons(Labels.concatenate_tables([]))) == ["target"]
