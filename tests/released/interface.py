"""List the public names, members, signatures and command flags, one a line.

Refresh the listing at each release: `python -m tests.released.interface`.
"""

import dataclasses
import enum
import inspect
from pathlib import Path

import typer.main

import navmesh as nm
from navmesh import cli, playground

LISTING = Path(__file__).with_name("interface.txt")
PROTOCOLS = {"__bool__", "__getitem__", "__iter__", "__len__"}
# Users are handed these. Their constructors take private parts, and are free to change.
HANDED_OUT = {
    *("Agent", "BakeStages", "CrowdObstacle", "DistanceField", "Link"),
    *("NavMesh", "Obstacle", "Path", "Paths", "Trace"),
}
REQUIRED = "required"


def interface():
    """What is promised, by name. An added name or optional argument adds entries, and changes none."""
    entries = {}
    modules = {"nm": nm, "nm.levels": nm.levels, "nm.study": nm.study, "nm.playground": playground}
    for prefix, module in modules.items():
        for name in sorted(module.__all__):
            entries.update(_public(f"{prefix}.{name}", getattr(module, name)))
    entries.update(_command("navmesh", typer.main.get_command(cli._build_app())))
    return entries


def breaks(released, present):
    """The ways in which code written for `released` could fail on `present`."""
    for name, promise in released.items():
        if name not in present:
            yield f"{name} is gone"
        elif present[name] not in _keeping(promise):
            yield f"{name} was {promise}, and is {present[name]}"
    for name in sorted(present.keys() - released.keys()):
        if present[name].endswith(REQUIRED) and name.partition("(")[0] in released:
            yield f"{name} is new and required"


def read_listing():
    return dict(line.split(": ", 1) for line in LISTING.read_text(encoding="utf-8").splitlines())


def _keeping(promise):
    return {promise, "settable attribute"} if promise == "attribute" else {promise}


def _public(name, value):
    if inspect.isclass(value):
        yield from _class(name, value)
    elif callable(value):
        yield name, "function"
        yield from _parameters(name, value)
    else:
        yield name, "module" if inspect.ismodule(value) else repr(value)


def _class(name, kind):
    yield name, "class"
    for base in kind.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in (*nm.__all__, *nm.study.__all__):
            yield f"{name} is a {base.__name__}", "base"
    if issubclass(kind, enum.Enum):
        yield from ((f"{name}.{member.name}", repr(member.value)) for member in kind)
        return
    if issubclass(kind, Exception):
        return
    if kind.__name__ not in HANDED_OUT:
        yield from _parameters(name, kind)
    own = [base for base in kind.__mro__ if base.__module__.partition(".")[0] == "navmesh"]
    members = {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}
    for member in sorted(members):
        if member.startswith("_") and member not in PROTOCOLS:
            continue
        value = inspect.getattr_static(kind, member, None)
        if member in PROTOCOLS:
            yield f"{name}.{member}", "method"
        elif inspect.isroutine(value) and callable(getattr(kind, member)):
            yield f"{name}.{member}", "method"
            yield from _parameters(f"{name}.{member}", getattr(kind, member))
        else:
            yield f"{name}.{member}", "settable attribute" if _has_setter(kind, value) else "attribute"


def _has_setter(kind, value):
    if isinstance(value, property):
        return value.fset is not None
    return not (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)) and hasattr(value, "__set__")


def _parameters(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name}({'*' if each.kind == each.VAR_POSITIONAL else '**'})", "any"
            continue
        how = each.kind.description + ("" if each.kind == each.KEYWORD_ONLY else f" {place}")
        yield (
            f"{name}({each.name})",
            f"{how}, {REQUIRED if each.default is each.empty else repr(each.default)}",
        )


def _command(name, command):
    yield name, "command"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        takes = "flag" if getattr(each, "is_flag", False) else f"takes {each.nargs}".replace("-1", "many")
        takes += ", repeats" if each.multiple else ""
        flags = (
            [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts
        )
        default = repr(each.default).replace("WindowsPath(", "PosixPath(")
        for flag in flags:
            yield f"{name}({flag})", f"{takes}, {REQUIRED if each.required else default}"
    for word, child in sorted(getattr(command, "commands", {}).items()):
        yield from _command(f"{name} {word}", child)


if __name__ == "__main__":
    LISTING.write_text(
        "".join(f"{name}: {promise}\n" for name, promise in interface().items()), encoding="utf-8"
    )
