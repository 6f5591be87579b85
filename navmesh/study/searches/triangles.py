"""Searching a mesh's triangle graph with the same code that searches a grid."""

import math

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.errors import InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.study.searches.classic import build_graph
from navmesh.study.searches.results import TrianglePath, polyline_length
from navmesh.study.searches.runner import CLASSIC_SEARCHES, Runner
from navmesh.support import checks
from navmesh.support.arrays import PointLike


class TriangleSearch:
    """The classic searches on a mesh, with a node at the centre of each triangle.

    A step costs its length in the ground plane. Area costs and links play no part. Edits are followed.
    """

    def __init__(self, mesh: NavMesh) -> None:
        if not isinstance(mesh, NavMesh):
            raise InvalidInputError(
                f"mesh must be a NavMesh, not {type(mesh).__name__}: "
                "build one with from_polygons, from_grid, bake or load"
            )
        self._mesh = mesh
        self._read_mesh()

    def find_path(
        self,
        start: PointLike,
        goal: PointLike,
        *,
        algorithm: str = "astar",
        heuristic: str = "euclidean",
        node_budget: int | None = None,
        record: bool = False,
    ) -> TrianglePath:
        """Searches from the triangle at one point to the triangle at another.

        The options are those of `GridSearch.find_path`, less the algorithms that are made for grids. Steps run at
        any angle, so only "euclidean" never overestimates.
        """
        if self._version != self._mesh.version:
            self._read_mesh()
        search = CLASSIC_SEARCHES[checks.choice(algorithm, "algorithm", CLASSIC_SEARCHES)]
        options = self._runner.check_options(heuristic, node_budget, record)
        ends = self._triangle_at(start, "start"), self._triangle_at(goal, "goal")
        if min(ends) < 0:
            reason = f"the {'start' if ends[0] < 0 else 'goal'} is off the mesh"
            return TrianglePath(
                triangles=np.zeros(0, int), centers=self._centers[:0], length=math.inf, reason=reason
            )
        triangles, outcome = self._runner.run(search, self._graph, ends, options, np.asarray)
        if not len(triangles) and not outcome["out_of_budget"] and self._mesh.is_reachable(start, goal):
            outcome["reason"] = "the way to the goal takes a link, and this search ignores links"
        length = polyline_length(self._graph.places[triangles])
        return TrianglePath(triangles=triangles, centers=self._centers[triangles], length=length, **outcome)

    def _triangle_at(self, point: PointLike, name: str) -> int:
        point = checks.point(point, name, self._centers.shape[1])
        corridor = self._mesh.calculate_path(point, point).corridor
        return int(corridor[0]) if len(corridor) else -1

    def _read_mesh(self) -> None:
        self._version = self._mesh.version
        vertices, triangles, _ = self._mesh.calculate_triangulation()
        self._centers = vertices[triangles].mean(axis=1)
        places = Frame(self._mesh.up).inward(self._centers)[:, :2]
        pairs = np.array(self._mesh.to_networkx().edges(), int).reshape(-1, 2)
        sources, targets = np.concatenate([pairs, pairs[:, ::-1]]).T
        costs = np.linalg.norm(places[targets] - places[sources], axis=1)
        self._graph = build_graph(places, sources, targets, costs)
        self._runner = Runner(len(places), len(costs))
