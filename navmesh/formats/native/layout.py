"""Converts a mesh's tiles and surfaces to and from the `layout` of a .navmesh file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.formats.native.validation import array, checked_tile, tile_arrays
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import Pose
from navmesh.mesh.tile_pool import MAX_SLOTS
from navmesh.support import checks
from navmesh.world.saved import SavedLayout, SavedPiece, SavedSurface, SavedTile
from navmesh.world.states import SurfaceState

# A file names a piece once however often it is placed, so its size alone does not bound the mesh's.
_MAX_DETAIL = 4 * MAX_SLOTS


def layout_data(layout: SavedLayout) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the `layout` of the header, and the arrays of the pieces."""
    arrays: dict[str, Any] = {}
    grounds = []
    for number, piece in enumerate(layout.pieces):
        own = {**tile_arrays(piece.tile), "landmarks": np.asarray(piece.landmarks, np.int16)}
        arrays |= {f"pieces/{number}/{name}": values for name, values in own.items()}
    for ground in layout.grounds:
        pose = ground.state.pose if isinstance(ground, SavedSurface) else ground.pose
        fields: dict[str, Any] = {"owner": ground.owner, "position": pose.position, "rotation": pose.rotation}
        if isinstance(ground, SavedSurface):
            fields |= {"kind": "surface", "active": ground.state.active, "fixed": ground.state.is_fixed}
        else:
            fields |= {"kind": "tile", "piece": ground.piece}
        grounds.append(fields)
    return {
        "pieces": [{"landmark_unit": float(piece.landmark_unit)} for piece in layout.pieces],
        "grounds": grounds,
        "first_tile": layout.first_tile,
        "shape_owners": layout.shape_owners,
        "link_owners": layout.link_owners,
        "volume_areas": layout.volume_areas,
        "fixed_bounds": None if layout.fixed_bounds is None else layout.fixed_bounds.tolist(),
        "grid": layout.grid,
        "snap_distance": layout.snap_distance,
    }, arrays


def checked_layout(data: Any, arrays: Mapping[str, Any], frame: Frame) -> SavedLayout:
    """Returns the layout that `layout_data` described, checked."""
    pieces = [
        checked_piece(fields, _Prefixed(arrays, f"pieces/{number}/"), frame)
        for number, fields in enumerate(data["pieces"])
    ]
    grounds = _grounds(data["grounds"], len(pieces), frame)
    _check_whole(pieces, grounds)
    first_tile = _owner(data["first_tile"], len(grounds))
    if first_tile is not None and not isinstance(grounds[first_tile], SavedTile):
        raise InvalidInputError("first_tile is not a tile")
    bounds = data["fixed_bounds"]
    return SavedLayout(
        pieces=tuple(pieces),
        grounds=tuple(grounds),
        first_tile=first_tile,
        shape_owners=tuple(_owner(owner, len(grounds)) for owner in data["shape_owners"]),
        link_owners=tuple(
            (_owner(owner, len(grounds)), checks.flag(inner, "internal"))
            for owner, inner in data["link_owners"]
        ),
        volume_areas=checks.integer(data["volume_areas"], "volume_areas", minimum=-1, maximum=2**32 - 1),
        fixed_bounds=None if bounds is None else checks.points(bounds, "fixed_bounds", 3).reshape(2, 3),
        grid=checks.distance(data["grid"], "grid"),
        snap_distance=checks.distance(data["snap_distance"], "snap_distance"),
    )


def checked_piece(fields: Any, arrays: Mapping[str, Any], frame: Frame) -> SavedPiece:
    """Returns the triangles and the landmarks of one piece, checked."""
    return SavedPiece(
        checked_tile(arrays, is_flat=frame.up is None),
        array(arrays, "landmarks", np.int16, None, None),
        checks.distance(fields["landmark_unit"], "landmark_unit"),
    )


def _grounds(entries: Any, piece_count: int, frame: Frame) -> list[SavedSurface | SavedTile]:
    """Returns the surfaces and the tiles, oldest first. Only the fixed surface may hold more than one tile."""
    grounds: list[SavedSurface | SavedTile] = []
    filled: set[int] = set()  # the surfaces that have a tile
    for index, fields in enumerate(entries):
        owner, pose = _owner(fields["owner"], index), _pose(fields, frame)
        if checks.choice(fields["kind"], "kind", ("surface", "tile")) == "surface":
            is_active, is_fixed = (
                checks.flag(fields["active"], "active"),
                checks.flag(fields["fixed"], "fixed"),
            )
            grounds.append(SavedSurface(SurfaceState(pose, is_active, is_fixed), owner))
            continue
        surface = None if owner is None else grounds[owner]
        has_room = isinstance(surface, SavedSurface) and (surface.state.is_fixed or owner not in filled)
        if owner is None or not has_room or not pose.is_upright:
            raise InvalidInputError(
                "a tile must stand upright on the fixed surface, or on a surface of its own"
            )
        filled.add(owner)
        piece = checks.integer(fields["piece"], "piece", minimum=0, maximum=piece_count - 1)
        grounds.append(SavedTile(piece, pose, owner))
    return grounds


class _Prefixed(dict[str, Any]):
    """The arrays whose names start with a prefix, under their names without it."""

    def __init__(self, arrays: Mapping[str, Any], prefix: str) -> None:
        self._arrays, self._prefix = arrays, prefix

    def __missing__(self, name: str) -> Any:
        return self._arrays[self._prefix + name]


def _owner(value: Any, before: int) -> int | None:
    """Returns an index into the grounds, which must be below `before`, or None."""
    return None if value is None else checks.integer(value, "an owner", minimum=0, maximum=before - 1)


def _pose(fields: Any, frame: Frame) -> Pose:
    x, y, height = checks.point(fields["position"], "position", 3).tolist()
    i, j, k, w = checks.coordinates(fields["rotation"], "rotation").tolist()
    pose = Pose((x, y, height), (i, j, k, w))
    leaves_plane = frame.up is None and (height or not pose.is_upright)
    if leaves_plane or abs(np.linalg.norm(pose.rotation) - 1) > 1e-9:
        raise InvalidInputError("a rotation is not a unit quaternion, or a 2D surface leaves its plane")
    return pose


def _check_whole(pieces: list[SavedPiece], grounds: list[SavedSurface | SavedTile]) -> None:
    """Refuses a layout with several fixed surfaces, or with more triangles than a mesh can hold."""
    if sum(isinstance(ground, SavedSurface) and ground.state.is_fixed for ground in grounds) > 1:
        raise InvalidInputError("more than one surface is the fixed one")
    tiles = [pieces[ground.piece].tile for ground in grounds if isinstance(ground, SavedTile)]
    if (
        sum(len(tile.corners) for tile in tiles) > MAX_SLOTS
        or sum(len(tile.detail.corners) for tile in tiles) > _MAX_DETAIL
    ):
        raise InvalidInputError(f"its tiles hold more than {MAX_SLOTS:,} triangles in all")
