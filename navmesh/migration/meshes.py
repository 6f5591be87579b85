"""Converts the pickled meshes, handles, fields and paths of version 0.1.0 to today's.

`CLASSES` has the stand-in for each class that such a pickle names. Until its world is converted, a handle keeps its
old attributes in `_last`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from navmesh.api import pickles
from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Hit, Path, Paths, PathStatus, Triangulation
from navmesh.carving.cuts import Placement
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize, Detail, LinkSpec, TileData
from navmesh.migration.records import Record, attributes
from navmesh.query.filters import stored_filter
from navmesh.world.handles import Link, Obstacle, detach_link
from navmesh.world.restoring import Identities, removed_handle, world_of
from navmesh.world.saved import SavedLayout, SavedPiece, SavedWorld
from navmesh.world.states import ShapeState


class OldWorld(Record):
    """An old world. It names its handles and they name it, so any one of them may be the last to be read."""

    migrated: Any = None  # today's World

    def __setstate__(self, state: Any) -> None:
        self.old = state
        self.migrate_if_whole()

    def migrate_if_whole(self) -> None:
        """Makes today's World, if this one and all its handles have been read."""
        if not hasattr(self, "old"):
            return
        handles = self.old["shapes"] | self.old["links"]
        if not all(hasattr(handle, "_last") for handle in handles.values()):
            return
        saved, count = _saved_form(self.old), self.old["_keys_used"]
        for handle in handles.values():
            handle.__class__ = type(handle).__base__
        keys = [count + 1, count + 2], list(self.old["shapes"]), list(self.old["links"])
        self.migrated = world_of(saved, Identities(*keys, count + 2, self.old["version"]), handles)


def _saved_form(old: dict[str, Any]) -> SavedWorld:
    """Returns an old world's attributes as the saved form from which today's World is built."""
    terrain = old["terrain"]
    built, ground, mesh = terrain.blueprint, terrain.ground, terrain.mesh
    surface, recipe = built.surface, built.recipe and replace(built.recipe, tiles={})
    tile = TileData(
        surface.corners, surface.twins, surface.areas, surface.polygons, Detail(*surface.detail.values)
    )
    slots = np.flatnonzero(mesh.alive)
    slots = slots[np.lexsort((mesh.parent[slots], slots >= mesh.base_count))]
    data = NavMeshData(tile, built.frame, AgentSize(*built.agent.values), (), {}, built.settings, recipe)
    piece = SavedPiece(tile, ground.landmarks, ground.landmark_unit)
    specs = [_spec(link._last) for link in old["links"].values()]
    return SavedWorld(
        data=data,
        layout=SavedLayout.of_one_tile(piece, data.volume_areas, len(old["shapes"]), specs),
        area_costs=old["costs"],
        area_names=dict(old["area_names"]),
        placements=tuple(_placement(shape._last) for shape in old["shapes"].values()),
        links=tuple((_spec(link._last), link._last["_active"]) for link in old["links"].values()),
        islands=mesh.island[slots] if old["shapes"] else np.zeros(0, np.int32),
        prepared=old["prepared"] and _label_arrays(old["prepared"]._labels),
    )


def _placement(old: dict[str, Any]) -> Placement:
    return Placement(*old["_placement"].values)._replace(is_faceted=False)


def _spec(old: dict[str, Any]) -> LinkSpec:
    return LinkSpec(*old["_spec"].values)


def _label_arrays(labels: Any) -> dict[str, Any]:
    """Returns old hub labels as the arrays that a .navmesh file has under prepared/."""
    return {
        "first_entry": labels.first_entry,
        "hub": labels.entries["hub"].copy(),
        "distance": labels.entries["distance"].copy(),
        "toward": labels.chain[:, 0].copy(),
    }


# The classes below become their public base class as soon as they are read.


class _OldObstacle(Obstacle):
    __slots__ = ()

    def __setstate__(self, state: Any) -> None:
        self._last = old = attributes(state)
        world = old["_world"]
        if world.migrated:
            self.__class__ = Obstacle  # type: ignore[assignment]
            removed_handle(self, world.migrated, old["_key"], ShapeState(_placement(old)))
        else:
            world.migrate_if_whole()


class _OldLink(Link):
    __slots__ = ()

    def __setstate__(self, state: Any) -> None:
        self._last = old = attributes(state)
        if old["_world"] is not None:
            old["_world"].migrate_if_whole()
            return
        spec = _spec(old)
        if old["_anchors"]:
            start, end = ((point.real, point.imag, height) for _, point, height in old["_anchors"].values[:2])
            spec = spec._replace(start=start, end=end)
        self.__class__ = Link  # type: ignore[assignment]
        detach_link(self, old["_frame"], old["_key"], spec, old["_active"])


class _OldNavMesh(NavMesh):
    def __setstate__(self, state: Any) -> None:
        self.__class__ = NavMesh  # type: ignore[assignment]
        vars(self).update(state, _world=state["_world"].migrated)


class _OldField(DistanceField):
    def __setstate__(self, state: Any) -> None:
        self.__class__ = DistanceField  # type: ignore[assignment]
        self._begin(state["_world"].migrated, state["_goals"], state["_filter"])


class _OldPath(Path):
    def __setstate__(self, state: Any) -> None:
        self.__class__ = Path  # type: ignore[assignment]
        reason = state["_reason"].format(state["_snap_distance"])
        pickles.fill_path(
            self, {**state, "reason": reason, "up": state["_up"], "surface_points": state["_surface_points"]}
        )


class _OldPaths(Paths):
    def __setstate__(self, state: Any) -> None:
        self.__class__ = Paths  # type: ignore[assignment]
        pickles.fill_paths(self, state["_paths"], state["_up"])


# These held derived data, which is read and then dropped.
_DERIVED = ("Anchors", "Carver", "Corners", "Cut", "Job", "Ledger", "Outline", "Patch", "Rules")
_READ = (
    "AgentSize", "Blueprint", "Detail", "Labels", "LinkSpec", "Mesh", "Placement", "Preparation", "Surface", "Terrain",
)  # fmt: skip
CLASSES = {
    **dict.fromkeys((*_DERIVED, *_READ), Record),
    "World": OldWorld,
    "Obstacle": _OldObstacle,
    "Link": _OldLink,
    "NavMesh": _OldNavMesh,
    "DistanceField": _OldField,
    "Path": _OldPath,
    "Paths": _OldPaths,
    "QueryFilter": stored_filter,
    "Hit": Hit,
    "PathStatus": PathStatus,
    "Triangulation": Triangulation,
}
