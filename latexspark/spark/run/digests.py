"""Digests that tell whether a stage's inputs and code are those of its stored result."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

_DIGEST_LENGTH = 16
_IMPORT = re.compile(r"^\s*from (latexspark[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compute_digest(module_name: str, *inputs: object) -> str:
    """Hash the JSON-like `inputs`, and the source of `module_name` and of its transitive imports."""
    return _hash_strings([_compute_module_digest(module_name), json.dumps(inputs, default=repr)])


def compute_package_digest() -> str:
    """Hash all source files, since the version number does not change with every edit."""
    return _hash_strings(_read_sources().values())


def find_dependencies(module_name: str) -> set[str]:
    """Return `module_name` and the latexspark modules that it imports, directly or not, at any scope."""
    sources, dependencies, pending = _read_sources(), {module_name}, [module_name]
    while pending:
        for parent, names in _IMPORT.findall(sources[pending.pop()]):
            imported = {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))} & sources.keys()
            pending += imported - dependencies
            dependencies |= imported
    return dependencies


@cache
def _compute_module_digest(module_name: str) -> str:
    return _hash_strings(_read_sources()[name] for name in sorted(find_dependencies(module_name)))


@cache
def _read_sources() -> dict[str, str]:
    return dict(sorted(_walk_package("latexspark", files("latexspark"))))


def _walk_package(package_name: str, directory: Traversable) -> Iterator[tuple[str, str]]:
    for entry in directory.iterdir():
        if entry.is_dir():
            yield from _walk_package(f"{package_name}.{entry.name}", entry)
        elif entry.name.endswith(".py"):
            yield f"{package_name}.{entry.name[:-3]}".removesuffix(".__init__"), entry.read_text("utf-8")


def _hash_strings(strings: Iterable[str]) -> str:
    return hashlib.sha256("".join(strings).encode()).hexdigest()[:_DIGEST_LENGTH]
