"""Formats a profile as a commented config that runs without edits."""

import re
from collections.abc import Iterator

import yaml

from latexspark.config.attributes import DEFAULT_TYPE, TextConfig
from latexspark.profiling.profile import AttributeSuggestion, CatalogProfile
from latexspark.profiling.unit_inference import UnitEvidence

_COMMENT_COLUMN = 44


def generate_config(profile: CatalogProfile) -> str:
    lines = (*_format_catalog(profile), "", *_format_attributes(profile), *_format_unused_columns(profile))
    return "".join(f"{line}\n" for line in lines)


def _format_yaml(value: object) -> str:
    """Return `value` in flow style, quoted unless it is a plain word, since a column name may hold any character."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return f"[{', '.join(map(_format_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_format_yaml(item)}" for key, item in value.items()) + "}"
    if re.fullmatch(r"[\w/][\w./-]*", str(value)) and str(value).lower() != "null":
        return str(value)
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30).strip()


def _append_comment(line: str, comment: str | None) -> str:
    return f"{line:{_COMMENT_COLUMN}}  # {comment}" if comment else line


def _format_percentage(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def _format_catalog(profile: CatalogProfile) -> Iterator[str]:
    catalog, duplicate_fraction = profile.catalog, 1 - profile.unique_id_fraction
    yield f"# Drafted from {profile.sample_size:,} of {profile.product_count:,} products. Check it, then run:"
    yield "#   latexspark backfill config.yaml -o out"
    yield "catalog:"
    duplicate_comment = f"{_format_percentage(duplicate_fraction)} of the rows repeat an id, and will be rejected"
    comments = {
        "id": duplicate_comment if duplicate_fraction else None,
        "text": "the title comes first" if len(catalog.text) > 1 else None,
        "language": "for rows without one" if catalog.language_column else "or a locale, such as en_GB or es_MX",
        "placeholders": "these stand for an empty cell",
    }
    values = catalog.model_dump(exclude_defaults=True)
    values |= {"id": catalog.id if len(catalog.id) > 1 else catalog.id[0], "language": catalog.language}
    for key in type(catalog).model_fields:
        if value := values.get(key):
            yield _append_comment(f"  {key}: {_format_yaml(value)}", comments.get(key))


def _format_attributes(profile: CatalogProfile) -> Iterator[str]:
    open_sets = [suggestion for suggestion in profile.suggestions if isinstance(suggestion.config, TextConfig)]
    others = [suggestion for suggestion in profile.suggestions if not isinstance(suggestion.config, TextConfig)]
    has_others = any(suggestion.is_learnable for suggestion in others)
    if not any(suggestion.is_learnable for suggestion in profile.suggestions):
        yield "# No column has values that the text states. Some cells must be filled for the rest to be learned."
        yield "attributes: {}"
    else:
        yield "# Most fills first. `stated` is how often the text has a filled cell's value."
        yield "attributes:"
    for suggestion in others:
        yield _format_suggestion(suggestion, profile.product_count, is_enabled=suggestion.is_learnable)
    if open_sets and has_others:
        yield "  # Text attributes read every word, which is slower. Uncomment those that you want."
    for suggestion in open_sets:
        yield _format_suggestion(
            suggestion, profile.product_count, is_enabled=suggestion.is_learnable and not has_others
        )


def _format_suggestion(suggestion: AttributeSuggestion, product_count: int, *, is_enabled: bool) -> str:
    config = suggestion.config
    fill_count = float(f"{suggestion.fillable_fraction * product_count:.2g}")
    notes = [
        f"{_format_percentage(suggestion.empty_fraction)} empty",
        f"{_format_percentage(suggestion.stated_fraction)} stated",
        f"perhaps {fill_count:,.0f} to fill" if suggestion.is_learnable else "too few to learn from",
    ]
    if suggestion.inferred_fraction:
        notes.insert(2, f"{_format_percentage(suggestion.inferred_fraction)} inferred")
    if config.unit and suggestion.unit_evidence != UnitEvidence.CELLS:
        notes.append(f"unit from {suggestion.unit_evidence}")
    keys = ({} if config.type == DEFAULT_TYPE else {"type": config.type}) | config.model_dump(exclude_defaults=True)
    entry = f"{_format_yaml(suggestion.name)}: {_format_yaml(keys)}"
    return _append_comment(f"  {entry}" if is_enabled else f"  # {entry}", ", ".join(notes))


def _format_unused_columns(profile: CatalogProfile) -> Iterator[str]:
    if profile.unitless_columns:
        yield f"\n# Columns of numbers for which nothing shows a unit: {_format_yaml(profile.unitless_columns)}"
    if profile.uncovered_units:
        yield "\n# Frequent units in the text that no column covers, with the share of products:"
        yield "#   " + ", ".join(f"{unit} {_format_percentage(fraction)}" for unit, fraction in profile.uncovered_units)
