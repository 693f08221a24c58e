"""Reads a file of expected values, and scores extractions against it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product, zip_longest
from typing import NamedTuple

from latexspark.attributes.metrics import MatchCounts
from latexspark.catalog.cells import BLANK_CHARACTERS
from latexspark.catalog.column_names import fold_name
from latexspark.catalog.delimited import open_delimited
from latexspark.config import JobConfig
from latexspark.config.catalog import SourceConfig
from latexspark.errors import InputError, did_you_mean
from latexspark.evaluation.value_matcher import Value, ValueMatcher, ValuePair


class GoldAnswer(NamedTuple):
    key: tuple[str, ...]  # the trimmed id strings
    attribute: str
    accepted_values: list[Value]  # empty if the text states no value
    tolerance: float  # absolute, in the configured unit


def read_gold_answers(location: str, config: JobConfig) -> list[GoldAnswer]:
    """Read a CSV file with the id columns, `attribute`, `answers` (`a|b` accepts either) and optionally `tolerance`.

    For a `multiple` attribute, `a;b` gives an answer for each value.
    """
    id_columns = config.catalog.id
    try:
        file = open_delimited(location, SourceConfig(source=location), id_columns)
        rows = list(file.read_rows())
    except InputError as error:
        raise InputError(f"Save the answers as CSV UTF-8, with the header on the first line. {error}") from None
    names = list(map(fold_name, file.columns))
    for name in ("attribute", "answers"):
        if name not in names:
            raise InputError(f"The header of {location} has no column '{name}'. {did_you_mean(name, file.columns)}")
    has_decimal_comma = file.row_format.delimiter == ";"
    answers = []
    for fields, parse_error in rows:
        if parse_error and len(fields) > len(names):
            raise InputError(parse_error)
        row = dict(zip_longest(names, (field.strip(BLANK_CHARACTERS) for field in fields), fillvalue=""))
        key, attribute = tuple(row[fold_name(name)] for name in id_columns), row["attribute"]
        context = f"{location}, the {attribute} of '{', '.join(key)}'"
        if attribute not in config.attributes:
            raise InputError(
                f"{context}: the config has no '{attribute}'. {did_you_mean(attribute, config.attributes)}"
            )
        attribute_config = config.attributes[attribute]
        tolerance = _parse_number(row.get("tolerance") or "0", has_decimal_comma, context)
        for content in row["answers"].split(";") if attribute_config.multiple else [row["answers"]]:
            texts = filter(None, map(str.strip, content.split("|")))
            values: list[Value] = [
                _parse_number(text, has_decimal_comma, context) if attribute_config.is_numeric else text
                for text in texts
            ]
            answers.append(GoldAnswer(key, attribute, values, tolerance))
    return answers


def _parse_number(text: str, has_decimal_comma: bool, context: str) -> float:
    try:
        return float(text.replace(",", ".") if has_decimal_comma else text)
    except ValueError:
        raise InputError(f"{context}: '{text}' is not a plain number in the attribute's unit.") from None


def score_gold_answers(
    answers: Sequence[GoldAnswer], accepted_values: Iterable[tuple[Sequence[str], str, Value]], config: JobConfig
) -> dict[str, MatchCounts]:
    """Return the counts of each attribute. Each of `accepted_values` has id strings, an attribute and a value.

    A value where the text states none is a false positive. An incorrect value is also a false negative.
    """
    actual_values = defaultdict(list)
    for key, attribute, value in accepted_values:
        actual_values[tuple(part.strip(BLANK_CHARACTERS) for part in key), attribute].append(value)

    def list_pairs(answer: GoldAnswer) -> list[ValuePair]:
        pairs = product(actual_values[answer.key, answer.attribute], answer.accepted_values)
        return [ValuePair(answer.attribute, actual, expected) for actual, expected in pairs]

    matches = ValueMatcher(config).find_matches(pair for answer in answers for pair in list_pairs(answer))
    counts: dict[str, MatchCounts] = defaultdict(MatchCounts)
    counted_cells = set()
    for answer in answers:
        cell = answer.key, answer.attribute
        is_correct = any(pair in matches or _is_within(pair, answer.tolerance) for pair in list_pairs(answer))
        counts[answer.attribute] += MatchCounts(
            true_positive_count=int(is_correct),
            predicted_count=0 if cell in counted_cells else len(actual_values[cell]),
            expected_count=int(bool(answer.accepted_values)),
        )
        if config.attributes[answer.attribute].multiple:
            counted_cells.add(cell)
    return dict(counts)


def _is_within(pair: ValuePair, tolerance: float) -> bool:
    _, actual, expected = pair
    return not isinstance(actual, str) and not isinstance(expected, str) and abs(actual - expected) <= tolerance
