"""Finds the spans of a product's text that state the values of its cells."""

import re

import numpy as np

from latexspark.arrays.hashing import combine_hashes, pack_index_pairs
from latexspark.arrays.ragged import concatenate_ranges
from latexspark.arrays.types import IntArray
from latexspark.attributes.labels import Labels, SpanLabels, Spans
from latexspark.attributes.text.cells import COMPACT_IDENTIFIER, AllowedValues, compact_identifier
from latexspark.attributes.text.spans import TokenSpans, hash_texts
from latexspark.catalog.batch import ProductBatch
from latexspark.text.phrase_matcher import MAX_PHRASE_TOKEN_COUNT, find_phrases
from latexspark.text.tokens import hash_phrases

_SEPARATED_IDENTIFIER = re.compile(r"(?<![^\W_])[^\W_]++(?:[-./_][^\W_]++)+")


def find_label_spans(batch: ProductBatch, labels: Labels, allowed_values: AllowedValues) -> Spans:
    rows = np.flatnonzero(labels.is_trainable)
    label_index, text_index, start, end = np.hstack(
        [_match_phrases(batch, labels, rows, allowed_values), _match_identifiers(batch, labels, rows)]
    )
    start, end = batch.tokens.map_to_raw_spans(text_index, start, end)
    return Spans(label_index=label_index, text_index=text_index, start=start, end=end)


def convert_to_token_spans(batch: ProductBatch, span_labels: SpanLabels) -> tuple[TokenSpans, IntArray]:
    """Return those spans that are short enough to be a value, and the label index of each."""
    tokens, (labels, spans) = batch.tokens, span_labels
    token_index = concatenate_ranges(tokens.text_start, tokens.text_end - tokens.text_start)
    text_index = tokens.find_text_indices(token_index)
    token_start, _ = tokens.map_to_raw_spans(text_index, tokens.start[token_index], tokens.end[token_index])
    first, end = (
        np.searchsorted(pack_index_pairs(text_index, token_start), pack_index_pairs(spans.text_index, edge))
        for edge in (spans.start, spans.end)
    )
    rows = np.flatnonzero((end > first) & (end - first <= MAX_PHRASE_TOKEN_COUNT))
    label_index = spans.label_index[rows]
    token_spans = TokenSpans(
        product_index=labels.product_index[label_index],
        attribute_index=labels.attribute_index[label_index],
        first_token=token_index[first[rows]],
        token_count=(end - first)[rows],
    )
    return token_spans, label_index


def _match_phrases(batch: ProductBatch, labels: Labels, rows: IntArray, allowed_values: AllowedValues) -> IntArray:
    """Return the label index, text index and plain text offsets of each match, with shape (4, match_count)."""
    spellings = [
        (row, spelling)
        for row in rows
        for spelling in allowed_values.list_spellings(labels.attribute_index[row], labels.text[row])
    ]
    label_index, tokens = np.array([row for row, _ in spellings], np.int64), batch.tokens
    texts = [spelling for _, spelling in spellings]
    keys = combine_hashes(hash_phrases(texts), combine_hashes(hash_texts(texts)[1], labels.product_index[label_index]))
    order = np.argsort(keys)
    token_index = np.arange(len(tokens) if spellings else 0)
    token_product_index = np.append(batch.text_product_index, -1)[tokens.find_text_indices(token_index)]
    scope = combine_hashes(tokens.token_hash[token_index], token_product_index)
    first_token, token_count, key_index = find_phrases(tokens, token_index, keys, scope)
    # Two cells of a product, such as its brand and its manufacturer, may have the same value.
    low, high = (np.searchsorted(keys[order], keys[key_index], side) for side in ("left", "right"))
    first_token, last_token = (np.repeat(edge, high - low) for edge in (first_token, first_token + token_count - 1))
    label_index = label_index[order[concatenate_ranges(low, high - low)]]
    return np.stack(
        [label_index, tokens.find_text_indices(first_token), tokens.start[first_token], tokens.end[last_token]]
    )


def _match_identifiers(batch: ProductBatch, labels: Labels, rows: IntArray) -> IntArray:
    """As `_match_phrases`, for a cell such as `AB1200` whose text has `AB-12-00`."""
    tokens, matches = batch.tokens, []
    for row in rows.tolist():
        if not COMPACT_IDENTIFIER.fullmatch(identifier := labels.text[row].casefold()):
            continue
        for text_index in range(*np.searchsorted(batch.text_product_index, labels.product_index[row] + np.arange(2))):
            start, end = tokens.start[[tokens.text_start[text_index], tokens.text_end[text_index]]]
            matches += [
                (row, text_index, *match.span())
                for match in _SEPARATED_IDENTIFIER.finditer(tokens.plain_text.text, start, end)
                if compact_identifier(match[0]).casefold() == identifier
            ]
    return np.array(matches, np.int64).reshape(-1, 4).T
