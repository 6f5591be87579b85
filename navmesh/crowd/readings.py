"""What users read of agents' places and paths, in their own axes."""

import math

import numpy as np

from navmesh.api.results import Hit, Path
from navmesh.crowd.engine import Engine
from navmesh.crowd.planning import places_of, ways_ahead
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.query import path_batch as answers
from navmesh.query.filter import QueryFilter
from navmesh.query.path_batch import PathBatch
from navmesh.query.probes import cast_ray, wall_normal
from navmesh.support.arrays import Bools, Floats, Ints, Records


def feet_of(agents: Records) -> Floats:
    """Inner points, on the ground or along a link."""
    points, on_link = places_of(agents), agents["link"] != NONE
    if on_link.any():
        points[on_link] = places_of(agents[on_link], "link_xy", "link_height")
    return points


def positions_of(engine: Engine, agents: Records) -> Floats:
    points = feet_of(agents)
    points[:, 2] += agents["base_offset"]
    return engine.world.frame.outward(points)


def have_arrived(agents: Records) -> Bools:
    is_complete = (agents["outcome"] == answers.COMPLETE) & (agents["route_size"] > 0)
    return agents["is_resting"] & is_complete & (agents["link"] == NONE)


def remaining_distances(engine: Engine, rows: Ints) -> Floats:
    with engine.working() as workspace:
        lengths = np.zeros(len(rows))
        for places, batch in ways_ahead(engine, workspace, rows):
            lengths[places] = np.nan_to_num(batch.summary[:, answers.LENGTH], posinf=0.0)
    if len(on_link := np.flatnonzero(engine.agents["link"][rows] != NONE)):
        agents = engine.agents[rows[on_link]]
        lengths[on_link] += np.linalg.norm(feet_of(agents) - places_of(agents), axis=1)
    return lengths


def path_of(engine: Engine, row: int) -> Path:
    """With nowhere to go, it is invalid."""
    world = engine.world
    with engine.working() as workspace:
        agent = engine.agents[row : row + 1]
        found = [batch for _, batch in ways_ahead(engine, workspace, np.array([row]))]
        if not found:
            path = Path(
                world.snapshot, PathBatch(summary=[(answers.GOAL_OFF_MESH, math.inf, math.inf, 0, 0, 0)]), 0
            )
            path._reason = "the agent has no path"
            return path
        path, costs = Path(world.snapshot, found[0], 0), engine.state.costs[agent["filter"][0]]
    if len(found[0].start_triangles) == 0:  # from the route, which does not know what links cost
        for segment, _ in path.links:
            path.cost += _link_cost(path, segment, costs)
    if agent["link"][0] != NONE and len(path._corners):
        key = agent["link"][0] if agent["link"][0] in world.links else NONE
        vars(path).pop("links", None)
        path._corners = np.vstack([feet_of(agent), path._corners])
        path._tags = np.vstack([(path._tags[0, answers.BASE_TRIANGLE], 0, key), path._tags]).astype(np.int32)
        path.length += math.dist(*path._corners[:2])
        path.cost += _link_cost(path, 0, costs) if key != NONE else 0.0
    return path


def _link_cost(path: Path, segment: int, costs: Floats) -> float:
    link = path._snapshot.links[path._tags[segment, answers.LINK]]
    rate = float(costs[link.area]) if link.cost_modifier is None else link.cost_modifier
    return rate * math.dist(*path._corners[segment : segment + 2])


def sample_path(engine: Engine, row: int, area_mask: int, max_distance: float) -> Hit:
    """Walk the agent's path for `max_distance`, or until it meets an area outside the mask."""
    path, frame = path_of(engine, row), engine.world.frame
    with engine.working() as workspace:
        mesh, agent = engine.world.mesh, engine.agents[row : row + 1]
        own_mask = engine.filters[agent["filter"][0]].area_mask
        filter = engine.world.filter_for(QueryFilter(area_mask & own_mask))
        corners = path._corners if len(path._corners) else feet_of(agent)
        links, points = dict(path.links), as_complex(corners).tolist()
        triangle, walked = int(agent["triangle"][0]), 0.0
        area = 0 if triangle == NONE else int(mesh.area[triangle])
        place, normal = (points[0], corners[0, 2]), 0j
        is_blocked = not area_mask >> area & 1
        for segment in range(len(points) - 1):
            if is_blocked or walked >= max_distance:
                break
            length = math.dist(*corners[segment : segment + 2])
            share = min((max_distance - walked) / length, 1.0) if length else 1.0
            start, end = points[segment], points[segment] * (1 - share) + points[segment + 1] * share
            if segment in links or (segment == 0 and agent["link"][0] != NONE):
                area = links[segment].area if segment in links else area
                if is_blocked := not area_mask >> area & 1:
                    break
                place = end, corners[segment, 2] * (1 - share) + corners[segment + 1, 2] * share
                triangle = int(path._slots[path._tags[segment + 1, answers.STEP]])
            else:
                triangle, point, height, edge = cast_ray(
                    mesh, filter, workspace.scratch, triangle, start, end
                )
                place, area = (point, height), int(mesh.area[triangle])
                if is_blocked := edge != NONE and mesh.twin[edge] >= 0:
                    share *= abs(point - start) / abs(end - start)
                    normal, area = wall_normal(mesh, edge), int(mesh.area[mesh.twin[edge] // 3])
            walked = max_distance if share < 1 and not is_blocked else walked + share * length
    hit = bool(is_blocked or walked < max_distance)
    return Hit(hit, frame.position(*place), frame.position(normal + 0j, 0.0), walked, 1 << area)
