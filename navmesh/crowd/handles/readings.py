"""Works out what users read of agents' places and paths."""

import math
from typing import Any

import numpy as np

from navmesh.api.results import Hit, Path
from navmesh.crowd import planning
from navmesh.crowd.corridor.slopes import along_ground, share_within
from navmesh.crowd.reasons import WORDS, reason_of
from navmesh.crowd.records import ALONG_LINK, STANDING
from navmesh.crowd.simulation import Simulation
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import QueryFilter
from navmesh.query.probes import cast_ray, wall_normal
from navmesh.support.arrays import Floats, Ints, Records


def feet_of(simulation: Simulation, rows: Any) -> Floats:
    """Returns where agents stand, on the ground or along a link, in the world's inner coordinates."""
    points = simulation.in_world(STANDING, rows)
    on_link = simulation.agents["link"]["key"][rows] != NONE
    if on_link.any():
        points[on_link] = simulation.in_world(ALONG_LINK, np.arange(simulation.state.count)[rows][on_link])
    return points


def positions_of(simulation: Simulation, rows: Any) -> Floats:
    """Returns agents' positions in the user's coordinates, with their base offsets."""
    agents, points = simulation.agents, feet_of(simulation, rows)
    offsets = agents["settings"]["base_offset"][rows]
    if offsets.any():
        for agent_type, own in simulation.by_type(rows):
            points[own] += agent_type.turned(agents["surface"][rows][own], np.outer(offsets[own], (0, 0, 1)))
    return simulation.frame.outward(points)


def yaws_of_surfaces(simulation: Simulation, rows: Any) -> Floats:
    """Returns what the turn of each agent's surface adds to its heading."""
    surfaces = simulation.agents["surface"][rows]
    yaws = np.zeros(len(surfaces))
    for agent_type, own in simulation.by_type(rows):
        yaws[own] = agent_type.yaws(surfaces[own])
    return yaws * simulation.state.heading_sign


def headings_of(simulation: Simulation, rows: Any) -> Floats:
    """Returns agents' headings in the world, in degrees."""
    headings = simulation.agents["settings"]["heading"][rows]
    yaws = yaws_of_surfaces(simulation, rows)
    return np.where(yaws == 0, headings, 180 - (180 - headings - yaws) % 360)


def desired_velocity(simulation: Simulation, row: int) -> tuple[complex, float]:
    """Returns the velocity that an agent steers for, on its surface: the part seen from above, and the upward part."""
    with simulation.working():
        agent = simulation.agents[row]
        agent_type = simulation.types[agent["type"]]
        desired = complex(agent["motion"]["desired"])
        if not (
            agent_type.world.mesh.has_slopes and agent["triangle"] != NONE and agent["link"]["key"] == NONE
        ):
            return desired, 0.0
        share, climb = along_ground(agent_type.context, row, desired)
    return desired * share, climb


def stop_reason(agent: Records) -> str:
    """Returns why the agent with this record is not on its way, in words."""
    return WORDS[reason_of(agent)]


def remaining_distances(simulation: Simulation, rows: Ints) -> Floats:
    """Returns the lengths of agents' paths. It searches for those whose corridor does not tell."""
    with simulation.working():
        agents = simulation.agents
        lengths = np.where(agents["corridor"]["count"][rows] > 0, agents["steering"]["remaining"][rows], 0.0)
        unknown = planning.needs_search(simulation, rows)
        for _, places, batch in planning.search(simulation, rows[unknown]):
            lengths[unknown[places]] = np.nan_to_num(batch.summary[:, answers.LENGTH], posinf=0.0)
        if len(on_link := np.flatnonzero(agents["link"]["key"][rows] != NONE)):
            ahead = simulation.in_world(STANDING, rows[on_link]) - simulation.in_world(
                ALONG_LINK, rows[on_link]
            )
            lengths[on_link] += np.linalg.norm(ahead, axis=1)
    return lengths


