"""The answers to a fixed set of bakes, paths, carves and crowd steps, to compare two builds or two platforms.

python .ci/answers.py FILE.npz             writes them
python .ci/answers.py ONE.npz OTHER.npz    compares them

They must agree bit for bit, with one exception. Sines and cosines come from the system's C library, and systems round
some of them differently. Where two do, answers about round and turned shapes may differ in their last digits,
and in the order of their triangles.
"""

import math
import sys
from functools import partial

import numpy as np

SINES = "sines and cosines"
ROUND = "round and turned shapes"
LAST_DIGITS = 1e-9


def answers():
    import shapely

    import navmesh as nm

    yield SINES, [(math.sin(angle), math.cos(angle)) for angle in np.arange(10_000) / 1000]

    building = nm.bake(nm.levels.two_floors(), agent_radius=0.3)
    yield "building", triangles(building)
    crates = building.random_points(12, seed=3)
    for point in crates[:6]:
        building.add_area(nm.Box(center=point, size=(1, 1, 0.7)), 3)
    yield "carved building", triangles(building)
    yield from queries("building", building)
    for point in crates[6:]:  # unlike paint, a hole grows by the radius, which rounds its corners
        building.add_obstacle(nm.Box(center=point, size=(1, 1, 0.7), yaw=25))
    yield f"{ROUND}: building", sorted_corners(building)

    rooms = nm.from_polygons(nm.levels.rooms(6), agent_radius=0.3)
    yield "rooms, triangles", triangles(rooms)
    yield from queries("rooms", rooms)
    rooms.prepare()
    yield from queries("prepared rooms", rooms)

    rooms = nm.from_polygons(nm.levels.rooms(6))  # with no radius, so that holes get no round margin
    rooms.set_area_cost(3, 4)
    for number, point in enumerate(shapely.points(rooms.random_points(30, seed=3))):
        # Rounding hides how the system's sines were rounded.
        disc = shapely.transform(point.buffer(1.5), lambda corners: corners.round(6))
        rooms.add_area(disc, 3 if number % 2 else nm.NOT_WALKABLE)
    yield "carved rooms", triangles(rooms)
    yield from queries("carved rooms", rooms)
    starts, goals = rooms.random_points(30, seed=1), rooms.random_points(30, seed=2)
    yield f"{ROUND}: a wide body", paths(rooms, starts, goals, filter=nm.QueryFilter(clearance=0.45))

    heights = np.random.default_rng(1).uniform(-0.3, 0.3, (20, 20)).cumsum(axis=0).cumsum(axis=1) / 4
    hills = nm.from_heightmap(heights)
    yield "hills, triangles", triangles(hills)
    yield from queries("hills", hills)


def triangles(mesh):
    triangulation = mesh.calculate_triangulation()
    return triangulation.vertices, triangulation.triangles, triangulation.areas


def sorted_corners(mesh):
    """Return each triangle's corners in an order that last digits do not affect, as they do the mesh's own."""
    vertices, corners, _ = triangles(mesh)
    by_rounded = partial(sorted, key=lambda points: np.round(points, 6).tolist())
    return by_rounded(map(by_rounded, vertices[corners]))


def paths(mesh, starts, goals, **options):
    found = mesh.calculate_paths(starts, goals, **options)
    return found.status, found.costs, *(path.corners for path in found)


def queries(name, mesh):
    import navmesh as nm

    starts, goals = mesh.random_points(100, seed=1), mesh.random_points(100, seed=2)
    for method in ("astar", "shortest", "unity"):
        yield f"{name}, {method} paths", paths(mesh, starts, goals, method=method)
    yield f"{name}, rays", [mesh.raycast(*ends).position for ends in zip(starts, goals, strict=True)]
    yield f"{name}, field", [mesh.distance_field(goals[0]).distances(starts)]

    crowd = nm.Crowd(mesh)
    crowd.add_agents(starts)
    crowd.set_destinations(goals)
    for _ in range(200):
        crowd.step(1 / 30)
    yield f"{name}, crowd", (crowd.positions, crowd.velocities)


def write(file):
    flat = {name: np.concatenate([*map(np.ravel, arrays)], dtype=float) for name, arrays in answers()}
    np.savez(file, **flat)


def compare(one, other):
    """Print how each set of answers differs, and say whether all is well."""
    assert [*one] == [*other]
    unequal = [name for name in one if one[name].tobytes() != other[name].tobytes()]
    print(f"{len(one) - len(unequal)} of {len(one)} sets of answers agree bit for bit.")
    is_well = True
    for name in unequal:
        if one[name].shape != other[name].shape:
            print(f"WRONG: {name}: {len(one[name])} numbers against {len(other[name])}")
            is_well = False
            continue
        differs = one[name].view(np.int64) != other[name].view(np.int64)
        gap = abs(one[name][differs] - other[name][differs]).max()
        is_explained = SINES in unequal and name.startswith((SINES, ROUND)) and gap <= LAST_DIGITS
        verdict = "The C libraries round differently" if is_explained else "WRONG"
        print(f"{verdict}: {name}: {differs.sum()} of {len(differs)} numbers, by at most {gap:.1e}")
        is_well &= is_explained
    return is_well


if __name__ == "__main__":
    if len(sys.argv) == 2:
        write(sys.argv[1])
    else:
        sys.exit(not compare(*map(np.load, sys.argv[1:])))
