"""Parses Unity's text container, which has a YAML document for each object.

Navigation needs a few fields of a few objects. So a body is cut into its fields by their indentation, and only a
field that is asked for goes to the YAML parser. An error in any other field does no harm.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import Limit, fault

_HEADING = re.compile(r"\n--- !u!(\d{1,12}) &(-?\d{1,20})( stripped)?[^\n]*\s*\n([^\s:]+):")
_CONFLICT = re.compile(r"\n(?:<{7}|>{7}) ")
_BLOCK = re.compile(r"\s*\n( *)(\S)")
_SURROGATES = re.compile(r"\\u(D[89AB][0-9A-F]{2})\\u(D[C-F][0-9A-F]{2})", re.IGNORECASE)
_SHORT = 200  # characters. Short fields repeat, so their values are kept.


class Document(NamedTuple):
    """The text of one object."""

    class_id: int
    class_name: str
    file_id: int
    is_stripped: bool
    body: str  # what follows the class name
    line: int  # that of its heading


def split_documents(text: str, path: Path) -> Iterator[Document]:
    """Yields the documents of a file. Raises FileFormatError if it has a merge conflict."""
    text = "\n" + text
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.end())
        raise fault(path, "the file has a merge conflict: resolve it first", line)
    headings = list(_HEADING.finditer(text))
    Limit.OBJECTS.check(path, len(headings))
    line = offset = 0
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(text)], strict=False):
        line, offset = line + text.count("\n", offset, heading.start() + 1), heading.start() + 1
        body = text[heading.end() : end]
        yield Document(int(heading[1]), heading[4], int(heading[2]), bool(heading[3]), body, line)


class Fields(Mapping[str, Any]):
    """A YAML mapping whose values are parsed on demand. Scalars stay text. Values are shared: do not change them."""

    def __init__(self, text: str, path: Path, line: int) -> None:
        """Takes the text that follows the mapping's key. `path` and `line` are for messages."""
        self._text, self._path, self._line = text, path, line

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The unparsed text of each field. It is empty if the mapping is written within braces."""
        block = _BLOCK.match(self._text)
        if not block or block[2] in "{[":
            return {}
        _, *pieces = _key_pattern(block[1]).split(self._text)
        return dict(zip(pieces[::2], pieces[1::2], strict=True))

    @cached_property
    def _inline(self) -> Mapping[str, Any]:
        """The whole mapping, if it is written within braces."""
        value = None if self._texts else self._parse(self._text, "an object")
        return value if isinstance(value, dict) else {}

    def get(self, name: str, default: Any = None) -> Any:
        text = self._texts.get(name)
        return self._inline.get(name, default) if text is None else self._parse(text, name)

    def __getitem__(self, name: str) -> Any:
        return self._parse(self._texts[name], name) if self._texts else self._inline[name]

    def __contains__(self, name: object) -> bool:
        return name in (self._texts or self._inline)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts or self._inline)

    def __len__(self) -> int:
        return len(self._texts or self._inline)

    def _parse(self, text: str, name: str) -> Any:
        try:
            return (_parse_short if len(text) < _SHORT else _parse)(text)
        except ValueError as error:
            raise fault(self._path, f"{name} is not valid YAML: {error}", self._line) from None


def section(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    """Returns a field that is a mapping, with its own fields still unparsed where possible."""
    if isinstance(fields, Fields) and name in fields._texts:
        return Fields(fields._texts[name], fields._path, fields._line)
    return fields.get(name) or {}


def entries(fields: Mapping[str, Any], name: str) -> list[Mapping[str, Any]]:
    """Returns a field that is a list of mappings, with their fields still unparsed where possible."""
    if isinstance(fields, Fields) and (block := _BLOCK.match(text := fields._texts.get(name, ""))):
        items = text.split(f"\n{block[1]}- ")[1:]
        return [Fields(f"\n{block[1]}  {item}", fields._path, fields._line) for item in items]
    return fields.get(name) or []


@lru_cache(32)
def _key_pattern(indent: str) -> re.Pattern[str]:
    """Returns a pattern that finds the keys at this indentation."""
    return re.compile(rf"\n{indent}([^\s:#'\"-][^:\n]*):(?=\s|\Z)")


def _parse(text: str) -> Any:
    """Parses the value that follows a key. Building it from YAML's events is much quicker than PyYAML's loader."""
    import yaml

    # Unity escapes an emoji as two halves, which YAML does not allow.
    text = _SURROGATES.sub(lambda pair: bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"), text)
    open_items: list[list[Any]] = [[]]
    try:
        for event in yaml.parse("key:" + text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                open_items[-1].append(event.value)  # type: ignore[attr-defined]
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                open_items.append([])
                if len(open_items) > Limit.NESTING.maximum:
                    raise ValueError(f"it has over {Limit.NESTING.maximum} levels of nesting")
            elif kind is yaml.MappingEndEvent:
                items = open_items.pop()
                open_items[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)))
            elif kind is yaml.SequenceEndEvent:
                open_items[-2].append(open_items.pop())
            elif kind is yaml.AliasEvent:
                raise ValueError("aliases (*name) are not read")
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or str(error).split("\n")[0]) from None
    return open_items[0][0]["key"]


_parse_short = lru_cache(4096)(_parse)
