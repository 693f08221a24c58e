"""Migrates an attribute model of format 1 to format 2. The model keeps its id."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from latexspark.config.attributes import CONFIG_CLASSES
from latexspark.storage.model_store import Manifest, Parts, compute_model_id
from latexspark.tagger.architecture import deserialize_architecture, serialize_architecture

_TYPE_NAMES = {"numbers": "numeric", "text": "text"}
_ALIAS_KEYS = ("attribute", "language", "alias", "origin", "support", "mentions", "factor", "exclusive", "built_in")


def verify_checksum(manifest: Manifest, weights: bytes) -> bool:
    card = manifest["card"]
    attributes = [(name, config["type"], config["unit"], unit) for name, config, unit in card["attributes"]]
    # The checksum covers each architecture without its default values.
    architectures = {
        name: serialize_architecture(deserialize_architecture(stored)) for name, stored in manifest["taggers"].items()
    }
    return card["model_id"] == compute_model_id(weights, attributes, card["aliases"], card["languages"], architectures)


def migrate_manifest(manifest: Manifest) -> Manifest:
    card, types = manifest["card"], dict[str, Any]()
    for part_name, architecture in manifest["taggers"].items():
        prefix, _, key = part_name.partition(".")
        types.setdefault(_TYPE_NAMES[prefix], {"taggers": {}})["taggers"][key] = architecture
    attribute_configs = {name: _drop_foreign_keys(config) for name, config in card["config"]["attributes"].items()}
    return {
        "model_id": card["model_id"],
        "config": card["config"] | {"attributes": attribute_configs},
        "attributes": [
            {"name": name, "config": _drop_foreign_keys(config), "unit": unit and {"name": unit[0], "family": unit[1]}}
            for name, config, unit in card["attributes"]
        ],
        "skipped": card["skipped"],
        "aliases": [dict(zip(_ALIAS_KEYS, alias, strict=True)) for alias in card["aliases"]],
        "languages": card["languages"],
        "categories": card["categories"],
        "types": types,
    }


def migrate_parts(parts: Parts) -> Parts:
    migrated = {"scope": parts["scope"], "held_out": {**parts["held_out"], "category": parts["held_out"]["product"]}}
    for part_name, arrays in parts.items():
        prefix, _, key = part_name.partition(".")
        if type_name := _TYPE_NAMES.get(prefix):
            migrated[f"{type_name}.{key}"] = arrays
            migrated[f"{type_name}.variants"] = {"varies": parts["scope"]["varies"]}
    migrated["numeric.cues"] = {"strong": np.zeros(len(parts["scope"]["varies"]), np.int64)}
    return migrated


def _drop_foreign_keys(config: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 stored the keys of every type for each attribute."""
    return {key: value for key, value in config.items() if key in CONFIG_CLASSES[config["type"]].model_fields}
