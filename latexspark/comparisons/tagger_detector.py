"""The stronger detector: the tagger over a transformer, which reads each sentence once for all its heads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latexspark.arrays.ragged import concatenate_ranges
from latexspark.comparisons.grouping import Elements, combine, group, learn_links
from latexspark.comparisons.linear import Classifier
from latexspark.comparisons.records import ELEMENTS, LABELS, Comparison, Example, Span
from latexspark.comparisons.sentences import Sentences, tokenize
from latexspark.config import TrainingConfig
from latexspark.tagger.architecture import Architecture
from latexspark.tagger.decoding import decode_spans
from latexspark.tagger.inputs import HeadQueries, Segments, Targets, TokenInputs
from latexspark.tagger.model import Tagger
from latexspark.tagger.tags import BEGIN, INSIDE, UNKNOWN_TAG
from latexspark.tagger.training import train_tagger

# A head for each element; one for each label, which tags the predicates that have it; and one that tags the first
# token of a sentence that compares.
_PREDICATE, _FIRST_LABEL = 0, len(ELEMENTS)
_COMPARES = _FIRST_LABEL + len(LABELS)
_HEADS = _COMPARES + 1
_LONGEST_SPAN = 16
_LEAST_SPAN_CHANCE = 0.45
_HELD_OUT_ONE_IN, _FEWEST_HELD_OUT, _EPOCHS_UNCHECKED = 12, 25, 4
_TRUST, _TRUST_IF_PROJECTED = 0.999, 0.7


@dataclass(frozen=True)
class TaggerDetector:
    language: str
    tagger: Tagger
    links: Classifier

    @classmethod
    def train(
        cls, examples: Sequence[Example], projected: Sequence[Example], language: str, config: TrainingConfig
    ) -> "TaggerDetector":
        everything = [*examples, *projected]
        sentences = Sentences(tokenize([example.text for example in everything], language))
        tags = [_tags(sentences, sentence, example) for sentence, example in enumerate(everything)]
        is_given = np.arange(len(everything)) < len(examples)
        asked = np.array([(each != UNKNOWN_TAG).any(1) for each in tags])
        held_out = is_given & (np.random.default_rng(config.seed).permutation(len(tags)) % _HELD_OUT_ONE_IN == 0)
        if held_out.sum() < _FEWEST_HELD_OUT:  # so few would stop the training by chance
            held_out[:] = False
            config = config.model_copy(update={"max_epochs": min(config.max_epochs, _EPOCHS_UNCHECKED)})
        targets = Targets(
            tags=np.concatenate([each.ravel() for each in tags]),
            label_confidence=(asked * np.where(is_given, _TRUST, _TRUST_IF_PROJECTED)[:, None]).ravel(),
            is_held_out=np.repeat(held_out, _HEADS),
        )
        architecture = Architecture(head_count=_HEADS, emission_feature_priors=[(3.0, 0.0, 0.0)])
        tagger = train_tagger(architecture, _segments(sentences), targets, config, batch_size=16)
        return cls(language, tagger, learn_links(sentences, examples))

    def detect(self, texts: Sequence[str]) -> list[list[Comparison]]:
        sentences = Sentences(tokenize(texts, self.language))
        segments = _segments(sentences)
        posterior = self.tagger.compute_posteriors(segments)
        spans, question_start = decode_spans(segments, posterior, _LONGEST_SPAN), segments.query_start
        token = concatenate_ranges(np.repeat(sentences.first, _HEADS), segments.query_length)[spans.position_index]
        edges = np.searchsorted(spans.query_index, np.arange(len(question_start) + 1))

        def choose(question: int, least: float) -> dict[range, float]:
            """The likeliest spans that do not overlap, in the order of the text."""
            chosen: dict[range, float] = {}
            for at in sorted(range(edges[question], edges[question + 1]), key=lambda at: -spans.probability[at]):
                span = range(token[at], token[at] + spans.length[at])
                if spans.probability[at] >= (_LEAST_SPAN_CHANCE if chosen else least) and not any(
                    set(span).intersection(other) for other in chosen
                ):
                    chosen[span] = float(spans.probability[at])
            return dict(sorted(chosen.items(), key=lambda entry: entry[0].start))

        def comparisons(sentence: int) -> list[Comparison]:
            first, length, question = sentences.first[sentence], sentences.length[sentence], sentence * _HEADS
            begins = posterior[question_start[question] :][: _HEADS * length, 0].reshape(_HEADS, length)
            if begins[_COMPARES, 0] + min(begins[_PREDICATE].sum(), 1) < 1:
                return []
            predicates = choose(question + _PREDICATE, 0)
            arguments = [list(choose(question + head, _LEAST_SPAN_CHANCE)) for head in range(1, len(ELEMENTS))]
            found: list[Comparison] = []
            for predicate, own in group(sentences, Elements(list(predicates), arguments), self.links).items():
                votes = begins[_FIRST_LABEL:_COMPARES, predicate.start - first : predicate.stop - first].sum(1) + 1e-9
                chance = predicates[predicate] * float(votes.max() / votes.sum())
                found += combine(sentences.span_of(predicate), own, LABELS[votes.argmax()], chance)
            return found

        return [comparisons(sentence) for sentence in range(len(sentences.texts))]


def _segments(sentences: Sentences) -> Segments:
    """Each sentence is asked every head's question."""
    count, tokens = len(sentences.length), len(sentences.sentence)
    nothing = np.zeros((tokens, 1), np.int16)
    segment_index, head_index = np.divmod(np.arange(count * _HEADS), _HEADS)
    return Segments(
        length=sentences.length,
        segment_feature_ids=np.zeros((count, 1), np.int16),
        tokens=TokenInputs(
            token_hash=sentences.word,
            character_ids=nothing,
            token_feature_ids=nothing,
            sparse_features=nothing,
            surface_form=np.array(sentences.written.to_pylist(), object),
        ),
        queries=HeadQueries(segment_index=segment_index, head_index=head_index),
        emission_features=np.ones((tokens * _HEADS, 1), np.float32),
    )


def _tags(sentences: Sentences, sentence: int, example: Example) -> np.ndarray:
    """[heads, tokens]"""
    tags = np.zeros((_HEADS, sentences.length[sentence]), np.int8)

    def places(span: Span) -> np.ndarray:
        return np.array(sentences.tokens_of(sentence, span)) - sentences.first[sentence]

    for span in example.unknown:
        tags[_PREDICATE, places(span)] = tags[_FIRST_LABEL:_COMPARES, places(span)] = UNKNOWN_TAG
    if example.unknown or not example.comparisons:  # arguments are only asked of a comparison that is known
        tags[_PREDICATE + 1 : _FIRST_LABEL] = UNKNOWN_TAG
    if not example.comparisons:
        tags[_FIRST_LABEL:_COMPARES] = UNKNOWN_TAG
    for comparison in example.comparisons:
        marks = list(enumerate(comparison.elements))
        if comparison.label:
            marks.append((_FIRST_LABEL + LABELS.index(comparison.label), comparison.predicate))
        else:
            tags[_FIRST_LABEL:_COMPARES, places(comparison.predicate)] = UNKNOWN_TAG
        for head, element in marks:
            if element and (tags[head, at := places(element)] < BEGIN).all():  # of two that overlap, the first
                tags[head, at], tags[head, at[0]] = INSIDE, BEGIN
    tags[_COMPARES, 0] = BEGIN if example.comparisons else UNKNOWN_TAG if example.unknown else 0
    return tags
