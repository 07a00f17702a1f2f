"""YAML that people wrote."""

from pathlib import Path
from typing import Any

import yaml

from acmn.errors import read_errors

MAX_ALIASES = 20  # A few can stand for billions of values.
MAX_DEPTH = 20


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML would keep only the last of two equal keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(f"line {key.start_mark.line + 1} repeats the key {key.value}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """Plain data only. An empty file is an empty mapping."""
    with read_errors(path, yaml.YAMLError):
        document = path.read_bytes()
        aliases = depth = 0
        for event in yaml.parse(document):
            aliases += isinstance(event, yaml.AliasEvent)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if aliases > MAX_ALIASES or depth > MAX_DEPTH:
                raise ValueError(f"it has more than {MAX_ALIASES} aliases or {MAX_DEPTH} levels of nesting")
        return yaml.load(document, _UniqueKeyLoader) or {}
