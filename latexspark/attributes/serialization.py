"""The stored form of an attribute model. Every literal key here is part of the format and must not change."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from latexspark.attributes import format_1
from latexspark.attributes.attribute import Alias, Attribute
from latexspark.attributes.base import StoredParameters
from latexspark.attributes.metrics import deserialize_results, serialize_results
from latexspark.attributes.model import Model, ModelMetadata
from latexspark.attributes.registry import AttributeTypes
from latexspark.attributes.safeguards import deserialize_safeguards, serialize_safeguards
from latexspark.attributes.scope import Scope
from latexspark.config import JobConfig, load_config
from latexspark.config.attributes import parse_attribute_config
from latexspark.errors import InputError
from latexspark.storage.model_store import Manifest, ModelFormat, compute_model_id, pack_parts, unpack_parts
from latexspark.storage.paths import join_location
from latexspark.text.units import Unit


def _compute_id(manifest: Manifest, weights: bytes) -> str:
    attributes = [
        (each["name"], each["config"]["type"], each["config"]["unit"], each["unit"]) for each in manifest["attributes"]
    ]
    return compute_model_id(weights, attributes, manifest["aliases"], manifest["languages"], manifest["types"])


def _verify_checksum(manifest: Manifest, weights: bytes) -> bool:
    if manifest["format_version"] == 1:
        return format_1.verify_checksum(manifest, weights)
    return manifest["model_id"] == _compute_id(manifest, weights)


MODEL_FORMAT = ModelFormat("model.json", 2, _verify_checksum)


@dataclass(frozen=True)
class SerializedModel:
    """A model exactly as it is stored, in any format version. This is also how it is sent to executors."""

    manifest: Manifest
    weights: bytes

    @cached_property
    def metadata(self) -> ModelMetadata:
        manifest = self._current_manifest
        return ModelMetadata(
            config=load_config(manifest["config"], require_source=False),
            attributes=[
                Attribute(
                    name=each["name"],
                    config=parse_attribute_config(each["config"]),
                    unit=each["unit"] and Unit(each["unit"]["name"], each["unit"]["family"]),
                )
                for each in manifest["attributes"]
            ],
            skip_reasons=manifest["skipped"],
            aliases=[Alias(**alias) for alias in manifest["aliases"]],
            languages=manifest["languages"],
            categories=manifest["categories"],
            model_id=manifest["model_id"],
        )

    def deserialize(self) -> Model:
        parts = unpack_parts(self.weights)
        current_parts = format_1.migrate_parts(parts) if self.manifest["format_version"] == 1 else parts
        parameters = {}
        for attribute_type in AttributeTypes(self.metadata.attributes):
            prefix = f"{attribute_type.name}."
            own_parts = {
                name.removeprefix(prefix): part for name, part in current_parts.items() if name.startswith(prefix)
            }
            stored = StoredParameters(self._current_manifest["types"][attribute_type.name], own_parts)
            parameters[attribute_type.name] = attribute_type.deserialize_parameters(stored)
        scope = current_parts["scope"]
        return Model(
            metadata=self.metadata,
            scope=Scope(category_hashes=scope["categories"], mask=scope["applies"]),
            parameters=parameters,
            held_out_results=deserialize_results(current_parts["held_out"]),
            safeguards=deserialize_safeguards(current_parts) if "context" in current_parts else None,
        )

    def save(self, model_directory: str) -> str:
        """Write the model's files into `model_directory`, and return it."""
        return MODEL_FORMAT.save_model(model_directory, self.manifest, self.weights)

    @property
    def _current_manifest(self) -> Manifest:
        return format_1.migrate_manifest(self.manifest) if self.manifest["format_version"] == 1 else self.manifest


def serialize_model(model: Model) -> SerializedModel:
    metadata = model.metadata
    parts = {
        "scope": {"categories": model.scope.category_hashes, "applies": model.scope.mask},
        "held_out": serialize_results(model.held_out_results),
        **(serialize_safeguards(model.safeguards) if model.safeguards else {}),
    }
    type_metadata = {}
    for attribute_type in model.attribute_types:
        stored = attribute_type.serialize_parameters(model.parameters[attribute_type.name])
        type_metadata[attribute_type.name] = stored.metadata
        parts |= {f"{attribute_type.name}.{name}": dict(arrays) for name, arrays in stored.parts.items()}
    content = {
        "config": metadata.config.model_dump(mode="json"),
        "attributes": [
            {
                "name": name,
                "config": config.model_dump(mode="json"),
                "unit": unit and {"name": unit.name, "family": unit.family},
            }
            for name, config, unit in metadata.attributes
        ],
        "skipped": metadata.skip_reasons,
        "aliases": [alias._asdict() for alias in metadata.aliases],  # the keys are the columns of `aliases`
        "languages": metadata.languages,
        "categories": metadata.categories,
        "types": type_metadata,
    }
    weights = pack_parts(parts)
    return SerializedModel(
        MODEL_FORMAT.create_manifest({"model_id": _compute_id(content, weights), **content}), weights
    )


def load_model(model_directory: str | Path) -> SerializedModel:
    model = SerializedModel(*MODEL_FORMAT.load_model(str(model_directory)))
    try:
        model.metadata  # noqa: B018 (the checksum does not cover the config)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"The model {model_directory} is damaged: model.json cannot be read ({error}).") from None
    return model


def find_model(config: JobConfig, output_directory: str) -> SerializedModel:
    """Return the config's pinned model, or else the newest in `output_directory`."""
    if model_directory := config.model or MODEL_FORMAT.find_newest_model(join_location(output_directory, "models")):
        return load_model(model_directory)
    raise InputError(f"There is no model in {output_directory}. Run `train` first, or pin one with `model: PATH`.")
