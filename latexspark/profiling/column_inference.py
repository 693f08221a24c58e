"""Infers which columns hold the id, the texts, the category, the units and the language."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import pandas as pd
import py3langid

from latexspark.errors import InputError
from latexspark.profiling.sample import drop_empty_cells, split_name
from latexspark.text.locales import normalize_locale_name
from latexspark.text.markup import strip_markup

_ID_NAME = r"\b(id|sku|asin|ean|gtin|upc|uuid|key|code|no|nr|ref\w*|handle|\w+nummer|c[oó]digo|codice)$"
_TITLE_NAME = r"^((product|item|article) )?(title|name|titre|nom|tite?l|t[ií]tulo|titolo|nombre|nome|naam|bezeichnung)$"
_PROSE_NAME = r"descri|beschr|bullet|feature|\bbody\b|\btext\b"
_VARIANT_TEXT_NAME = r"^option ?\d* value$|^varia(nt|tion) (title|name)$"
_CATEGORY_NAME = r"[ck]at[eé]gor|^(product |item )?type$|department|taxonomy"
_LANGUAGE_NAME = r"\b(lang|language|locale|langue|sprache|idioma|lingua)\b"
_NON_TEXT_CONTENT = r"\w+://|[\[{]\W*\"|[\W\d]*T?[\W\d]*Z?$"  # a URL, JSON, a number or a date
_SCIENTIFIC_ID = r"\d(?:[.,]\d+)?[eE]\+\d\d"

_MIN_UNIQUE_FRACTION = 0.99
_MAX_ID_CANDIDATE_COUNT = 3
_LANGUAGE_SAMPLE_SIZE = 200

UniquenessFunction = Callable[[Sequence[str]], float]
"""Returns the count of distinct values of the given columns in the whole catalog, divided by its row count."""


def _matches_name(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, " ".join(split_name(name))))


def has_id_name(name: str) -> bool:
    return _matches_name(_ID_NAME, name)


def find_text_columns(frame: pd.DataFrame) -> list[str]:
    """The title comes first, since the model identifies a product by its first words."""
    sort_lengths = {}
    for name in frame:
        texts = drop_empty_cells(frame[name]).astype(str)
        if len(texts) < 0.05 * len(frame) or texts.str.match(_NON_TEXT_CONTENT).mean() > 0.5:
            continue
        mean_length = texts.str.len().mean()
        is_prose = mean_length >= 30 and texts.str.contains(r"\s|[^\x00-\u07ff]").mean() > 0.5
        is_varied = texts.nunique() > 0.1 * len(texts) and not _matches_name(_CATEGORY_NAME, name)
        has_text_name = _matches_name(f"{_TITLE_NAME}|{_VARIANT_TEXT_NAME}", name)
        if has_text_name or (_matches_name(_PROSE_NAME, name) and mean_length >= 15) or (is_prose and is_varied):
            sort_lengths[name] = mean_length * len(frame) / len(texts)
    if not sort_lengths:
        raise InputError(f"No column holds product text. The columns are: {', '.join(map(repr, frame.columns[:20]))}.")
    return sorted(sort_lengths, key=lambda name: (not _matches_name(_TITLE_NAME, name), sort_lengths[name]))


def find_id_columns(
    frame: pd.DataFrame, text_columns: Sequence[str], compute_uniqueness: UniquenessFunction | None
) -> tuple[list[str], float]:
    """Return one column, or else a pair such as marketplace and SKU, and the fraction of rows that it identifies."""
    dense_names = [name for name in frame if frame[name].notna().mean() >= 0.9 and name not in text_columns]
    dense_names = _drop_scientific_ids(frame, dense_names)
    distinct_fraction = {name: frame[name].nunique() / len(frame) for name in dense_names}
    id_names = {name for name in dense_names if has_id_name(name) and distinct_fraction[name] > 0.04}
    candidates = sorted(
        (name for name in dense_names if name in id_names or distinct_fraction[name] > 0.9),
        key=lambda name: (name not in id_names, -round(distinct_fraction[name], 2)),
    )[:_MAX_ID_CANDIDATE_COUNT]
    if not candidates:
        raise InputError("No column identifies the products. Add an id column to the catalog.")
    group_names = [name for name in dense_names if 1 < frame[name].nunique() <= 100 and name not in candidates]
    group_names.sort(key=distinct_fraction.__getitem__)
    keys = [[name] for name in candidates if name in id_names]
    keys += [[group_name, candidates[0]] for group_name in group_names[:10] if id_names]
    keys += [[name] for name in candidates if name not in id_names]
    unique_fractions = {tuple(key): 1 - frame.duplicated(key).mean() for key in keys}
    for key in unique_fractions:
        # In a sample of a large catalog, almost any column appears unique.
        if compute_uniqueness and unique_fractions[key] >= _MIN_UNIQUE_FRACTION:
            unique_fractions[key] = compute_uniqueness(key)
        if unique_fractions[key] >= _MIN_UNIQUE_FRACTION:
            return list(key), unique_fractions[key]
    best_key = max(unique_fractions, key=lambda key: unique_fractions[key] - 0.1 * len(key))
    return list(best_key), unique_fractions[best_key]


def _drop_scientific_ids(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Return `names` without the columns that a spreadsheet has rounded. Raise if no usable id column remains."""
    examples = {}
    for name in names:
        contents = frame[name].dropna().astype(str)
        if (is_scientific := contents.str.fullmatch(_SCIENTIFIC_ID)).mean() > 1 - _MIN_UNIQUE_FRACTION:
            examples[name] = contents[is_scientific].iloc[0]
    intact_names = [name for name in names if name not in examples]
    has_intact_id = any(has_id_name(name) and frame[name].nunique() > 0.9 * len(frame) for name in intact_names)
    if examples and not has_intact_id:
        name, example = next(iter(examples.items()))
        raise InputError(
            f"The column '{name}' holds ids such as {example}: a spreadsheet has converted them to scientific notation "
            "and dropped digits. Export the file again with that column formatted as text, or add an id column."
        )
    return intact_names


