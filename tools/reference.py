"""Writes docs/reference.md from the signatures and docstrings of every public name.

    python tools/reference.py            writes the page
    python tools/reference.py --check    fails if the page is out of date

The imported package says which names are public. griffe reads their source, and parses the docstrings.
"""

import argparse
import difflib
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "reference.md"
MODULES = ("navmesh", "navmesh.levels", "navmesh.study", "navmesh.playground")
LINE_LENGTH = 100

INTRODUCTION = """\
# Reference

This page lists every public name. `python tools/reference.py` writes it from the docstrings, so change those and not
the page. The [glossary](glossary.md) defines the words that it uses.

The examples assume `import navmesh as nm`, `import numpy as np` and `import shapely`. In the signatures, `Floats`,
`Ints` and `Bools` are NumPy arrays. A `PointLike` is any array-like of coordinates, or a shapely Point. A `Progress`
is a function that is called with `(done, total)`."""


def page() -> str:
    """Returns the text of the whole page."""
    package = griffe.load("navmesh", search_paths=[ROOT], docstring_parser="google")
    return (
        "\n\n".join([INTRODUCTION, *(block for name in MODULES for block in module_blocks(package, name))])
        + "\n"
    )


def module_blocks(package: Any, name: str) -> Iterator[str]:
    """Yields the Markdown of one module: an index, its constants, and then its functions and classes."""
    module = importlib.import_module(name)
    source = package[name.partition(".")[2]] if "." in name else package
    public = {
        key: source[key] for key in sorted(module.__all__) if not inspect.ismodule(getattr(module, key))
    }
    functions = {key: each for key, each in public.items() if each.is_function}
    classes = {key: each for key, each in public.items() if each.is_class}
    constants = {key: each for key, each in public.items() if each.is_attribute}

    yield f"## {name}"
    yield source.docstring.value.partition("\n\n")[0]
    for title, keys in (("Functions", functions), ("Classes", classes)):
        if keys:
            yield f"{title}: " + ", ".join(f"[`{key}`](#{anchor(f'{name}.{key}')})" for key in keys)
    if constants:
        rows = [(f"`{key} = {each.value}`", each.docstring.value) for key, each in constants.items()]
        yield table("Constant", rows)
    for key, function in functions.items():
        yield f"### {name}.{key}"
        yield signature(key, function)
        yield from docstring_blocks(function.docstring)
    for key, kind in classes.items():
        yield f"### {name}.{key}"
        yield from class_blocks(key, kind, getattr(module, key))


def class_blocks(name: str, kind: Any, imported: type) -> Iterator[str]:
    """Yields the Markdown of one class: its constructor, its docstring, its attributes and its methods."""
    if is_made_by_users(kind):
        yield signature(name, kind.all_members["__init__"], is_constructor=True)
    bases = [base.__name__ for base in imported.__bases__ if is_public_base(base)]
    if bases:
        yield "A subclass of " + " and ".join(f"`{base}`" for base in bases) + "."
    yield from docstring_blocks(kind.docstring, with_attributes=False)

    members = {key: each for key, each in kind.all_members.items() if not key.startswith("_")}
    rows = [
        row for each in (*reversed(kind.mro()), kind) for row in described_attributes(each.docstring, members)
    ]
    for key, member in members.items():
        if member.is_attribute and (text := attribute_docstring(member, imported)):
            rows.append((attribute_name(key, member), text))
    if rows:
        yield table("Attribute", rows)
    for key, member in members.items():
        if member.is_function:
            yield f"#### {name}.{key}"
            yield signature(key, member)
            yield from docstring_blocks(member.docstring)


def is_made_by_users(kind: Any) -> bool:
    """Tells whether a class's constructor is for users. Results and handles come from other calls."""
    return kind.name in {
        *("BakeSettings", "Box", "Crowd", "Cylinder", "Prism", "QueryFilter", "Sight", "Source"),
        *("GridSearch", "TriangleSearch", "Playground"),
    }


def is_public_base(base: type) -> bool:
    """Tells whether a base class is one that a user may test for: Python's own, or a public one of ours."""
    if base.__module__.partition(".")[0] != "navmesh":
        return base is not object
    return any(base.__name__ in importlib.import_module(name).__all__ for name in MODULES)


