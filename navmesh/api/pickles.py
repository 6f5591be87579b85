"""Packs a mesh, a handle, a field or a path into plain data for a pickle, and unpacks it.

`navmesh.pickling` finds each pair of functions in `FORMS`. Stored pickles hold this data, so its order must not
change.
"""

from dataclasses import fields
from pathlib import Path as FilePath
from typing import Any

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path, Paths, PathStatus
from navmesh.errors import InvalidInputError, RemovedError
from navmesh.formats.native import content
from navmesh.formats.native.container import packed, unpacked
from navmesh.formats.native.validation import checked_tile, tile_arrays
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import Pose
from navmesh.mesh.tile_data import LinkSpec
from navmesh.query.filters import QueryFilter, stored_filter
from navmesh.support import checks
from navmesh.support.arrays import Floats
from navmesh.world.ground import Surface, Tile
from navmesh.world.handles import Link, Obstacle, detach_link
from navmesh.world.pieces import build_tile
from navmesh.world.restoring import Identities, identities_of, removed_handle, saved_form_of, world_of
from navmesh.world.saved import SavedWorld
from navmesh.world.states import ShapeState, SurfaceState, TileState
from navmesh.world.world import World

Data = tuple[Any, ...]

_PICKLE = FilePath("the pickle")  # for messages


def pack_world(world: World) -> Data:
    """Returns a world as the bytes of its .navmesh file, followed by the keys of its handles."""
    with world.reading():
        saved, identities = saved_form_of(world), identities_of(world)
    return b"".join(packed(*content.encoded(saved))), *identities


def unpack_world(file: bytes, *identities: Any, path: FilePath = _PICKLE) -> World:
    """Undoes `pack_world`. `path` names the source in messages."""
    saved = content.decoded(*unpacked(file, path))
    return world_of(saved, _checked_identities(Identities(*identities), saved))


def _checked_identities(given: Identities, saved: SavedWorld) -> Identities:
    """Checks the keys of a world's handles, which a crowd's file holds as plain numbers that may be damaged."""
    checks.integer(given.version, "a mesh's version", minimum=0)
    used = checks.integer(given.keys_used, "a mesh's count of keys", minimum=0, maximum=2**30)
    keys = [checks.integer(key, "a key", minimum=1, maximum=used) for each in given[:3] for key in each]
    counts = len(saved.layout.grounds), len(saved.placements), len(saved.links)
    is_listed = all(
        len(each) == count and each == sorted(each) for each, count in zip(given[:3], counts, strict=True)
    )
    if not is_listed or len(set(keys)) < len(keys):
        raise InvalidInputError("a mesh's keys do not match its tiles, shapes and links")
    return given


def unpack_mesh(attributes: dict[str, Any]) -> NavMesh:
    """Returns a NavMesh with these attributes, among which is its world."""
    mesh = NavMesh.__new__(NavMesh)
    vars(mesh).update(attributes)
    return mesh


# A handle is its world and its key. The rest is for one that has been removed, which the world does not hold.


def _pack_obstacle(obstacle: Obstacle) -> Data:
    return obstacle._world, obstacle._key, obstacle._carrier(), content.shape_data(obstacle._placement)


def _unpack_obstacle(world: World, key: int, carrier: Any, shape: Any) -> Obstacle:
    if key in world.shapes:
        return world.shapes[key]
    state = ShapeState(content.checked_placement(shape, world.frame), carrier and carrier._key)
    return removed_handle(Obstacle.__new__(Obstacle), world, key, state, carrier)


def _pack_link(link: Link) -> Data:
    start, end = link._ends()
    spec = link._spec._replace(start=start, end=end)
    return (
        link._world if link._is_present else None,
        link._key,
        link._world.frame.up,
        spec._asdict(),
        link.active,
    )


def _unpack_link(world: World | None, key: int, up: str | None, spec: dict[str, Any], active: bool) -> Link:
    if world and key in world.links:
        return world.links[key]
    return detach_link(Link.__new__(Link), Frame(up), key, LinkSpec(**spec), active and world is None)


