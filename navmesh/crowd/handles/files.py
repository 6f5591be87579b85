"""Writes and reads the parts of a crowd, in a file or in a pickle. saved.py encodes the simulation among them."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from navmesh.api import pickles
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import saved
from navmesh.crowd.handles.obstacles import CrowdObstacle
from navmesh.crowd.simulation import Simulation
from navmesh.errors import InvalidInputError
from navmesh.formats.native.container import packed, read_container, unpacked, write_container
from navmesh.formats.native.content import checked_placement, shape_data
from navmesh.formats.reading import as_path, expecting, fault
from navmesh.formats.writing import check_target
from navmesh.support import checks
from navmesh.world.handles import Obstacle
from navmesh.world.world import World

_PLACEMENTS = ("_placement", "_stepped", "_anchor")

_Crowd = TypeVar("_Crowd")


class StoredCrowd(NamedTuple):
    """A crowd that has been read, and not yet put together."""

    meshes: list[NavMesh]
    obstacles: list[CrowdObstacle]
    content: dict[str, Any]
    arrays: Mapping[str, Any]


def write_crowd(
    path: str | os.PathLike[str],
    simulation: Simulation,
    obstacles: Iterable[CrowdObstacle],
    extras: dict[str, Any],
) -> None:
    """Writes a simulation with its meshes and obstacles, and with `extras` in its content."""
    path = check_target(path)
    worlds = [agent_type.world for agent_type in simulation.types]
    with simulation.working():
        content, arrays = saved.encoded(simulation)
        meshes = [pickles.pack_world(world) for world in worlds]
    content |= extras
    content["meshes"] = [identities for _, *identities in meshes]
    arrays |= {f"meshes/{number}": np.frombuffer(file, np.uint8) for number, (file, *_) in enumerate(meshes)}
    content["obstacles"] = [
        (_obstacle_data(each), [(hole := each._hole_in(world)) and hole._key for world in worlds])
        for each in obstacles
    ]
    write_container(path, content, arrays)


def read_crowd(path: str | os.PathLike[str], assemble: Callable[[StoredCrowd], _Crowd]) -> _Crowd:
    """Reads a file, and returns what `assemble` makes of it. Any error in that is reported as a fault of the file."""
    content, arrays = read_container(path := as_path(path))
    with expecting(path, "a saved crowd"):
        if "crowd" not in content:
            raise fault(path, "this is a saved mesh, not a crowd: open it with navmesh.load")
        _check_version(content, path)
        worlds = [
            pickles.unpack_world(arrays[f"meshes/{number}"].tobytes(), *identities, path=path)
            for number, identities in enumerate(content["meshes"])
        ]
        obstacles = []
        for data, keys in content["obstacles"]:
            holes = [world.shapes[key] for world, key in zip(worlds, keys, strict=True) if key]
            obstacles.append(unpack_obstacle(worlds[0], data, holes))
        meshes = [pickles.unpack_mesh({"_world": world}) for world in worlds]
        return assemble(StoredCrowd(meshes, obstacles, content, arrays))


def pack_simulation(simulation: Simulation, extras: dict[str, Any]) -> bytes:
    """Returns a simulation as bytes for a pickle, which holds the meshes and obstacles itself."""
    with simulation.working():
        content, arrays = saved.encoded(simulation)
        return b"".join(packed(content | extras, arrays))


def unpack_crowd(meshes: list[NavMesh], obstacles: list[CrowdObstacle], file: bytes) -> StoredCrowd:
    """Reads the bytes of `pack_simulation`."""
    content, arrays = unpacked(file, Path("the pickle"))
    _check_version(content, Path("the pickle"))
    return StoredCrowd(meshes, obstacles, content, arrays)


def _check_version(content: Any, path: Path) -> None:
    if (version := content["crowd"]) > saved.VERSION:
        raise fault(
            path, f"its crowd version, {version}, is newer than {saved.VERSION}: upgrade navmesh to open it"
        )


def pack_obstacle(obstacle: CrowdObstacle) -> pickles.Data:
    """Returns the arguments of `unpack_obstacle`."""
    return obstacle._world, _obstacle_data(obstacle), list(obstacle._holes.values())


def _obstacle_data(obstacle: CrowdObstacle) -> dict[str, Any]:
    placements = [getattr(obstacle, name) for name in _PLACEMENTS]
    return {
        "shape": shape_data(obstacle._placement),
        "poses": [(each.center, each.angle) for each in placements],
        "options": obstacle._options,
        "rest": None if obstacle._rest == math.inf else obstacle._rest,
        "velocity": obstacle._measured_velocity.tolist(),
        "given_velocity": None if obstacle._given_velocity is None else obstacle._given_velocity.tolist(),
        "is_removed": obstacle._is_removed,
        "surface": obstacle._surface and obstacle._surface._key,
    }


def unpack_obstacle(world: World, data: Any, holes: list[Obstacle]) -> CrowdObstacle:
    """Makes an obstacle from its stored data, which it checks, and its holes in the crowd's meshes."""
    obstacle = CrowdObstacle.__new__(CrowdObstacle)
    shape = checked_placement(data["shape"], world.frame)
    if data["options"].keys() != {*CrowdObstacle._OPTION_NAMES}:
        raise InvalidInputError("an obstacle's options are not those that it can have")
    key = data.get("surface")
    surface = None if key is None else world.surfaces.get(key) if data["is_removed"] else world.surfaces[key]
    obstacle._begin(world, shape, data["options"], surface)
    for name, (center, angle) in zip(_PLACEMENTS, data["poses"], strict=True):
        pose: Any = {
            "center": tuple(checks.point(center, "center", 3).tolist()),
            "angle": checks.number(angle, "angle"),
        }
        setattr(obstacle, name, shape._replace(**pose))
    obstacle._rest = math.inf if data["rest"] is None else checks.number(data["rest"], "rest", minimum=0)
    obstacle._measured_velocity = checks.point(data["velocity"], "velocity", 3)
    if data["given_velocity"] is not None:
        obstacle._given_velocity = checks.point(data["given_velocity"], "velocity", 3)
    obstacle._holes, obstacle._was_removed = {hole._world: hole for hole in holes}, bool(data["is_removed"])
    return obstacle
