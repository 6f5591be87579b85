"""Questions put to any public object, through the public interface only.

The released code answered them for the live objects, and later code must answer alike for the stored ones.
Asking edits the object: obstacles are moved, links switched, crowds stepped and baked meshes rebaked.
"""

import enum
from collections.abc import Mapping

import numpy as np
import shapely

import navmesh as nm

ROUGH = "roughly"  # numbers under this key may differ by 2%
ASTAR = "astar"  # and costs under this one may be 2% worse, or up to 10% better, as the search is tuned
MUD = 3

ATTRIBUTES = {
    "Agent": "position velocity destination speed radius height avoidance_priority area_mask has_path arrived",
    "BakeSettings": "agent_radius agent_height max_slope step_height voxel_size tile_size min_region_area "
    "drop_height jump_distance height_mesh grid_origin up",
    "BakeStages": "settings mesh",
    "Box": "center size yaw",
    "Crowd": "time path_budget avoidance_prediction_time positions velocities headings arrived",
    "CrowdEvent": "kind agent link",
    "CrowdObstacle": "position yaw active carving carve_only_stationary is_carved",
    "Cylinder": "center radius height",
    "DistanceField": "goals",
    "Explanation": "search corners length frames",
    "Finding": "name title method source verdicts tables",
    "GridPath": "length found expanded peak_nodes reason trace cells",
    "GridSearch": "",
    "Hit": "hit position normal distance mask",
    "Hits": "valid hit positions normals distances masks",
    "Link": "start end width bidirectional cost_modifier area kind active",
    "NavMesh": "dimensions up bounds agent_radius agent_height settings triangle_count island_count area_names "
    "links",
    "Obstacle": "position yaw area active",
    "OffMeshLinkData": "valid activated link_type start_pos end_pos owner",
    "Path": "status reason length cost expanded corners corridor links",
    "Paths": "status lengths costs expanded",
    "Prism": "polygon bottom top",
    "QueryFilter": "area_mask area_costs",
    "Recording": "ids frames times positions",
    "Report": "findings about",
    "SceneFinding": "kind name message position area",
    "SearchResult": "length found expanded peak_nodes reason trace",
    "Sight": "",
    "Source": "geometry area generate_links transform name",
    "Step": "current open closed",
    "Surface": "position rotation bounds active",
    "Tile": "bounds",
    "Trace": "",
    "TrianglePath": "length found expanded peak_nodes reason trace triangles centers",
    "TriangleSearch": "",
    "Triangulation": "vertices triangles areas",
    "Walk": "points outcome arrived distance plans carts",
}


def platforms(*more):
    """A floor, a platform to drop from, a second one to jump to, and low steps that need height detail."""
    steps = [((8 + step, 0, 8), (12, 0.2 * (step + 1), 12)) for step in range(3)]
    return nm.levels.boxes(
        [((0, -1, 0), (12, 0, 12)), ((0, 0, 0), (4, 1.5, 4)), ((5, 0, 0), (9, 1.5, 4)), *steps, *more]
    )


def answers(thing):
    """All that is asked of `thing`, as plain data for JSON."""
    kind = type(thing).__name__
    if isinstance(thing, enum.Enum):
        return {"type": _public_type(thing), "name": thing.name, "value": thing.value}
    if isinstance(thing, Exception):
        return {"type": _public_type(thing), "message": str(thing)}
    if kind in ATTRIBUTES:
        found = {name: answers(getattr(thing, name)) for name in ATTRIBUTES[kind].split()}
        return {"type": _public_type(thing), **found, **answers(USES.get(kind, lambda _: {})(thing))}
    if isinstance(thing, shapely.Geometry):
        return {"area": thing.area, "bounds": list(thing.bounds)}
    if isinstance(thing, Mapping):
        return {str(key): answers(value) for key, value in thing.items()}
    if isinstance(thing, np.ndarray | np.generic):
        return answers(thing.tolist())
    if isinstance(thing, tuple) and thing and isinstance(thing[0], nm.NavMesh):
        return answers(_use_handles(thing))
    if isinstance(thing, list | tuple):
        return [answers(item) for item in thing]
    if isinstance(thing, float) and not np.isfinite(thing):
        return str(thing)
    return thing


def _public_type(thing):
    name = type(thing).__name__
    assert type(thing) is (getattr(nm, name, None) or getattr(nm.study, name))
    return name


def _places(mesh):
    """Four points on the mesh, spread over its bounds."""
    low, high = np.asarray(mesh.bounds, float).reshape(2, -1)
    shares = np.array([(0.07, 0.9, 0.11), (0.93, 0.4, 0.88), (0.12, 0.06, 0.91), (0.89, 0.95, 0.13)])
    wanted = low + shares[:, : mesh.dimensions] * (high - low)
    return np.array([mesh.sample_position(point).position for point in wanted])


