"""The annotations of one training run, with their splits and samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from latexspark.arrays.hashing import combine_hashes
from latexspark.arrays.types import BoolArray, FloatArray, HashArray, IntArray
from latexspark.attributes.attribute import Attribute
from latexspark.attributes.labels import Labels, LabelSource, read_labels
from latexspark.attributes.metrics import HeldOutResults
from latexspark.attributes.scope import Scope, build_scope
from latexspark.catalog.batch import ProductBatch, hash_strings, split_product_batches
from latexspark.config import TrainingConfig
from latexspark.text.terms import hash_spellings

FOLD_COUNT = 5
SPLIT_COUNT = 2 * FOLD_COUNT

_TOTAL_LABEL_BUDGET = 45_000
_MIN_LABELS_PER_ATTRIBUTE, _MAX_LABELS_PER_ATTRIBUTE = 150, 1_500
_MINHASH_COUNT, _MINHASH_TOKEN_COUNT = 4, 32
_MIN_FAMILY_COUNT = 5  # with fewer, an attribute is assumed to vary between variants
_MIN_VARYING_FAMILY_FRACTION = 0.1


@dataclass(frozen=True)
class TrainingDataset:
    """A product index is a row of `annotations`."""

    annotations: pa.RecordBatch
    attributes: Sequence[Attribute]
    config: TrainingConfig

    @cached_property
    def labels(self) -> Labels:
        return read_labels(self.annotations, self.attributes)

    @cached_property
    def filled_labels(self) -> Labels:
        """The labels that show that the product has the attribute."""
        return self.labels[~np.isin(self.labels.source, [LabelSource.UNREADABLE_CELL, LabelSource.EXCLUSIVE_ALIAS])]

    @cached_property
    def filled_cells(self) -> Labels:
        """One of `filled_labels` for each cell: of a `multiple` cell's, the one with the lowest hash."""
        labels = self.filled_labels[np.argsort(hash_spellings(self.filled_labels.text), kind="stable")]
        return labels[np.unique(labels.cell_key, return_index=True)[1]]

    @cached_property
    def categories(self) -> pa.DictionaryArray:
        return pc.dictionary_encode(self.annotations["category"], null_encoding="encode")

    @cached_property
    def scope(self) -> Scope:
        return build_scope(hash_strings(self.annotations["category"]), self.filled_cells, self.attributes)

    @cached_property
    def varies_by_variant(self) -> BoolArray:
        """Shape (attribute_count,): variants of one product may differ in the attribute."""
        labels = self.filled_cells
        cells = pd.DataFrame(
            {
                "family": hash_strings(self.annotations["family"])[labels.product_index],
                "attribute": labels.attribute_index,
                "value": np.where(np.isnan(labels.number), labels.text, labels.number),
            }
        )
        families = cells[cells["family"] != 0].groupby(["attribute", "family"])["value"].agg(["size", "nunique"])
        varying = (families[families["size"] > 1]["nunique"] > 1).groupby("attribute").agg(["size", "mean"])
        is_constant = (varying["size"] >= _MIN_FAMILY_COUNT) & (varying["mean"] < _MIN_VARYING_FAMILY_FRACTION)
        return ~np.isin(np.arange(len(self.attributes)), varying.index[is_constant])

    @cached_property
    def split_index(self) -> IntArray:
        """A number below `SPLIT_COUNT` for each product. Variants and near-duplicates share one."""
        group_hash = np.zeros(len(self.annotations), np.uint64)
        for batch in split_product_batches(self.annotations):
            group_hash[batch.row_index] = compute_group_hashes(batch)
        # A catalog whose titles are all alike must still be split.
        if pd.Series(group_hash).value_counts().iloc[0] > len(group_hash) / 2:
            group_hash = np.arange(len(group_hash), dtype=np.uint64)
        return (combine_hashes(group_hash, self.config.seed) % np.uint64(SPLIT_COUNT)).astype(np.int64)

    @property
    def fold_index(self) -> IntArray:
        return self.split_index % FOLD_COUNT

    @cached_property
    def sample_mask(self) -> BoolArray:
        """Shape (product_count, attribute_count): a sample that bounds the number of labels of each attribute."""
        labels, attribute_count = self.labels[self.labels.is_trainable], len(self.attributes)
        quota = np.clip(_TOTAL_LABEL_BUDGET // attribute_count, _MIN_LABELS_PER_ATTRIBUTE, _MAX_LABELS_PER_ATTRIBUTE)
        sampling_rate = quota / np.bincount(labels.attribute_index, minlength=attribute_count).clip(1)
        mask = np.random.default_rng(self.config.seed).random(len(self.annotations))[:, None] < sampling_rate
        corrected = labels[labels.source == LabelSource.CORRECTION]
        mask[corrected.product_index, corrected.attribute_index] = True
        return mask

    def iterate_batches(self) -> Iterator[ProductBatch]:
        """Yield the same batches on every call. They are not cached, since tokens are many times larger than text."""
        return split_product_batches(self.annotations, self.scope.compute_memory_factors(self.annotations))

    def build_held_out_results(self, confidence: FloatArray, is_correct: BoolArray) -> HeldOutResults:
        """Return a row for each of `labels`, given the held-out prediction for each."""
        return HeldOutResults(
            category_index=self.categories.indices.to_numpy()[self.labels.product_index],
            attribute_index=self.labels.attribute_index,
            is_stated=self.labels.span_count > 0,
            confidence=confidence,
            is_correct=is_correct,
        )


def compute_group_hashes(batch: ProductBatch) -> HashArray:
    """Return a hash that variants share, and that titles with nearly the same words are likely to share."""
    stems = batch.hash_title_stems(np.arange(len(batch)), _MINHASH_TOKEN_COUNT)
    minhash_band = np.zeros(len(batch), np.uint64)
    for salt in range(1, _MINHASH_COUNT + 1):
        minhash_band = combine_hashes(minhash_band, np.where(stems > 0, combine_hashes(stems, salt), 0).max(1))
    family_hash = hash_strings(batch.products["family"])
    return combine_hashes(np.where(family_hash > 0, family_hash, minhash_band), 0)