def find_category_column(frame: pd.DataFrame) -> str | None:
    names = (name for name in frame if _matches_name(_CATEGORY_NAME, name) and frame[name].notna().mean() > 0.5)
    return next((name for name in names if 1 < frame[name].nunique() <= len(frame) / 5), None)


def find_unit_columns(names: Sequence[str]) -> dict[str, str]:
    """Map `weight` to `weight_unit`, and `specs.weight.value` to `specs.weight.unit`."""
    stems = {name: re.sub(r" (value|amount)$", "", " ".join(split_name(name))) for name in names}
    unit_columns = {stem.rpartition(" ")[0]: name for name, stem in stems.items() if re.search(" (units?|uom)$", stem)}
    return {name: unit_columns[stem] for name, stem in stems.items() if stem in unit_columns}


def find_language_column(frame: pd.DataFrame) -> str | None:
    """Return a column with a language code in nearly every row, which the language of a keyboard or book is not."""
    for name in frame:
        if _matches_name(_LANGUAGE_NAME, name) and len(split_name(name)) <= 2:
            code_count = sum(
                count for code, count in frame[name].value_counts().items() if normalize_locale_name(str(code))
            )
            if code_count >= 0.9 * len(frame):
                return name
    return None


def detect_language(texts: pd.DataFrame) -> str:
    """Return the most common language of the rows of `texts`. Model numbers and uppercase mislead the classifier."""
    votes = Counter[str]()
    sample = texts.iloc[:: max(len(texts) // _LANGUAGE_SAMPLE_SIZE, 1)]
    for row in sample.itertuples(index=False):
        text = strip_markup(" ".join(str(cell) for cell in row if pd.notna(cell))).text
        words = [word for word in text.lower().split() if not re.search(r"\d", word)]
        if words and (language := normalize_locale_name(py3langid.classify(" ".join(words)[:500])[0])):
            votes[language] += 1
    return votes.most_common(1)[0][0] if votes else "en"
