"""Trains a model on annotations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import read_labels
from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.model import Model, ModelMetadata
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.safeguards import fit_safeguards
from latexspark.config import JobConfig
from latexspark.errors import InputError
from latexspark.progress import log
from latexspark.tagger.architecture import BILSTM
from latexspark.text.locales import find_locale


def train_model(
    annotations: pa.RecordBatch, attributes: Sequence[Attribute], aliases: Sequence[Alias], config: JobConfig
) -> Model:
    """Return a model of those `attributes` that have enough labels in `annotations`."""
    skip_reasons = _find_skip_reasons(annotations, attributes)
    attributes = [attribute for attribute in attributes if attribute.name not in skip_reasons]
    dataset = TrainingDataset(annotations, attributes, config.training)
    # Small matrices gain nothing from threads, and with one thread the model does not depend on the core count.
    thread_limit = 1 if config.training.encoder == BILSTM else None
    with threadpool_limits(thread_limit):
        results = {each.name: each.fit_parameters(dataset) for each in AttributeTypes(attributes, aliases)}

    labels, infer_mask = dataset.labels, np.array([attribute.config.can_infer for attribute in attributes])
    is_learned = (labels.span_count > 0) | (labels.is_trainable & infer_mask[labels.attribute_index])
    locales = map(find_locale, annotations["language"].take(labels.product_index[is_learned]).unique().to_pylist())
    metadata = ModelMetadata(
        config=config,
        attributes=attributes,
        skip_reasons=skip_reasons,
        aliases=aliases,
        languages=sorted({locale.language for locale in locales if locale}),
        categories=dataset.categories.dictionary.to_pylist(),
    )
    model = Model(
        metadata=metadata,
        scope=dataset.scope,
        parameters={name: result.parameters for name, result in results.items()},
        held_out_results=HeldOutResults.concatenate_tables([result.held_out_results for result in results.values()]),
        safeguards=None,
    )
    predict_values = partial(model.predict_values, selected_mask=np.ones(len(attributes), bool))
    with threadpool_limits(thread_limit):
        safeguards = fit_safeguards(dataset, predict_values, model.attribute_types.match_values, model.context_reader)
    return replace(model, safeguards=safeguards)


def _find_skip_reasons(annotations: pa.RecordBatch, attributes: Sequence[Attribute]) -> dict[str, str]:
    labels, skip_reasons = read_labels(annotations, attributes), dict[str, str]()
    for attribute_type, rows in AttributeTypes(attributes).split_rows(labels.attribute_index):
        skip_reasons |= attribute_type.find_skip_reasons(labels[rows[labels.is_trainable[rows]]])
    if len(skip_reasons) == len(attributes):
        details = " ".join(f"{name}: {reason}." for name, reason in skip_reasons.items())
        raise InputError(f"Nothing can be learned. {details}")
    for name, reason in skip_reasons.items():
        log.warning("Skipping %s: %s.", name, reason)
    return skip_reasons