def path_of(simulation: Simulation, row: int) -> Path:
    """Returns an agent's path from where it is. With nowhere to go, the path is invalid."""
    with simulation.working():
        agent, batch = simulation.agents[row], planning.way_ahead(simulation, row)
        agent_type = simulation.types[agent["type"]]
        if batch is None:
            path = Path(
                agent_type.snapshot,
                PathBatch(summary=[(answers.GOAL_OFF_MESH, math.inf, math.inf, 0, 0, 0)]),
                0,
            )
            path._reason = "the agent has no path"
            return path
        path = Path(agent_type.snapshot, batch, 0)
        costs = simulation.state.costs[agent["filter"]]
    # A corridor knows no link's length or cost.
    unpaid = range(len(path._corners) if len(batch.start_triangles) == 0 else 0)
    if agent["link"]["key"] != NONE and len(path._corners):
        key = agent["link"]["key"] if agent["link"]["key"] in agent_type.world.links else NONE
        feet = agent_type.on_surface(agent["surface"], feet_of(simulation, [row])[0])
        path._corners = np.vstack([feet, path._corners])
        path._tags = np.vstack([(path._tags[0, answers.BASE_TRIANGLE], 0, key), path._tags]).astype(np.int32)
        unpaid = range(len(unpaid) + 1)
        path.length += math.dist(*path._corners[:2]) if key == NONE else 0.0
    if unpaid:
        lengths = np.linalg.norm(np.diff(path.corners, axis=0), axis=1)
        for segment, link in path.links:
            rate = float(costs[link.area]) if link.cost_modifier is None else link.cost_modifier
            length = float(lengths[segment]) if segment in unpaid else 0.0
            path.length, path.cost = path.length + length, path.cost + rate * length
    return path


def sample_path(simulation: Simulation, row: int, area_mask: int, max_distance: float) -> Hit:
    """Walks an agent's path for `max_distance`, or until it meets an area outside the mask, and returns the place."""
    with simulation.working():
        path, agent = path_of(simulation, row), simulation.agents[row]
        agent_type = simulation.types[agent["type"]]
        mesh = agent_type.world.mesh
        filter = agent_type.world.filter_for(QueryFilter(area_mask & simulation.filter_of(row).area_mask))
        corners = (
            simulation.frame.points(path.corners, "path") if len(path.corners) else feet_of(simulation, [row])
        )
        links, triangle, walked = dict(path.links), int(agent["triangle"]), 0.0
        area = 0 if triangle == NONE else int(mesh.area[triangle])
        place, normal, is_blocked = corners[0], np.zeros(3), not area_mask >> area & 1
        for segment in range(len(corners) - 1):
            if is_blocked or walked >= max_distance:
                break
            length = math.dist(*corners[segment : segment + 2])
            share = min((max_distance - walked) / length, 1.0) if length else 1.0
            end = corners[segment] * (1 - share) + corners[segment + 1] * share
            if segment in links or (segment == 0 and agent["link"]["key"] != NONE):
                area = links[segment].area if segment in links else area
                if is_blocked := not area_mask >> area & 1:
                    break
                part = share * length
                place = end
                triangle = int(path._slots[path._tags[segment + 1, answers.STEP]])
            else:
                surface = surfaces_of(mesh, np.array([triangle]))
                start, goal = as_complex(
                    agent_type.on_surface(surface[0], corners[segment : segment + 2])
                ).tolist()
                first, part = triangle, share * length
                if mesh.has_slopes and start != goal:
                    share, part = share_within(
                        agent_type.context, row, first, start, goal, max_distance - walked
                    )
                goal = goal if share == 1 else start + share * (goal - start)
                triangle, point, height, edge = cast_ray(
                    mesh, filter, agent_type.workspace.scratch, triangle, start, goal
                )
                place = agent_type.in_world(surface, np.array([(point.real, point.imag, height)]))[0]
                area = int(mesh.area[triangle])
                if is_blocked := edge != NONE and mesh.twin[edge] >= 0:
                    part *= abs(point - start) / abs(goal - start)
                    if mesh.has_slopes and point != start:
                        part = share_within(agent_type.context, row, first, start, point, math.inf)[1]
                    inward, area = wall_normal(mesh, edge), int(mesh.area[mesh.twin[edge] // 3])
                    normal = agent_type.turned(surface, np.array([(inward.real, inward.imag, 0.0)]))[0]
            walked = max_distance if share < 1 and not is_blocked else walked + part
    outward = simulation.frame.outward
    return Hit(
        bool(is_blocked or walked < max_distance), outward(place), outward(normal + 0.0), walked, 1 << area
    )