def described_attributes(docstring: Any, members: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yields a table's row for each entry in the "Attributes" section of a class's docstring."""
    for section in parsed(docstring):
        if section.kind is griffe.DocstringSectionKind.attributes:
            for entry in section.value:
                names = [attribute_name(key, members.get(key)) for key in entry.name.split(", ")]
                yield ", ".join(names), entry.description


def attribute_docstring(member: Any, imported: type) -> str:
    """Returns the docstring of a property, or of a descriptor that gets its own when it is made."""
    if member.docstring:
        return member.docstring.value
    return inspect.cleandoc(getattr(vars(imported).get(member.name), "__dict__", {}).get("__doc__") or "")


def attribute_name(name: str, member: Any) -> str:
    annotation = member and member.annotation
    return f"`{name}: {annotation}`" if annotation else f"`{name}`"


def signature(name: str, function: Any, is_constructor: bool = False) -> str:
    """Returns a code block with the signature as the source spells it, on one line if that fits."""
    words: list[str] = []
    for parameter in function.parameters:
        if parameter.name in ("self", "cls"):
            continue
        stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}.get(
            parameter.kind, ""
        )
        if parameter.kind is griffe.ParameterKind.keyword_only and not any(word[0] == "*" for word in words):
            words.append("*")
        annotation = f": {parameter.annotation}" if parameter.annotation and not stars else ""
        default = f" = {parameter.default}" if parameter.default is not None and not stars else ""
        words.append(f"{stars}{parameter.name}{annotation}{default}")
    returns = f" -> {function.returns}" if function.returns and not is_constructor else ""
    text = f"{name}({', '.join(words)}){returns}"
    if len(text) > LINE_LENGTH:
        text = f"{name}(\n" + "".join(f"    {word},\n" for word in words) + f"){returns}"
    return f"```py\n{text}\n```"


def parsed(docstring: Any) -> list[Any]:
    options = {"warnings": False, "returns_multiple_items": False, "returns_named_value": False}
    return docstring.parse("google", **options) if docstring else []


def docstring_blocks(docstring: Any, with_attributes: bool = True) -> Iterator[str]:
    """Yields the Markdown of each section of a docstring."""
    for section in parsed(docstring):
        match section.kind.value:
            case "text":
                yield escaped(section.value)
            case "parameters":
                yield "\n".join(f"- `{each.name}`: {as_item(each.description)}" for each in section.value)
            case "returns" | "yields":
                yield f"**{section.kind.value.capitalize()}**: {escaped(section.value[0].description)}"
            case "raises":
                for each in section.value:
                    yield f"**Raises** `{each.annotation}`: {escaped(each.description)}"
            case "examples":
                for kind, text in section.value:
                    yield f"```pycon\n{text}\n```" if kind.value == "examples" else escaped(text)
            case "attributes" if not with_attributes:
                pass
            case other:
                raise ValueError(f"{docstring.parent.path}: the reference cannot show a section of {other}")


def as_item(text: str) -> str:
    """Returns text with its later lines indented, so that they stay in one item of a list."""
    return escaped(text).replace("\n", "\n  ").replace("\n  \n", "\n\n")


def table(heading: str, rows: list[tuple[str, str]]) -> str:
    """Returns a table of names and their meanings."""
    lines = [f"| {heading} | Meaning |", "|---|---|"]
    for name, meaning in rows:
        cells = [cell.replace("|", r"\|") for cell in (name, escaped(" ".join(meaning.split())))]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def escaped(text: str) -> str:
    """Returns prose in which `<` outside code does not start a tag of HTML."""
    return re.sub(r"(`[^`]*`|^ {4}.*$)|<", lambda found: found[1] or "&lt;", text, flags=re.MULTILINE)


def anchor(heading: str) -> str:
    return heading.lower().replace(".", "")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if the page is out of date"
    )
    is_check, text = parser.parse_args().check, page()
    if not is_check:
        PAGE.write_text(text, encoding="utf-8", newline="\n")
    elif (saved := PAGE.read_text(encoding="utf-8")) != text:
        print(*difflib.unified_diff(saved.splitlines(), text.splitlines(), n=1, lineterm=""), sep="\n")
        sys.exit("docs/reference.md is out of date: run `python tools/reference.py`")


if __name__ == "__main__":
    main()
