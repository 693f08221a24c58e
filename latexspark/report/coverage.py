"""Estimates to how many products each attribute applies, which is the denominator of its coverage."""

import numpy as np
import pyarrow as pa

from latexspark.attributes.cells import read_raw_cells
from latexspark.attributes.model import Model
from latexspark.attributes.scope import CategoryRules
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import split_product_batches


def estimate_applicable_fractions(model: Model, products: pa.RecordBatch) -> dict[str, float]:
    """Return, by attribute, the fraction of `products` that have its cell, or are like those that do."""
    attributes = model.metadata.attributes
    counts, rules = np.zeros(len(attributes)), CategoryRules(attributes)
    for batch in split_product_batches(products):
        mask = model.scope.compute_mask(batch.category_hash) & rules.compute_mask(batch.category_hash)
        if model.safeguards:
            product_index, attribute_index = np.nonzero(mask)
            cells = CellRows(product_index=product_index, attribute_index=attribute_index)
            is_new_category = model.scope.detect_new_categories(batch.category_hash)
            is_outlier = model.safeguards.distribution.detect_outliers(batch, cells, is_new_category)
            mask[product_index, attribute_index] = ~is_outlier
        filled_cells = read_raw_cells(batch, attributes)
        mask[filled_cells.product_index, filled_cells.attribute_index] = True
        counts += mask.sum(0)
    return {each.name: count / max(len(products), 1) for each, count in zip(attributes, counts.tolist(), strict=True)}
