"""The schemas of the output tables about attributes, and the values of their enumerated columns."""

from enum import StrEnum

import pyarrow as pa

from latexspark.catalog.schema import PRODUCT


class CellStatus(StrEnum):
    MISSING = "missing"
    UNREADABLE = "unreadable"
    AGREES = "agrees"
    CONFLICTS = "conflicts"


class Basis(StrEnum):
    STATED = "stated"  # a span states the value
    INFERRED = "inferred"  # the text only implies it
    CORRECTION = "correction"  # a person gave it


class RejectionReason(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    UNVERIFIED = "unverified"
    OUT_OF_DISTRIBUTION = "out_of_distribution"
    OTHER_CATEGORY = "other_category"
    BELOW_MIN = "below_min"
    ABOVE_MAX = "above_max"
    NOT_ALLOWED = "not_allowed"
    NOT_STATED = "not_stated"
    RANGE = "range"
    ALTERNATIVES = "alternatives"
    SHARED_BY_VARIANTS = "shared_by_variants"
    AMBIGUOUS_NUMBER = "ambiguous_number"
    UNSEEN_LANGUAGE = "unseen_language"
    CORRECTED = "corrected"
    MARKED_WRONG = "marked_wrong"


class FormatError(StrEnum):
    """Why a value cannot be written to its cell. These appear in `planned_changes.skipped`."""

    DOES_NOT_FIT = "does_not_fit"
    UNKNOWN_UNIT = "unknown_unit"
    READS_DIFFERENTLY = "reads_differently"


ALIASES = pa.schema(
    {
        "attribute": pa.string(),
        "language": pa.string(),
        "alias": pa.string(),
        "origin": pa.string(),
        "support": pa.int64(),
        "mentions": pa.int64(),
        "factor": pa.float64(),
        "exclusive": pa.bool_(),
        "built_in": pa.bool_(),
        "text_value": pa.string(),
    }
)

SPAN = pa.struct({"field": pa.string(), "item": pa.int32(), "start": pa.int32(), "end": pa.int32()})
LABEL = pa.struct(
    {
        "attribute": pa.string(),
        "origin": pa.string(),
        "value": pa.float64(),
        "text_value": pa.string(),
        "spans": pa.list_(SPAN),
    }
)
ANNOTATED_PRODUCT_COLUMNS = ["texts", "language", "category", "family"]
ANNOTATIONS = pa.schema([*map(PRODUCT.field, ANNOTATED_PRODUCT_COLUMNS), ("labels", pa.list_(LABEL))])

EXTRACTIONS = pa.schema(
    {
        "attribute": pa.string(),
        "value": pa.float64(),
        "unit": pa.string(),
        "text_value": pa.string(),
        "confidence": pa.float64(),
        "accepted": pa.bool_(),
        "reason": pa.string(),
        "status": pa.string(),
        "field": pa.string(),
        "item": pa.int32(),
        "start": pa.int32(),
        "end": pa.int32(),
        "evidence": pa.string(),
        "model_id": pa.string(),
        "text_hash": pa.string(),
        "basis": pa.string(),
    }
)

UNREADABLE_CELLS = pa.schema({"attribute": pa.string(), "reason": pa.string(), "detail": pa.string()})
