"""What the categorical and boolean types share: all but their cells, and the phrases that name their classes."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import ClassVar

import numpy as np

from latexspark.arrays.hashing import HashIndex, pack_index_pairs
from latexspark.arrays.types import BoolArray
from latexspark.attributes.attribute import TEXT_ORIGIN, Alias, Attribute
from latexspark.attributes.base import (
    MIN_STATED_VALUE_COUNT,
    AttributeType,
    Confusion,
    FitResult,
    MiningBatch,
    StoredParameters,
)
from latexspark.attributes.categorical.classes import (
    ClassTable,
    Phrase,
    build_class_table,
    count_classes,
)
from latexspark.attributes.categorical.inference import rank_classes
from latexspark.attributes.categorical.mentions import MentionFinder
from latexspark.attributes.categorical.parameters import (
    ClosedSetParameters,
    deserialize_closed_set,
    serialize_closed_set,
)
from latexspark.attributes.categorical.synonyms import SynonymMiner
from latexspark.attributes.categorical.training import ClosedSetProblem, fit_closed_set
from latexspark.attributes.corrections import Corrections
from latexspark.attributes.dataset import TrainingDataset
from latexspark.attributes.labels import Labels, SpanLabels, Spans
from latexspark.attributes.schema import RejectionReason
from latexspark.attributes.values import Predictions, RankedCandidates, Values, get_columns, reject_predictions
from latexspark.catalog.batch import ProductBatch
from latexspark.text.cue_lexicon import ContextCue
from latexspark.text.terms import hash_spellings


class ClosedSetType(AttributeType[ClosedSetParameters]):
    """Combines the mentions of a class's names, in their contexts, with a classifier over the whole text."""

    blocking_cues: ClassVar[ContextCue]
    pools_unstated_cells: ClassVar[bool]  # see `ClosedSetProblem`

    def __init__(self, attributes: Sequence[Attribute], aliases: Sequence[Alias] = ()) -> None:
        super().__init__(attributes, aliases)
        self.own_indices: list[int] = np.flatnonzero(self.own_mask).tolist()
        configs = [attribute.config for attribute in attributes]
        self._infer_mask = np.array([config.can_infer for config in configs], bool)
        self._multiple_mask = np.array([config.multiple for config in configs], bool)
        self._aliases_by_name: dict[str, list[Alias]] = defaultdict(list)
        for alias in aliases:
            self._aliases_by_name[alias.attribute].append(alias)
        self._mention_finders: dict[tuple[ClosedSetParameters, str], MentionFinder] = {}

    @abstractmethod
    def list_declared_classes(self, attribute_index: int) -> Sequence[str]:
        """Return the classes that exist whether or not a cell has them."""

    @abstractmethod
    def list_phrases(
        self, attribute_index: int, class_names: Sequence[str], synonyms: Sequence[Phrase]
    ) -> list[Phrase]:
        """Return the phrases that state `class_names`, followed by the mined `synonyms`."""

    @abstractmethod
    def list_cell_spellings(self, batch: MiningBatch) -> Iterable[tuple[int, str, str]]:
        """Return the attribute index, the spelling and the class of each value in the cells of `batch`."""

    @abstractmethod
    def build_cell_aliases(self, name: str, counts: Counter[tuple[str, str]]) -> list[Alias]:
        """Return the usual spelling of each class of the attribute `name`, from the `counts` of spelling and class."""

    def list_aliases(self, attribute_index: int, origin: str) -> list[Alias]:
        aliases = self._aliases_by_name[self.attributes[attribute_index].name]
        return [alias for alias in aliases if alias.origin == origin]

    def match_values(self, actual: Values, expected: Values) -> BoolArray:
        return hash_spellings(actual.text) == hash_spellings(expected.text)

    def mine_value_aliases(self, batches: Iterable[MiningBatch]) -> list[Alias]:
        miners: dict[str, SynonymMiner] = defaultdict(SynonymMiner)
        counts: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        for each in batches:
            values = each.values[self.own_mask[each.values.attribute_index]]
            for attribute_index, spelling, value in self.list_cell_spellings(each._replace(values=values)):
                counts[attribute_index][spelling, value] += 1
            classes = self._collect_classes(values)
            mentions = self._create_mention_finder(classes, each.batch.locale.language).find_mentions(
                each.batch, self._compute_cell_mask(each.batch, values)
            )
            miners[each.batch.locale.language].add_batch(each.batch, values, classes, mentions)
        aliases = [
            alias
            for index, own in counts.items()
            for alias in self.build_cell_aliases(self.attributes[index].name, own)
        ]
        return aliases + [
            Alias(self.attributes[index].name, language, phrase, TEXT_ORIGIN, support, count, None, text_value=value)
            for language, miner in miners.items()
            for index, phrase, value, support, count in miner.select_synonyms(self._list_names)
        ]

    def label_spans(
        self, batch: ProductBatch, labels: Labels, corrections: Corrections, category_mask: BoolArray
    ) -> SpanLabels:
        rows = np.flatnonzero(labels.is_trainable)
        trainable = labels[rows]
        classes = self._collect_classes(trainable)
        finder = self._create_mention_finder(classes, batch.locale.language)
        mentions = finder.find_mentions(batch, self._compute_cell_mask(batch, trainable))
        class_index = classes.find_classes(trainable.attribute_index, trainable.text)
        label_index = HashIndex(pack_index_pairs(trainable.product_index, class_index)).find_indices(
            pack_index_pairs(mentions.product_index, mentions.class_index)
        )
        is_stated = (label_index >= 0) & ~mentions.is_blocked
        stated = mentions[is_stated]
        start, end = batch.tokens.map_to_raw_spans(stated.text_index, stated.start, stated.end)
        return SpanLabels(
            labels, Spans(label_index=rows[label_index[is_stated]], text_index=stated.text_index, start=start, end=end)
        )

    def find_skip_reasons(self, labels: Labels) -> dict[str, str]:
        """An attribute needs no stated value if it may be inferred, and its cells tell two classes apart."""
        reasons = super().find_skip_reasons(labels)
        for index in np.flatnonzero(self.own_mask & self._infer_mask).tolist():
            values = labels.text[labels.attribute_index == index]
            if len(values) >= MIN_STATED_VALUE_COUNT and len(count_classes(values)) > 1:
                reasons.pop(self.attributes[index].name, None)
        return reasons

    def fit_parameters(self, dataset: TrainingDataset) -> FitResult[ClosedSetParameters]:
        labels = dataset.labels[dataset.labels.is_trainable & self.own_mask[dataset.labels.attribute_index]]
        classes = self._collect_classes(labels)
        declared = build_class_table((index, self.list_declared_classes(index)) for index in self.own_indices)
        problem = ClosedSetProblem(
            dataset=dataset,
            labels=labels,
            classes=classes,
            main_phrases=[
                next(iter(names), "")
                for names in map(self._list_names, classes.attribute_index.tolist(), classes.names)
            ],
            is_declared=declared.find_classes(classes.attribute_index, classes.names) >= 0,
            infer_mask=self._infer_mask,
            get_mention_finder=cache(partial(self._create_mention_finder, classes)),
            pools_unstated_cells=self.pools_unstated_cells,
        )
        return fit_closed_set(problem)

    def predict_values(
        self, parameters: ClosedSetParameters, batch: ProductBatch, attribute_mask: BoolArray, selected_mask: BoolArray
    ) -> Predictions:
        ranked = self._rank_classes(parameters, batch, attribute_mask & selected_mask, include_all_candidates=False)
        return Predictions(**get_columns(ranked, Predictions))[ranked.is_best]

    def rank_candidates(
        self, parameters: ClosedSetParameters, batch: ProductBatch, attribute_mask: BoolArray
    ) -> RankedCandidates:
        return self._rank_classes(parameters, batch, attribute_mask, include_all_candidates=True)

    def list_confusions(self, parameters: ClosedSetParameters, attribute_index: int) -> list[Confusion]:
        classes, confusions = parameters.scorer.classes, parameters.confusions
        rows = confusions[classes.attribute_index[confusions[:, 0]] == attribute_index].tolist()
        return [
            Confusion(classes.names[expected], classes.names[predicted], count) for expected, predicted, count in rows
        ]

    def resolve_classes(self, ranked: RankedCandidates) -> RankedCandidates:
        """Return `ranked` with the model's classes spelled as the current config requires."""
        return ranked

    def uses_tagger(self, parameters: ClosedSetParameters) -> bool:
        return False

    def serialize_parameters(self, parameters: ClosedSetParameters) -> StoredParameters:
        return serialize_closed_set(parameters)

    def deserialize_parameters(self, stored: StoredParameters) -> ClosedSetParameters:
        return deserialize_closed_set(stored)

    def _rank_classes(
        self,
        parameters: ClosedSetParameters,
        batch: ProductBatch,
        attribute_mask: BoolArray,
        *,
        include_all_candidates: bool,
    ) -> RankedCandidates:
        key = parameters, batch.locale.language
        if key not in self._mention_finders:
            self._mention_finders[key] = self._create_mention_finder(parameters.scorer.classes, batch.locale.language)
        ranked = rank_classes(
            parameters,
            self._mention_finders[key],
            batch,
            attribute_mask,
            self._multiple_mask,
            include_all_candidates=include_all_candidates,
        )
        is_refused = ranked.is_inferred & ~self._infer_mask[ranked.attribute_index]
        return self.resolve_classes(reject_predictions(ranked, is_refused, RejectionReason.NOT_STATED))

    def _list_names(self, attribute_index: int, value: str) -> list[str]:
        return [phrase.text for phrase in self.list_phrases(attribute_index, [value], ()) if phrase.value == value]

    def _collect_classes(self, values: Values) -> ClassTable:
        """Return the declared classes, and those of `values`."""
        spellings: dict[int, list[str]] = {index: list(self.list_declared_classes(index)) for index in self.own_indices}
        for attribute_index, text in zip(values.attribute_index.tolist(), values.text, strict=True):
            spellings[attribute_index].append(text)
        return build_class_table((index, sorted(count_classes(own))) for index, own in spellings.items() if own)

    def _create_mention_finder(self, classes: ClassTable, language: str) -> MentionFinder:
        phrases = {}
        for index, start, end in zip(self.own_indices, *classes.find_ranges(np.array(self.own_indices)), strict=True):
            synonyms = [
                Phrase(alias.alias, str(alias.text_value), is_mined=True)
                for alias in self.list_aliases(index, TEXT_ORIGIN)
                if alias.language == language
            ]
            phrases[index] = self.list_phrases(index, classes.names[start:end].tolist(), synonyms)
        return MentionFinder(self.attributes, classes, phrases, self.blocking_cues, language)

    def _compute_cell_mask(self, batch: ProductBatch, values: Values) -> BoolArray:
        mask = np.zeros((len(batch), len(self.attributes)), bool)
        mask[values.product_index, values.attribute_index] = True
        return mask