def _pack_surface(surface: Surface) -> Data:
    pose = surface._state.pose
    return surface._world, surface._key, pose.position, pose.rotation


def _unpack_surface(world: World, key: int, *pose: Any) -> Surface:
    if key in world.surfaces:
        return world.surfaces[key]
    return removed_handle(Surface.__new__(Surface), world, key, SurfaceState(Pose(*pose)))


def _pack_tile(tile: Tile) -> Data:
    built, pose, _ = tile._state
    arrays = None if tile._key in tile._world.tiles else tile_arrays(built.data)
    return tile._world, tile._key, tile._owner, arrays, pose.position, pose.rotation


def _unpack_tile(world: World, key: int, surface: Surface, arrays: Any, *pose: Any) -> Tile:
    if key in world.tiles:
        return world.tiles[key]
    if arrays is None:
        raise RemovedError("this tile was removed while it was being pickled")
    is_flat = world.frame.up is None
    state = TileState(build_tile(checked_tile(arrays, is_flat), world.frame), Pose(*pose), surface._key)
    return removed_handle(Tile.__new__(Tile), world, key, state, surface)


def _pack_field(field: DistanceField) -> Data:
    options = field._filter and {each.name: getattr(field._filter, each.name) for each in fields(QueryFilter)}
    if options and options["area_costs"] is not None:
        options["area_costs"] = dict(options["area_costs"])
    return field._world, field._goals.points(), options, field._max_cost, field._goals.riders()


def _unpack_field(world: World, goals: Floats, options: dict[str, Any] | None, *rest: Any) -> DistanceField:
    field = DistanceField.__new__(DistanceField)
    field._begin(world, goals, stored_filter(**options) if options else None, *rest)
    return field


_PATH_VALUES = ("length", "cost", "expanded", "corners", "corridor", "links")


def _pack_path(path: Path) -> Data:
    """Works out everything that needs the mesh, so that the pickle need not hold the mesh."""
    values = {name: getattr(path, name) for name in _PATH_VALUES}
    values |= {
        "status": int(path.status),
        "reason": path.reason,
        "up": path._up,
        "lonlat_origin": path._lonlat_origin,
    }
    values["links"] = tuple((segment, link._detached()) for segment, link in path.links)
    return ({**values, "surface_points": path.surface_points()},)


def fill_path(path: Path, values: dict[str, Any]) -> Path:
    """Gives a bare Path the values that `_pack_path` worked out."""
    vars(path).update({name: values[name] for name in _PATH_VALUES})
    path.status, path._up, path._corners = PathStatus(values["status"]), values["up"], values["corners"]
    path._lonlat_origin = values.get("lonlat_origin")
    vars(path).update(reason=values["reason"], _surface_points=values["surface_points"])
    return path


def fill_paths(paths: Paths, items: list[Path], up: str | None) -> Paths:
    """Gives a bare Paths its items, and the arrays that sum them up."""
    paths._paths, paths._up = items, up
    paths.status = np.array([path.status for path in items], np.int8)
    paths.lengths, paths.costs = (
        np.array([(path.length, path.cost) for path in items]).reshape(-1, 2).T.copy()
    )
    paths.expanded = np.array([path.expanded for path in items], np.int64)
    return paths


FORMS = {
    "World": (pack_world, unpack_world),
    "NavMesh": (lambda mesh: (vars(mesh),), unpack_mesh),
    "Obstacle": (_pack_obstacle, _unpack_obstacle),
    "Link": (_pack_link, _unpack_link),
    "Surface": (_pack_surface, _unpack_surface),
    "Tile": (_pack_tile, _unpack_tile),
    "DistanceField": (_pack_field, _unpack_field),
    "Path": (_pack_path, lambda values: fill_path(Path.__new__(Path), values)),
    "Paths": (lambda paths: (list(paths), paths._up), lambda *data: fill_paths(Paths.__new__(Paths), *data)),
}