def _routes(mesh, places):
    starts, goals = places, np.roll(places, 1, axis=0)
    even = nm.QueryFilter(area_costs={MUD: 1, nm.JUMP: 1})
    shortest = mesh.calculate_paths(starts, goals, method="shortest", filter=even)
    astar = mesh.calculate_paths(starts, goals)
    return {
        "status": shortest.status,
        "shortest": [_chords(path) if path else -1 for path in shortest],
        ASTAR: np.where(astar.status == nm.PathStatus.COMPLETE, astar.costs, -1),
    }


def _chords(path):
    """The straight lines between its corners, which earlier releases gave as its length."""
    return np.linalg.norm(np.diff(path.corners, axis=0), axis=1).sum()


def _ground(mesh, detail=False):
    """The size of the surface of each area."""
    vertices, triangles, areas = mesh.calculate_triangulation(detail)
    a, b, c = np.pad(vertices, ((0, 0), (0, 3 - mesh.dimensions)))[triangles.T]
    sizes = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    return {int(area): sizes[areas == area].sum() for area in np.unique(areas)}


def _use_mesh(mesh):
    places = _places(mesh)
    wide = mesh.calculate_path(places[0], places[1], filter=nm.QueryFilter(clearance=mesh.agent_radius + 0.3))
    found = {
        "places": places,
        "ground": _ground(mesh),
        "detail": _ground(mesh, detail=True),
        "mud cost": mesh.get_area_cost(MUD),
        "routes": _routes(mesh, places),
        "wide": {"status": wide.status, ASTAR: wide.cost if wide else -1},
    }
    if mesh.obstacles or mesh.painted_areas:
        found["shapes"] = answers([*mesh.obstacles, *mesh.painted_areas])
        found["moved"] = {ROUGH: _ground(mesh), "routes": _routes(mesh, places)}
    if mesh.settings is not None and not mesh.left_handed:  # a Unity asset holds no level to bake again
        mesh.rebake(platforms(((2, 0, 7), (4, 4, 9))))
        found["rebaked"] = {ROUGH: _ground(mesh), "kinds of link": sorted({link.kind for link in mesh.links})}
    for link in mesh.links:
        link.active = False
    found["status without links"] = _routes(mesh, places)["status"]
    if not mesh.links and mesh.triangle_count < 1000:
        work = []
        mesh.prepare(progress=lambda done, total: work.append(done))
        found["was prepared"] = not work
    return found


def _move(obstacle):
    position = obstacle.position
    position[0] += 0.5
    obstacle.move_to(position)
    return {"moved to": obstacle.position}


def _walk_on(crowd):
    goals = [agent.destination for agent in crowd.agents]
    for _ in range(600):
        crowd.step(0.05)
    near = np.linalg.norm(crowd.positions - goals, axis=1) < 1
    return {"goals": goals, "obstacles": len(crowd.obstacles), "arrive": crowd.arrived & near}


def _use_handles(bundle):
    """Handles that were stored with their mesh or crowd are still its own."""
    mesh, obstacle, link, crowd, agent = bundle
    found = {
        "own": [obstacle in mesh.obstacles, link in mesh.links, crowd.mesh is mesh, agent in crowd.agents]
    }
    obstacle.remove()
    link.remove()
    agent.remove()
    left = [len(mesh.obstacles), len(mesh.links), len(crowd.agents)]
    return {**found, "left": left, ROUGH: _ground(mesh)}


USES = {
    "BakeStages": lambda stages: {"cells": len(stages.cells), "state": stages.state_at((6, 0, 6))},
    "Crowd": _walk_on,
    "CrowdObstacle": _move,
    "DistanceField": lambda field: {ROUGH: field.distances([(1, 1), (12, 9), (28, 2)])},
    "GridSearch": lambda search: {"length": search.find_path((0, 0), (5, 0)).length},
    "NavMesh": _use_mesh,
    "Obstacle": _move,
    "Path": lambda path: {"surface": path.surface_points()},
    "Paths": lambda paths: {"paths": list(paths)},
    "QueryFilter": lambda filter: {"radius": filter.clearance},
    "Sight": lambda sight: {"sees": sight.can_see([(1, 1), (1, 10)], [(10, 1), (10, 10)])},
    "Trace": lambda trace: {"steps": len(trace), "last": trace[-1]},
    "TriangleSearch": lambda search: {"length": search.find_path((1, 1), (18, 2)).length},
}
