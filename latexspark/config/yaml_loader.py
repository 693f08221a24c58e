"""YAML without its guesses: `no`, `007` and `1:30` stay as typed, and each config field converts its own value."""

from typing import Any, ClassVar

import yaml

_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        start: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in mapping.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return mapping


def parse_yaml(content: bytes) -> Any:
    """Raises ValueError, with the line and the cause."""
    try:
        return yaml.load(content, _Loader)
    except yaml.reader.ReaderError as error:
        raise ValueError(f"at position {error.position}: {error.reason}. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in cause:
            cause = "found a tab, where YAML takes only spaces"
        mark = error.problem_mark  # its snippet is not shown, since it may have part of a secret
        raise ValueError(f"line {mark.line + 1}: {cause} (column {mark.column + 1})" if mark else cause) from None
