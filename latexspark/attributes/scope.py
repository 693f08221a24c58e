"""Which categories have each attribute: as the config states, and as the catalog's cells show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from latexspark.arrays.hashing import HashIndex
from latexspark.arrays.types import BoolArray, FloatArray, HashArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.values import CellRows
from latexspark.catalog.batch import hash_strings
from latexspark.text.tokens import hash_phrases

_MIN_EXPECTED_CELL_COUNT = 4.6  # a Poisson count with this mean is 0 with probability 0.01
_ATTRIBUTES_PER_MEMORY_UNIT = 25


class CategoryRules:
    """The `categories` lists of the config."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attribute_count = len(attributes)
        self.category_hashes = {
            index: hash_phrases(attribute.config.categories)
            for index, attribute in enumerate(attributes)
            if attribute.config.categories is not None
        }

    def compute_mask(self, category_hash: HashArray) -> BoolArray:
        """Return a mask of shape (product_count, attribute_count), False where the config excludes the category."""
        mask = np.ones((len(category_hash), self._attribute_count), bool)
        for attribute_index, allowed_hashes in self.category_hashes.items():
            mask[:, attribute_index] = np.isin(category_hash, allowed_hashes)
        return mask


@dataclass(frozen=True, kw_only=True)
class Scope:
    category_hashes: HashArray
    mask: BoolArray  # shape (category_count + 1, attribute_count); the last row is for unknown categories

    @cached_property
    def _categories(self) -> HashIndex:
        return HashIndex(self.category_hashes)

    def compute_mask(self, category_hash: HashArray) -> BoolArray:
        """Return a mask of shape (product_count, attribute_count), False where the category never has the attribute."""
        return self.mask[self._categories.find_indices(category_hash)]

    def detect_new_categories(self, category_hash: HashArray) -> BoolArray:
        """Return which products have a category that training did not see, if it saw any."""
        return (self._categories.find_indices(category_hash) < 0) & (category_hash != 0) & self.category_hashes.any()

    def compute_memory_factors(self, products: pa.RecordBatch) -> FloatArray:
        """For `split_product_batches`: a text takes memory for each attribute that is searched for in it."""
        attribute_counts = self.mask.sum(1)[self._categories.find_indices(hash_strings(products["category"]))]
        return np.maximum(attribute_counts / _ATTRIBUTES_PER_MEMORY_UNIT, 1)


def build_scope(category_hash: HashArray, filled_cells: CellRows, attributes: Sequence[Attribute]) -> Scope:
    """Exclude a category where none of its products has a filled cell, though the fill rate predicts several."""
    category_hashes, category_index, product_counts = np.unique(category_hash, return_inverse=True, return_counts=True)
    filled_counts = np.zeros((len(category_hashes), len(attributes)))
    np.add.at(filled_counts, (category_index[filled_cells.product_index], filled_cells.attribute_index), 1)
    fill_rate = filled_counts.sum(0) / (product_counts @ (filled_counts > 0)).clip(1)
    is_inconclusive = np.outer(product_counts, fill_rate) < _MIN_EXPECTED_CELL_COUNT
    mask = (filled_counts > 0) | is_inconclusive | (category_hashes == 0)[:, None]
    for attribute_index, allowed_hashes in CategoryRules(attributes).category_hashes.items():
        mask[np.isin(category_hashes, allowed_hashes), attribute_index] = True
    return Scope(category_hashes=category_hashes, mask=np.vstack([mask, np.ones(len(attributes), bool)]))
