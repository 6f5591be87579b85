"""Pickles the library's objects as plain data, so that code may move and old pickles still open.

A pickle names one function, `restore`, and gives it a kind of object and plain data. A mesh's data is its .navmesh
file. Both that function and this module must stay where they are.

The pickles of version 0.1.0 name private classes in modules that are gone. An import hook sends those modules' names
to `navmesh.migration`.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from navmesh.errors import FileFormatError

VERSION = 1

# Each of these modules has FORMS, which maps a kind to a function that packs it and one that unpacks it.
_MODULES = {
    **dict.fromkeys(
        ("World", "NavMesh", "Obstacle", "Link", "Tile", "Surface", "DistanceField", "Path", "Paths"),
        "navmesh.api.pickles",
    ),
    **dict.fromkeys(("Crowd", "Agent", "CrowdObstacle"), "navmesh.crowd.handles.crowd"),
    "Sight": "navmesh.api.sight",
    "BakeStages": "navmesh.api.baking",
}

# The modules that are gone, but that pickles of earlier releases name, each with the one that stands in for it.
_RETIRED = {
    **dict.fromkeys(
        ("navmesh", "field", "results", "edit", "mesh.arrays", "mesh.blueprint", "mesh.surface"), "meshes"
    ),
    **dict.fromkeys(("query.filter", "query.rules", "query.shortest"), "meshes"),
    **{f"crowd.{name}": "crowds" for name in ("agent", "changes", "crowd", "engine", "obstacles", "state")},
}


class Pickled:
    """A base class whose instances pickle through `restore`. Their kind is the name of their class."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        kind = next(base.__name__ for base in type(self).__mro__ if base.__name__ in _MODULES)
        pack, _ = import_module(_MODULES[kind]).FORMS[kind]
        return restore, (kind, VERSION, *pack(self))


def restore(kind: str, version: int, *data: Any) -> Any:
    """Makes an object again from the data in a pickle."""
    if version > VERSION or kind not in _MODULES:
        raise FileFormatError(f"this {kind} was pickled by a newer navmesh: upgrade navmesh to open it")
    _, unpack = import_module(_MODULES[kind]).FORMS[kind]
    return unpack(*data)


class _RetiredModules:
    """An import hook that makes up each retired module, with the stand-ins for its classes.

    Python asks it last, so it is asked only for modules that do not exist.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        inner = name.removeprefix("navmesh.")
        for retired, migration in _RETIRED.items():
            if name != inner and f"{inner}.".startswith(f"{retired}."):
                return ModuleSpec(name, self, loader_state=migration, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        vars(module).update(import_module(f"navmesh.migration.{spec.loader_state}").CLASSES)


def allow_old_pickles() -> None:
    """Installs the import hook that the pickles of version 0.1.0 need."""
    sys.meta_path.append(_RetiredModules())
