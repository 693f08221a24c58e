"""The CSV file in which a person judges fills: written for a spreadsheet, and read as a spreadsheet saves it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

from latexspark.catalog.cells import BLANK_CHARACTERS
from latexspark.catalog.column_names import fold_name
from latexspark.catalog.decimal_separators import get_file_separators
from latexspark.catalog.delimited import open_delimited
from latexspark.catalog.pandas_reader import CorrectionsById
from latexspark.config import JobConfig
from latexspark.config.corrections import CorrectionsFile
from latexspark.errors import InputError, did_you_mean
from latexspark.evaluation.value_matcher import Value, ValueMatcher, ValuePair

COLUMNS = ["attribute", "value", "unit", "verdict", "correct_value", "apply_to_similar", "evidence", "title"]
COLUMNS += ["category", "language", "drawn_from", "model_id"]

_VERDICTS = dict.fromkeys(["right", "correct", "yes", "y", "ok", "true", "1"], True)
_VERDICTS |= dict.fromkeys(["wrong", "incorrect", "no", "n", "false", "0"], False)
_TEXT_PREFIX = "'"


class Judgment(NamedTuple):
    key: tuple[str, ...]  # the trimmed id strings
    attribute: str
    value: Value | None  # the fill; None if the row was added by hand
    is_right: bool
    correct_value: Value | None
    category: str
    language: str
    stratum_size: int  # column `drawn_from`: the fill count of its attribute, category and language
    model_id: str
    applies_to_group: bool = False  # column `apply_to_similar`


def format_sheet(id_columns: Sequence[str], fills: Iterable[Mapping[str, Any]]) -> bytes:
    """Return the CSV file. Each of `fills` has `id`, a list of strings, and the columns that a person does not fill."""
    text = io.StringIO()
    # Quotes keep a cell whole in a spreadsheet that also splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_rename_id_columns(id_columns), *COLUMNS])
    for fill in fills:
        # Even an id that starts with a letter may be parsed as a date, as MAR1 is.
        ids = (_TEXT_PREFIX + part for part in fill["id"])
        writer.writerow([*ids, *(_escape_cell(fill.get(name)) for name in COLUMNS)])
    return text.getvalue().encode("utf-8-sig")


def _escape_cell(cell: object) -> str | int:
    """Prefix text that starts with no letter, which a spreadsheet may parse as a formula, a number or a date."""
    if isinstance(cell, int):
        return cell
    text = f"{cell:.6g}" if isinstance(cell, float) else str(cell or "")
    return text if not text or text[0].isalpha() else _TEXT_PREFIX + text


def _rename_id_columns(id_columns: Sequence[str]) -> list[str]:
    """Prefix a name that is one of `COLUMNS`, or that a spreadsheet would parse as a formula."""
    reserved_names = set(map(fold_name, COLUMNS))
    return [f"id_{name}" if fold_name(name) in reserved_names or name[0] in "=+-@" else name for name in id_columns]


def read_judgments(config: JobConfig) -> list[Judgment]:
    """Return the judged rows of `config.corrections`, in order. Of two judgments of one value, the later applies."""
    judgments = (judgment for file in config.corrections for judgment in _SheetReader(file, config).read_judgments())
    return list({(judgment.key, judgment.attribute, judgment.value): judgment for judgment in judgments}.values())


def read_corrections(config: JobConfig) -> CorrectionsById:
    return group_corrections(read_judgments(config), config)


def group_corrections(judgments: Sequence[Judgment], config: JobConfig) -> CorrectionsById:
    """Return the `CORRECTION` entries of each product. A right value overrides earlier judgments that contradict it."""
    if not judgments:
        return {}
    judgments_by_cell = defaultdict(list)
    for judgment in judgments:
        judgments_by_cell[judgment.key, judgment.attribute].append(judgment)
    matches = ValueMatcher(config).find_matches(
        ValuePair(attribute, earlier.value, right_value)
        for (_, attribute), cell_judgments in judgments_by_cell.items()
        for earlier, later in product(cell_judgments, repeat=2)
        if earlier.value is not None and not earlier.is_right and (right_value := _get_right_value(later)) is not None
    )
    corrections = defaultdict(list)
    for (key, attribute), cell_judgments in judgments_by_cell.items():
        verdicts: dict[Value, bool] = {}
        is_multiple = config.attributes[attribute].multiple
        for judgment in cell_judgments:
            if judgment.value is not None:
                verdicts[judgment.value] = judgment.is_right
            if (right_value := _get_right_value(judgment)) is not None:
                verdicts = {
                    value: is_right
                    for value, is_right in verdicts.items()
                    if (is_multiple if is_right else (attribute, value, right_value) not in matches)
                }
                verdicts[right_value] = True
        group_values = {judgment.value for judgment in cell_judgments if judgment.applies_to_group}
        for value, is_right in verdicts.items():
            number, text = (None, value) if isinstance(value, str) else (value, None)
            corrections[key].append(
                {
                    "attribute": attribute,
                    "value": number,
                    "text_value": text,
                    "right": is_right,
                    "group": value in group_values,
                }
            )
    return dict(corrections)


def _get_right_value(judgment: Judgment) -> Value | None:
    return judgment.value if judgment.is_right else judgment.correct_value


class _SheetRow(NamedTuple):
    key: tuple[str, ...]
    cells: Mapping[str, str]  # by the names in `COLUMNS`
    value: Value | None
    correct_value: Value | None

    @property
    def value_pair(self) -> ValuePair | None:
        if self.value is None or self.correct_value is None:
            return None
        return ValuePair(self.cells["attribute"], self.value, self.correct_value)


class _SheetReader:
    def __init__(self, source: CorrectionsFile, config: JobConfig) -> None:
        self._config, self._decimal, self._matcher = config, source.decimal, ValueMatcher(config)
        self._id_columns = _rename_id_columns(config.catalog.id)
        self._file = open_delimited(str(source.source), source, self._id_columns)

    def read_judgments(self) -> Iterator[Judgment]:
        rows = list(self._read_rows())
        matches = self._matcher.find_matches(row.value_pair for row in rows if row.value_pair)
        for row in rows:
            with self._locate_errors(row.key, row.cells):
                judgment = _build_judgment(row, is_confirmed=row.value_pair in matches)
            yield judgment

    @contextmanager
    def _locate_errors(self, key: Sequence[str], cells: Mapping[str, str]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(
                f"{self._file.location}, the {cells['attribute']} of '{', '.join(key)}': {error}"
            ) from None

    def _read_rows(self) -> Iterator[_SheetRow]:
        names = list(map(fold_name, self._file.columns))
        for alternatives in (["attribute"], ["value"], ["verdict", "correct_value"]):
            if not any(fold_name(name) in names for name in alternatives):
                raise InputError(
                    f"{self._file.location} has no column '{alternatives[0]}'. Keep the columns that `sample` wrote."
                )
        for fields, parse_error in self._file.read_rows():
            if parse_error:
                raise InputError(parse_error)
            contents = dict(zip(names, (field.strip().removeprefix(_TEXT_PREFIX) for field in fields), strict=True))
            key = tuple(contents[fold_name(name)].strip(BLANK_CHARACTERS) for name in self._id_columns)
            cells = {name: contents.get(fold_name(name), "") for name in COLUMNS}
            if cells["verdict"] or cells["correct_value"]:
                with self._locate_errors(key, cells):
                    row = self._parse_row(key, cells)
                yield row

    def _parse_row(self, key: tuple[str, ...], cells: Mapping[str, str]) -> _SheetRow:
        if (name := cells["attribute"]) not in self._config.attributes:
            raise InputError(f"the config has no such attribute. {did_you_mean(name, self._config.attributes)}")
        if not all(key):
            raise InputError("the row has no id.")
        # `value` is text that `sample` wrote, while `correct_value` follows the spreadsheet's locale.
        file_separators = get_file_separators(self._file.row_format.delimiter)
        value = self._parse_value(name, cells["value"], cells["unit"], self._decimal or ".")
        correct_value = self._parse_value(name, cells["correct_value"], cells["unit"], self._decimal or file_separators)
        return _SheetRow(key, cells, value, correct_value)

    def _parse_value(self, name: str, text: str, row_unit: str, decimal_separator: str) -> Value | None:
        """Return `text` in the configured unit. A bare number is in `row_unit`, which may be an earlier config's."""
        attribute = self._config.attributes[name]
        if not text or not attribute.is_numeric:
            return text or None
        if (match := re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", text)) and match[1] != decimal_separator:
            raise InputError(
                f"'{text}' could have a decimal separator or a thousands separator. Write it without a thousands "
                f'separator, or give the file `decimal: "{match[1]}"`.'
            )
        if re.fullmatch(r"[+-]?\d*[.,]?\d+([eE][+-]\d+)?", text):
            bare_number = float(text.replace(",", "."))
            if row_unit in ("", attribute.unit):
                return bare_number
            number, text = self._matcher.parse_number(name, bare_number, row_unit), f"{text} {row_unit}"
        else:
            number = self._matcher.parse_number(name, text, None)
        if number is None:
            expected = f"one amount that converts to {attribute.unit}" if attribute.unit else "a count"
            raise InputError(f"'{text}' is not {expected}.")
        return number


def _build_judgment(row: _SheetRow, *, is_confirmed: bool) -> Judgment:
    """`is_confirmed` is whether the row has a `correct_value` that matches its `value`."""
    cells, verdict = row.cells, row.cells["verdict"]
    is_right = _VERDICTS.get(verdict.casefold()) if verdict else is_confirmed
    if is_right is None:
        raise InputError(f"the verdict is '{verdict}'. Write right or wrong; a value goes in correct_value.")
    if row.value is None and row.correct_value is None:
        raise InputError("the row has a verdict, but no value.")
    if row.value_pair and is_right != is_confirmed:
        raise InputError(f"'{cells['value']}' is marked {verdict}, yet correct_value is '{cells['correct_value']}'.")
    applies_to_group = _VERDICTS.get(cells["apply_to_similar"].casefold() or "no")
    if applies_to_group is None:
        raise InputError(f"apply_to_similar is '{cells['apply_to_similar']}'. Write yes, or leave it empty.")
    return Judgment(
        key=row.key,
        attribute=cells["attribute"],
        value=row.value,
        is_right=is_right and row.value is not None,
        correct_value=row.correct_value,
        category=cells["category"],
        language=cells["language"],
        stratum_size=int(re.sub(r"[.,]0{1,2}$|\D", "", cells["drawn_from"]) or 0),
        model_id=cells["model_id"],
        applies_to_group=applies_to_group,
    )
