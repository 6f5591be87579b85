"""A crowd with all that belongs to it, in a file or in a pickle."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.api import pickles
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import saved
from navmesh.crowd.events import KINDS
from navmesh.crowd.handles.agent import Agent, CrowdEvent
from navmesh.crowd.handles.crowd import Crowd
from navmesh.crowd.handles.obstacles import CrowdObstacle
from navmesh.errors import InvalidInputError
from navmesh.formats.native.container import packed, read_container, unpacked, write_container
from navmesh.formats.native.content import checked_placement, shape_data
from navmesh.formats.reading import as_path, expecting, fault
from navmesh.formats.writing import check_target
from navmesh.support import checks
from navmesh.world.handles import Obstacle
from navmesh.world.world import World

_OPTIONS = ("path_budget", "avoidance_prediction_time", "workers", "congestion_routing")
_PLACEMENTS = ("_placement", "_stepped", "_anchor")


def save_crowd(crowd: Crowd, path: str | os.PathLike[str]) -> None:
    path, worlds = check_target(path), [mesh._world for mesh in crowd.meshes]
    with crowd._simulation.working():
        content, arrays = _encoded(crowd)
        meshes = [pickles.pack_world(world) for world in worlds]
    content["meshes"] = [identities for _, *identities in meshes]
    arrays |= {f"meshes/{number}": np.frombuffer(file, np.uint8) for number, (file, *_) in enumerate(meshes)}
    content["obstacles"] = [
        (_obstacle_data(each), [(hole := each._hole_in(world)) and hole._key for world in worlds])
        for each in crowd.obstacles
    ]
    write_container(path, content, arrays)


def load_crowd(path: str | os.PathLike[str]) -> Crowd:
    """Open what `Crowd.save` wrote. Its meshes are `crowd.meshes`, and its run goes on bit for bit.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is not a saved crowd, is damaged, or comes from a newer version.
    """
    content, arrays = read_container(path := as_path(path))
    with expecting(path, "a saved crowd"):
        if "crowd" not in content:
            raise fault(path, "this is a saved mesh, not a crowd: open it with navmesh.load")
        _check_version(content, path)
        worlds = [
            pickles.unpack_world(arrays[f"meshes/{number}"].tobytes(), *identities, path=path)
            for number, identities in enumerate(content["meshes"])
        ]
        obstacles = [
            _obstacle_of(
                worlds[0], data, [world.shapes[key] for world, key in zip(worlds, keys, strict=True) if key]
            )
            for data, keys in content["obstacles"]
        ]
        return _crowd_of(
            [pickles.unpack_mesh({"_world": world}) for world in worlds], obstacles, content, arrays
        )


def _check_version(content: Any, path: Path) -> None:
    if content["crowd"] > saved.VERSION:
        raise fault(
            path,
            f"its crowd version, {content['crowd']}, is newer than {saved.VERSION}: upgrade navmesh to open it",
        )


def _encoded(crowd: Crowd) -> tuple[dict[str, Any], dict[str, Any]]:
    content, arrays = saved.encoded(crowd._simulation)
    content["options"] = {name: getattr(crowd, name) for name in _OPTIONS}
    content["events"] = [
        (event.kind, event.agent.id, event.link and event.link._key)
        for event in crowd._events
        if event.agent._crowd
    ]
    return content, arrays


def _crowd_of(meshes: list[NavMesh], obstacles: list[CrowdObstacle], content: Any, arrays: Any) -> Crowd:
    crowd = Crowd(meshes[0], **{name: content["options"][name] for name in _OPTIONS})
    for mesh in meshes[1:]:
        crowd.add_mesh(mesh)
    with crowd._simulation.working():
        saved.restore(crowd._simulation, content, arrays)
    crowd._obstacles = obstacles
    crowd._agents = [Agent(crowd, key, row) for row, key in enumerate(crowd.ids.tolist())]
    by_id = {agent.id: agent for agent in crowd._agents}
    crowd._events = [
        CrowdEvent(checks.choice(kind, "an event", KINDS), by_id[key], by_id[key].mesh._world.links.get(link))
        for kind, key, link in content.get("events", ())
    ]
    return crowd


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


def _obstacle_of(world: World, data: Any, holes: list[Obstacle]) -> CrowdObstacle:
    obstacle, shape = CrowdObstacle.__new__(CrowdObstacle), checked_placement(data["shape"], world.frame)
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


def _pack_crowd(crowd: Crowd) -> pickles.Data:
    with crowd._simulation.working():
        file = b"".join(packed(*_encoded(crowd)))
    return list(crowd.meshes), list(crowd.obstacles), file


def _unpack_crowd(meshes: list[NavMesh], obstacles: list[CrowdObstacle], file: bytes) -> Crowd:
    content, arrays = unpacked(file, Path("the pickle"))
    _check_version(content, Path("the pickle"))
    return _crowd_of(meshes, obstacles, content, arrays)


def _unpack_agent(crowd: Crowd | None, key: int) -> Agent:
    return (
        Agent(crowd, key, 0)
        if crowd is None
        else crowd._agents[int(np.searchsorted(crowd._simulation.agents["id"], key))]
    )


FORMS = {
    "Crowd": (_pack_crowd, _unpack_crowd),
    "Agent": (lambda agent: (agent._crowd, agent.id), _unpack_agent),
    "CrowdObstacle": (
        lambda each: (each._world, _obstacle_data(each), list(each._holes.values())),
        _obstacle_of,
    ),
}
