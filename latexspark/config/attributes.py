"""The `attributes` section: one config class for each attribute type."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, SerializeAsAny, field_validator, model_validator

from latexspark.config.base import Names, Section
from latexspark.errors import did_you_mean

Confidence = Annotated[float, Field(ge=0, le=1)]


def _accept_key_list(default: Any) -> BeforeValidator:
    """Return a validator that reads a list as a mapping whose values are all `default`."""
    return BeforeValidator(lambda given: dict.fromkeys(given, default) if isinstance(given, list) else given)


AllowedValues = Annotated[dict[str, Names], _accept_key_list([])]
"""The synonyms of each allowed value."""


def _spell_booleans(given: Any) -> Any:
    """A config that is a mapping may hold Python booleans."""
    items = given if isinstance(given, list) else [given]
    return [str(item).lower() if isinstance(item, bool) else item for item in items]


Spellings = Annotated[list[Annotated[str, Field(pattern=r"\S")]], BeforeValidator(_spell_booleans)]


class BaseAttributeConfig(Section):
    type: str
    unit: str | None = Field(None, min_length=1)
    column: str | None = None
    unit_column: str | None = None
    categories: Names | None = None
    allowed: AllowedValues | None = None
    min_confidence: Confidence | None = None
    min_precision: Confidence | None = None
    format: str | None = None
    multiple: bool = False
    separator: str | None = Field(None, min_length=1)

    has_unit: ClassVar[bool] = False
    is_numeric: ClassVar[bool] = False  # its values go in `value`, not `text_value`
    supports_multiple: ClassVar[bool] = False

    @property
    def can_infer(self) -> bool:
        """Whether a value that the text does not state may be accepted."""
        return False

    @model_validator(mode="after")
    def _check_unit(self) -> Self:
        if self.has_unit and self.unit is None:
            raise ValueError(f"give a `unit`, or another `type`: {', '.join(list(CONFIG_CLASSES)[1:])}")
        if not self.has_unit and self.unit is not None:
            raise ValueError(f"an attribute of type {self.type} has no `unit`")
        return self

    @model_validator(mode="after")
    def _check_multiple(self) -> Self:
        if self.multiple and not self.supports_multiple:
            raise ValueError(f"`multiple` is for an attribute of type text or categorical, not {self.type}")
        if self.separator is not None and not self.multiple:
            raise ValueError("`separator` needs `multiple: true`")
        return self


class NumericConfig(BaseAttributeConfig):
    aliases: Annotated[dict[str, PositiveFloat], _accept_key_list(1.0)] = Field(default_factory=dict)
    banned_aliases: Names = Field(default_factory=list)
    min: float | None = None
    max: float | None = None

    is_numeric: ClassVar[bool] = True

    @field_validator("allowed")
    @classmethod
    def _check_allowed_numbers(cls, allowed: dict[str, list[str]] | None) -> dict[str, list[str]] | None:
        for value in allowed or ():
            try:
                float(value)
            except ValueError:
                raise ValueError(f"`allowed` takes plain numbers in the attribute's unit, not '{value}'") from None
        return allowed

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min:g}) is above `max` ({self.max:g})")
        return self


class QuantityConfig(NumericConfig):
    type: Literal["quantity"] = "quantity"

    has_unit: ClassVar[bool] = True


class CountConfig(NumericConfig):
    type: Literal["count"] = "count"


class TextConfig(BaseAttributeConfig):
    type: Literal["text"] = "text"

    supports_multiple: ClassVar[bool] = True


class ClosedSetConfig(BaseAttributeConfig):
    infer: bool = True

    @property
    def can_infer(self) -> bool:
        return self.infer


class CategoricalConfig(ClosedSetConfig):
    type: Literal["categorical"] = "categorical"

    supports_multiple: ClassVar[bool] = True


class BooleanConfig(ClosedSetConfig):
    type: Literal["boolean"] = "boolean"
    true_values: Spellings = Field(default_factory=list)
    false_values: Spellings = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_spellings(self) -> Self:
        if self.allowed is not None:
            raise ValueError("an attribute of type boolean has `true_values` and `false_values`, not `allowed`")
        if shared := {*map(str.casefold, self.true_values)} & {*map(str.casefold, self.false_values)}:
            raise ValueError(f"'{min(shared)}' is in both `true_values` and `false_values`")
        return self


CONFIG_CLASSES: dict[str, type[BaseAttributeConfig]] = {
    config_class.model_fields["type"].default: config_class
    for config_class in (QuantityConfig, CountConfig, TextConfig, CategoricalConfig, BooleanConfig)
}
DEFAULT_TYPE = "quantity"


def parse_attribute_config(given: Any) -> Any:
    """Validate the mapping `given` with the class that its `type` names.

    Unlike pydantic's tagged union, this keeps the tag out of the path in an error message.
    """
    if not isinstance(given, dict):
        return given
    type_name = str(given.get("type", DEFAULT_TYPE))
    if type_name not in CONFIG_CLASSES:
        raise ValueError(f"unknown type '{type_name}'. {did_you_mean(type_name, CONFIG_CLASSES)}")
    config_class = CONFIG_CLASSES[type_name]
    for key in given.keys() - config_class.model_fields.keys():
        if owners := [name for name, other_class in CONFIG_CLASSES.items() if key in other_class.model_fields]:
            raise ValueError(f"`{key}` is for an attribute of type {' or '.join(owners)}, not {type_name}")
    return config_class.model_validate(given)


AttributeConfig = Annotated[SerializeAsAny[BaseAttributeConfig], BeforeValidator(parse_attribute_config)]
