"""Parses JSON, YAML and XML within the limit on nesting, with errors that name the line."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from navmesh.formats.reading import Limit, fault, quoted

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def check_nesting(text: str, path: Path, opening: str, closing: str) -> None:
    """Raises FileFormatError if the given brackets nest deep enough to exhaust a parser's stack."""
    steps = np.zeros(256, np.int8)
    steps[list(opening.encode())], steps[list(closing.encode())] = 1, -1
    moves = steps[np.frombuffer(text.encode(errors="replace"), np.uint8)]
    Limit.NESTING.check(path, int(np.cumsum(moves[moves != 0]).max(initial=0)))


def parse_json(text: str, path: Path, parse_float: Callable[[str], Any] = float) -> Any:
    """Returns the value in a JSON document."""
    check_nesting(_JSON_STRING.sub("", text), path, "[{", "]}")
    try:
        return json.loads(text, strict=False, parse_float=parse_float)
    except json.JSONDecodeError as error:
        raise fault(path, f"not valid JSON: {error.msg} (column {error.colno})", error.lineno) from None
    except ValueError as error:
        raise fault(path, f"not valid JSON: {error}") from None


def as_json(value: Any, path: Path) -> Any:
    """Returns a caller's dict as if it had been parsed from a file, with lists for its tuples and arrays."""
    try:
        text = json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else None)
    except (TypeError, ValueError, RecursionError) as error:
        raise fault(path, f"it cannot be written as JSON: {error}") from None
    return parse_json(text, path)


def parse_yaml(text: str, path: Path) -> Any:
    """Returns the value in a YAML document. Every scalar stays text, and tags are ignored."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text = text.expandtabs(2)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            Limit.NESTING.check(path, depth)
            if isinstance(event, yaml.AliasEvent):
                raise fault(path, "YAML aliases (*name) are not read: write the value out")
        reader = loader(text)
        try:
            root = reader.get_single_node()
            _check_keys(root, path)
            return None if root is None else reader.construct_document(root)
        finally:
            reader.dispose()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).split("\n")[0]
        raise fault(path, f"not valid YAML: {cause}", mark.line + 1 if mark else None) from None


def _check_keys(node: Any, path: Path) -> None:
    """Refuses a key that a YAML mapping gives twice, in any letter case. The parser would keep the last."""
    if node is None or node.id == "scalar":
        return
    lines: dict[str, int] = {}
    for item in node.value:
        key, value = item if node.id == "mapping" else (None, item)
        if key is not None and key.id == "scalar":
            name, line = key.value.lower(), key.start_mark.line + 1
            if name in lines:
                cause = f"the key {quoted(key.value)} is given already, on line {lines[name]}: keep only one"
                raise fault(path, cause, line)
            lines[name] = line
        _check_keys(value, path)


def parse_xml(text: str, path: Path) -> ElementTree.Element:
    """Returns the root element of an XML document."""
    if "<!ENTITY" in text:
        raise fault(path, "XML entity declarations are not read")
    # The text is already decoded, so its declaration of an encoding is dropped. Its lines still count.
    text = re.sub(r"\A\s*<\?xml[^>]*>", lambda found: "\n" * found[0].count("\n"), text)
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise fault(path, f"not valid XML: {str(error).split(': line')[0]}", error.position[0]) from None
    elements, depth = [root], 0
    while elements:
        elements, depth = [child for element in elements for child in element], depth + 1
        Limit.NESTING.check(path, depth)
    return root
