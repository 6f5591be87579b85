"""Unity-style navigation meshes: bake a level, find paths, change the world and move crowds."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names are imported on first use, since numba alone takes most of a second.
_HOMES = {
    "api.baking": ("BakeStages", "CellState", "bake", "bake_stages"),
    "api.building": ("from_grid", "from_polygons"),
    "api.files": ("load",),
    "api.triangles": ("from_triangles",),
    "baking.settings": ("BakeSettings",),
    "baking.source": ("Source",),
    "crowd": ("Agent", "Crowd"),
    "edit.handles": ("Link", "Obstacle"),
    "errors": (
        "EmptyMeshError",
        "FileAccessError",
        "FileFormatError",
        "InvalidInputError",
        "MissingDependencyError",
        "NavMeshError",
        "NavMeshWarning",
        "RemovedError",
    ),
    "field": ("DistanceField",),
    "geometry.areas": ("ALL_AREAS", "JUMP", "NOT_WALKABLE", "WALKABLE"),
    "geometry.shapes": ("Box", "Cylinder", "Prism"),
    "navmesh": ("NavMesh",),
    "query.filter": ("QueryFilter",),
    "results": ("Hit", "Path", "PathStatus", "Paths", "Triangulation"),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name in ("levels", "study"):
        return import_module(f"navmesh.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'navmesh' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"navmesh.{_HOME_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
