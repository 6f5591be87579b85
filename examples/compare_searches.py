"""Run every search on one level, as a grid and as triangles, and print what each costs."""

import navmesh as nm
from navmesh import levels
from navmesh.study import GridSearch, TriangleSearch

CLASSIC = ["dfs", "bfs", "iddfs", "bidirectional_bfs", "dijkstra", "greedy", "ida_star", "astar"]

mesh = nm.from_polygons(levels.rooms())
passable, _ = mesh.to_grid(cell_size=1)
start, goal = (3, 3), (60, 44)

for title, search, algorithms in [
    ("grid", GridSearch(passable), [*CLASSIC, "jps", "theta_star"]),
    ("triangles", TriangleSearch(mesh), CLASSIC),
]:
    print(f"\n{title:<18}{'length':>9}{'expanded':>10}{'peak nodes':>12}")
    for algorithm in algorithms:
        path = search.find_path(start, goal, algorithm=algorithm, node_budget=100_000)
        print(f"{algorithm:<18}{path.length:>9.1f}{path.expanded:>10,}{path.peak_nodes:>12,}  {path.reason}")

path = mesh.calculate_path(start, goal)
print(f"\n{'calculate_path':<18}{path.length:>9.1f}{path.expanded:>10,}")
