"""The base class and field types of the config's sections."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from latexspark.errors import InputError, did_you_mean
from latexspark.redaction import redact_secrets, register_secrets
from latexspark.storage.paths import is_uri


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {did_you_mean(str(key), cls.model_fields)}")
        return value

    @model_serializer(mode="wrap", when_used="json")
    def _redact_uris(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A config is stored only as JSON, in `runs` and in `model.json`."""
        return {
            key: redact_secrets(value) if isinstance(value, str) and is_uri(value) else value
            for key, value in serialize(self).items()
        }


SectionT = TypeVar("SectionT", bound=Section)


def from_options(section_class: type[SectionT], options: dict[str, Any], call: str) -> SectionT:
    """Return the section that the keyword arguments `options` of the function `call` describe."""
    try:
        return section_class(**options)
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"{call}: {'.'.join(map(str, detail['loc'])) or 'options'}: {detail['msg']}") from None


def _resolve_location(location: str, info: ValidationInfo) -> str:
    if is_uri(location):
        register_secrets(location)
        return location
    directory = (info.context or {}).get("directory", Path.cwd())
    return str((directory / Path(location).expanduser()).resolve())


Location = Annotated[str, AfterValidator(_resolve_location)]
"""A URI, or a path that is relative to the config's directory."""

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)]
"""One name, or a list of them."""
