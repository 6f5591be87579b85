"""Reads a scene's links, obstacles and agents as plain data, in the world and in Unity's axes.

Disabled components are included, and so are those of inactive objects.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.reading import quoted
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.objects import UnityObject
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.solids import Solid
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.poses import Pose
from navmesh.query.filters import MAX_COST
from navmesh.support.arrays import Floats

_MIN_SIZE = 1e-5  # Unity's own floor for an agent's size
_CAPSULE = 0  # an obstacle's m_Shape


class SceneLink(NamedTuple):
    """A NavMeshLink or an OffMeshLink."""

    node: Node
    agent_type: int
    start: Floats
    end: Floats
    is_active: bool
    options: dict[str, Any]  # those of `add_link`


class SceneObstacle(NamedTuple):
    """A NavMeshObstacle."""

    node: Node
    solid: Solid
    is_enabled: bool
    options: dict[str, Any]  # those of `Crowd.add_obstacle`


class SceneAgent(NamedTuple):
    """A NavMeshAgent."""

    node: Node
    agent_type: int
    settings: dict[str, Any]  # those of `Crowd.add_agent`


def read_links(scene: Hierarchy) -> Iterator[SceneLink]:
    """Yields the NavMeshLink components, and then the older OffMeshLink ones."""
    for kind, read in ((Kind.LINK, _navmesh_link), (Kind.OFF_MESH_LINK, _off_mesh_link)):
        for link, node in scene.attached(kind):
            ends, options = read(scene, link, node)
            if ends[0] is None or ends[1] is None:
                if node.is_active:
                    scene.project.note(f"the link {quoted(node.name)} is left out: an end has no object")
            else:
                is_active = link.is_enabled and link.flag("m_Activated", True)
                yield SceneLink(node, link.integer("m_AgentTypeID"), ends[0], ends[1], is_active, options)


def read_obstacles(scene: Hierarchy) -> Iterator[SceneObstacle]:
    """Yields the NavMeshObstacle components, with their objects' scales applied."""
    for obstacle, node in scene.attached(Kind.OBSTACLE):
        center = node.point(obstacle.vector("m_Center"))
        extents = np.abs(obstacle.vector("m_Extents", [0.5] * 3))
        pose, (x, y, z) = Pose(tuple(center.tolist()), node.pose.rotation), node.scale
        if obstacle.integer("m_Shape", 1) == _CAPSULE:
            radius = extents[0] * max(x, z)
            solid = Solid(pose, np.array([0, max(extents[1] * y - radius, 0), 0]), radius)
        else:
            solid = Solid(pose, extents * node.scale)
        options = {
            "carving": obstacle.flag("m_Carve"),
            "carve_only_stationary": obstacle.flag("m_CarveOnlyStationary", True),
            "carving_move_threshold": max(obstacle.number("m_MoveThreshold", 0.1), 0),
            "carving_time_to_stationary": max(obstacle.number("m_TimeToStationary", 0.5), 0),
        }
        yield SceneObstacle(node, solid, obstacle.is_enabled, options)


def read_agents(scene: Hierarchy) -> Iterator[SceneAgent]:
    """Yields the NavMeshAgent components, with their objects' scales applied and their values kept in range."""
    for agent, node in scene.attached(Kind.AGENT):
        (x, y, z), forward = node.scale.tolist(), node.pose.matrix[:, 2]
        settings = {
            "enabled": agent.is_enabled,
            "radius": max(agent.number("m_Radius", 0.5) * max(x, z), _MIN_SIZE),
            "height": max(agent.number("m_Height", 2) * y, _MIN_SIZE),
            "base_offset": agent.number("m_BaseOffset") * y,
            "heading": math.degrees(math.atan2(forward[0], forward[2])),
            "speed": max(agent.number("m_Speed", 3.5), 0),
            "acceleration": max(agent.number("m_Acceleration", 8), _MIN_SIZE),
            "angular_speed": max(agent.number("m_AngularSpeed", 120), 0),
            "stopping_distance": max(agent.number("m_StoppingDistance"), 0),
            "auto_braking": agent.flag("m_AutoBraking", True),
            "auto_repath": agent.flag("m_AutoRepath", True),
            "auto_traverse_off_mesh_link": agent.flag("m_AutoTraverseOffMeshLink", True),
            "obstacle_avoidance_type": min(max(agent.integer("m_ObstacleAvoidanceType", 4), 0), 4),
            "avoidance_priority": min(max(agent.integer("avoidancePriority", 50), 0), 99),
            "area_mask": (agent.integer("m_WalkableMask", -1) + 2**31) % 2**32 - 2**31,
        }
        yield SceneAgent(node, agent.integer("m_AgentTypeID"), settings)


def area_in(component: UnityObject, name: str) -> int:
    """Returns the field `name` of a component, which must be an area's number."""
    area = component.integer(name)
    if not 0 <= area < AREA_COUNT:
        raise component.fault(f"{name} must be an area from 0 to {AREA_COUNT - 1}, not {area}")
    return area


def _navmesh_link(scene: Hierarchy, link: UnityObject, node: Node) -> tuple[list[Any], dict[str, Any]]:
    """Returns a NavMeshLink's two ends, each None if its object is missing, and its options."""
    is_old, ends = link.integer("m_SerializedVersion") == 0, list[Any]()
    for end, default in (("Start", -2.5), ("End", 2.5)):
        target = link.get(f"m_{end}Transform")
        anchor = scene.node_of(target)
        point = link.vector(f"m_{end}Point", (0, 0, default))
        if target is None or (is_old and anchor is node) or (anchor and anchor.is_removed):
            ends.append(node.pose.apply(point))
        elif is_old and anchor and point.any():
            # Version 2.0.0 adds the point, in the world's axes. It then takes the link's scale out, but not in again.
            local = np.linalg.pinv(node.matrix[:3, :3]) @ (anchor.pose.position + point - node.pose.position)
            ends.append(node.pose.apply(local))
        else:
            ends.append(_position(anchor))
    cost = link.number("m_CostModifier", -1) if is_old or link.flag("m_IsOverridingCost") else -1
    return ends, {
        "width": abs(link.number("m_Width")),
        "bidirectional": link.flag("m_Bidirectional", True),
        "cost_modifier": min(cost, MAX_COST),
        "area": area_in(link, "m_Area"),
    }


def _off_mesh_link(scene: Hierarchy, link: UnityObject, node: Node) -> tuple[list[Any], dict[str, Any]]:
    """Returns an OffMeshLink's two ends, each None if its object is missing, and its options."""
    return [_position(scene.node_of(link.get(name))) for name in ("m_Start", "m_End")], {
        "bidirectional": link.flag("m_BiDirectional", True),
        "cost_modifier": min(link.number("m_CostOverride", -1), MAX_COST),
        "area": area_in(link, "m_AreaIndex" if link.get("m_NavMeshLayer") is None else "m_NavMeshLayer"),
    }


def _position(node: Node | None) -> Floats | None:
    return None if node is None or node.is_removed else np.array(node.pose.position)
