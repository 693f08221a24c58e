"""Chooses the type of a column that holds no quantities: boolean, categorical or text, and whether it is `multiple`."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from latexspark.attributes.attribute import Attribute
from latexspark.attributes.boolean.spellings import USUAL_VALUES, remove_negation
from latexspark.attributes.categorical.classes import count_classes
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import read_labels
from latexspark.attributes.metrics import count_matches
from latexspark.attributes.multiple_values import compute_recurring_fraction, infer_separator, split_content
from latexspark.attributes.registry import AttributeTypes
from latexspark.config import JobConfig
from latexspark.config.attributes import BooleanConfig, CategoricalConfig, TextConfig
from latexspark.profiling.sample import drop_empty_cells, find_placeholders, split_name

_MIN_FLAG_FRACTION = 0.95  # of the filled cells, that are a usual spelling of true or false
_NAME_PREFIX_LENGTH = 3  # "Has a lining" is about the column `lined`
_MIN_LIST_FRACTION = 0.03  # of the filled cells, that have several values
_MIN_RECURRING_FRACTION = 0.7
_MAX_SINGLETON_FRACTION = 0.15  # estimates how often a new product has a value that no cell has (Good-Turing)
_MAX_TRIAL_PRODUCT_COUNT = 4_000
_MIN_TRIAL_PRECISION = 0.85


def infer_boolean_config(name: str, column: pd.Series) -> BooleanConfig | None:
    """Return a config if the cells are yes and no, a word and its negation, or one word that repeats `name`."""
    cells = drop_empty_cells(column).astype(str)
    values = cells.str.casefold().map(USUAL_VALUES)
    if values.notna().mean() >= _MIN_FLAG_FRACTION:
        return None if cells.str.fullmatch(r"[01.]+").all() and values.nunique() == 1 else BooleanConfig()
    if cells.str.casefold().nunique() > 2:
        return None
    spellings = sorted(count_classes(cells), key=len)
    if len(spellings) == 2:
        is_negation = remove_negation(spellings[1].lower()) == spellings[0].lower()
        # In a column named `gluten_free`, the negated spelling is the true one.
        true_value, false_value = spellings[::-1] if _is_negated(name) else spellings
        return BooleanConfig(true_values=[true_value], false_values=[false_value]) if is_negation else None
    if not _list_word_prefixes(name) & _list_word_prefixes(spellings[0]):
        return None
    # Beside cells that are really empty, "NA" is a deliberate answer.
    return BooleanConfig(true_values=spellings, false_values=find_placeholders(column) if column.isna().any() else [])


def infer_word_config(cells: pd.Series) -> CategoricalConfig | TextConfig:
    """A column is categorical if its values repeat, and `multiple` if the parts of its cells recur in other cells."""
    cell_counts = cells.astype(str).value_counts().to_dict()
    separator = infer_separator(cell_counts)
    parts = {content: split_content(content, separator) for content in cell_counts}
    list_count = sum(count for content, count in cell_counts.items() if len(parts[content]) > 1)
    is_multiple = list_count >= _MIN_LIST_FRACTION * len(cells) and (
        separator == "\n" or compute_recurring_fraction(cell_counts, separator) >= _MIN_RECURRING_FRACTION
    )
    values = [value for content in cells.astype(str) for value in (parts[content] if is_multiple else [content])]
    is_closed = sum(count == 1 for count in count_classes(values).values()) <= _MAX_SINGLETON_FRACTION * len(values)
    return CategoricalConfig(multiple=is_multiple) if is_closed else TextConfig(multiple=is_multiple)


def measure_inferred_recall(
    annotations: pa.RecordBatch, attributes: Sequence[Attribute], config: JobConfig
) -> dict[str, float]:
    """Train the closed-set `attributes` on a sample, and return the held-out recall of those that are precise."""
    annotations = annotations.take(list(range(0, len(annotations), len(annotations) // _MAX_TRIAL_PRODUCT_COUNT + 1)))
    attributes = [attribute for attribute in attributes if attribute.config.can_infer]
    labels = read_labels(annotations, attributes)
    skipped_names = {
        name for each in AttributeTypes(attributes) for name in each.find_skip_reasons(labels[labels.is_trainable])
    }
    if not (attributes := [attribute for attribute in attributes if attribute.name not in skipped_names]):
        return {}
    dataset, recalls = TrainingDataset(annotations, attributes, config.training), {}
    for attribute_type in AttributeTypes(attributes):
        results = attribute_type.fit_parameters(dataset).held_out_results
        for index in set(results.attribute_index.tolist()):
            counts = count_matches(results[results.attribute_index == index], config.min_confidence)
            if counts.precision >= _MIN_TRIAL_PRECISION:
                recalls[attributes[index].name] = counts.recall
    return recalls


def _is_negated(name: str) -> bool:
    text = " ".join(split_name(name))
    return remove_negation(text) != text


def _list_word_prefixes(text: str) -> set[str]:
    return {word[:_NAME_PREFIX_LENGTH] for word in split_name(text) if len(word) > _NAME_PREFIX_LENGTH}
