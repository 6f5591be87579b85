"""Print a digest of a fixed set of bakes, paths, carves and crowd steps, to compare two builds bit for bit."""

import hashlib

import numpy as np
import shapely

import navmesh as nm


def show(name, *arrays):
    content = b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)
    print(f"{name}: {len(content)} bytes, {hashlib.sha256(content).hexdigest()[:16]}")


def show_mesh(name, mesh):
    triangulation = mesh.calculate_triangulation()
    show(name, triangulation.vertices, triangulation.triangles, triangulation.areas)


def show_queries(name, mesh):
    starts, goals = mesh.random_points(100, seed=1), mesh.random_points(100, seed=2)
    for method in ("astar", "shortest", "unity"):
        paths = mesh.calculate_paths(starts, goals, method=method)
        show(f"{name}, {method} paths", paths.status, paths.costs, *(path.corners for path in paths))
    show(f"{name}, rays", *(mesh.raycast(*ends).position for ends in zip(starts, goals, strict=True)))
    show(f"{name}, field", mesh.distance_field(goals[0]).distances(starts))

    crowd = nm.Crowd(mesh)
    crowd.add_agents(starts)
    crowd.set_destinations(goals)
    for _ in range(200):
        crowd.step(1 / 30)
    show(f"{name}, crowd", crowd.positions, crowd.velocities)


def main():
    building = nm.bake(nm.levels.two_floors(), agent_radius=0.3)
    show_mesh("building", building)
    for point in building.random_points(6, seed=3):
        building.add_obstacle(nm.Box(center=point, size=(1, 1, 0.7), yaw=25))
    show_mesh("carved building", building)
    show_queries("building", building)

    rooms = nm.from_polygons(nm.levels.rooms(6), agent_radius=0.3)
    show_queries("rooms", rooms)
    rooms.prepare()
    show_queries("prepared rooms", rooms)
    rooms.set_area_cost(3, 4)
    for number, point in enumerate(shapely.points(rooms.random_points(30, seed=3))):
        rooms.add_area(point.buffer(1.5), 3 if number % 2 else nm.NOT_WALKABLE)
    show_mesh("carved rooms", rooms)
    show_queries("carved rooms", rooms)


if __name__ == "__main__":
    main()
