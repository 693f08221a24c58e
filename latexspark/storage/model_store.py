"""A model in storage: a directory with a JSON manifest and safetensors weights. Loading it runs no code."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import safetensors.numpy

from latexspark.errors import InputError
from latexspark.storage.files import list_directory, location_exists, read_bytes, write_bytes
from latexspark.storage.paths import join_location

WEIGHTS_FILE_NAME = "weights.safetensors"

Manifest = dict[str, Any]
"""JSON, with at least `format_version` and `created`."""

Parts = Mapping[str, Mapping[str, np.ndarray]]
"""Named groups of named arrays."""


@dataclass(frozen=True)
class ModelFormat:
    """Each kind of model has its own manifest file name, so that several kinds can share a `models` directory."""

    manifest_name: str
    version: int
    verify_checksum: Callable[[Manifest, bytes], bool]

    def create_manifest(self, content: Mapping[str, Any]) -> Manifest:
        return {"format_version": self.version, "created": datetime.now(UTC).isoformat(), **content}

    def save_model(self, model_directory: str, manifest: Manifest, weights: bytes) -> str:
        """The manifest is written last, so an interrupted save leaves no model."""
        write_bytes(join_location(model_directory, WEIGHTS_FILE_NAME), weights)
        content = json.dumps(manifest, indent=1, ensure_ascii=False).encode()
        write_bytes(join_location(model_directory, self.manifest_name), content)
        return model_directory

    def load_model(self, model_directory: str) -> tuple[Manifest, bytes]:
        manifest, weights = self.read_manifest(model_directory), _read_file(model_directory, WEIGHTS_FILE_NAME)
        try:
            is_intact = self.verify_checksum(manifest, weights)
        except (LookupError, TypeError, ValueError):
            is_intact = False
        if not is_intact:
            raise InputError(
                f"The model {model_directory} is damaged: {WEIGHTS_FILE_NAME} and {self.manifest_name} are not as "
                "they were saved."
            )
        return manifest, weights

    def find_newest_model(self, models_directory: str, predicate: Callable[[Manifest], bool] = bool) -> str | None:
        """Return the directory of the newest model in `models_directory` whose manifest satisfies `predicate`."""
        directories = [join_location(models_directory, name) for name in list_directory(models_directory)]
        manifests = {
            directory: self.read_manifest(directory)
            for directory in directories
            if location_exists(join_location(directory, self.manifest_name))
        }
        eligible = [directory for directory, manifest in manifests.items() if predicate(manifest)]
        return max(
            eligible, key=lambda directory: datetime.fromisoformat(manifests[directory]["created"]), default=None
        )

    def read_manifest(self, model_directory: str) -> Manifest:
        content = _read_file(model_directory, self.manifest_name)
        try:
            manifest = json.loads(content)
            version = int(manifest["format_version"])
            if version <= self.version:
                datetime.fromisoformat(manifest["created"])
                return manifest
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"The model {model_directory} is damaged: {self.manifest_name} cannot be read ({error})."
            ) from None
        raise InputError(
            f"The model {model_directory} has format version {version}, and this latexspark reads up to "
            f"{self.version}. Upgrade latexspark."
        )


def pack_parts(parts: Parts) -> bytes:
    """A part's name must not contain `/`."""
    return safetensors.numpy.save(
        {
            f"{name}/{key}": np.ascontiguousarray(array)
            for name, arrays in parts.items()
            for key, array in arrays.items()
        }
    )


def unpack_parts(weights: bytes) -> dict[str, dict[str, np.ndarray]]:
    parts: defaultdict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for path, array in safetensors.numpy.load(weights).items():
        name, _, key = path.partition("/")
        parts[name][key] = array
    return dict(parts)


def compute_model_id(weights: bytes, *learned_metadata: object) -> str:
    """Return an id that is also a checksum. The same data and settings give the same id, wherever they are stored."""
    content = hashlib.sha256(weights).digest() + json.dumps(learned_metadata, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:12]


def _read_file(model_directory: str, file_name: str) -> bytes:
    try:
        return read_bytes(join_location(model_directory, file_name))
    except OSError:
        raise InputError(
            f"There is no complete model at {model_directory}: cannot read its {file_name}. "
            "Name a directory such as OUT/models/<model_id>."
        ) from None
