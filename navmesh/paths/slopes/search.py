"""One search over faces, from a path's goal to its start."""

import math
from typing import Any

from navmesh.kernels import Bundle, part, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.paths.heuristic import Heuristic
from navmesh.paths.slopes.costs import Costs
from navmesh.paths.slopes.faces import ONLY_GOAL, add_faces, add_links, face_at, place_goal, unlist
from navmesh.paths.slopes.spreading import Opener, Scope, add_source, begin, spread
from navmesh.paths.slopes.tracing import Way, trace_way
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

_MOST_KEPT = 1 << 19  # faces. A thread gives the memory of a larger search back


class SlopeSearch(Bundle):
    """One thread's memory for a search over faces. The faces are kept until the mesh changes."""

    costs: Costs = part(Costs)
    scope: Scope = part(Scope)
    way: Way = part(Way)
    is_full: bool = scalar(bool)  # make room, and ask again: it goes on where it stopped
    goal: complex = scalar(complex)
    goal_triangle: int = scalar(int)
    has_stopped: bool = scalar(bool)

    def forget(self, mesh: Mesh) -> None:
        """Starts afresh for this mesh."""
        self.costs.forget(mesh)
        self.way.fit()
        self.has_stopped = False

    def grow(self) -> None:
        self.costs.grow()
        self.way.fit()
        self.is_full = False

    def shrink(self, mesh: Mesh) -> None:
        """Frees the memory if a search has made it large."""
        if len(self.costs.graph.faces) > _MOST_KEPT:
            costs = Costs()
            costs.graph.is_coarse = self.costs.graph.is_coarse
            costs.forget(mesh)
            self.costs = costs


@subkernel
def find_way(
    opener: Opener,
    extra: Any,
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    heuristic: Heuristic,
    search: SlopeSearch,
    limit: float,
    stretch: float,
    tolerance: float,
) -> float:
    """Looks for a way between the scratch's ends that seems to cost at most `limit`. The heuristic must be aimed.

    Returns what `search.way` really costs, or inf if there is none. No way seems to cost less than
    `search.scope.limit`, which is within `stretch` of the one that was found.
    """
    ends, costs, graph, scope = scratch.ends, search.costs, search.costs.graph, search.scope
    add_links(mesh, graph)
    search.is_full = (
        not (add_faces(mesh, graph, ends.start_triangle) and add_faces(mesh, graph, ends.goal_triangle))
        or graph.is_full
    )
    if search.is_full:
        return math.inf
    face = face_at(mesh, graph, ends.start_triangle, ends.start)
    is_same = (scope.face, scope.start, search.goal_triangle, search.goal) == (
        face,
        ends.start,
        ends.goal_triangle,
        ends.goal,
    )
    if not (search.has_stopped and is_same):
        scope.face, scope.start, scope.height = (
            face,
            ends.start,
            height_at(mesh, ends.start_triangle, ends.start),
        )
        scope.limit, scope.stretch, scope.tolerance = limit, stretch, tolerance
        scope.shortcut_floor, scope.least_rate = (
            filter.cheapest * heuristic.shortcut_floor,
            heuristic.links.least_rate,
        )
        search.goal_triangle, search.goal = ends.goal_triangle, ends.goal
        unlist(graph, ONLY_GOAL)
        place_goal(mesh, graph, ONLY_GOAL, ends.goal_triangle, ends.goal)
        begin(costs, scope)
        add_source(costs, ONLY_GOAL)
    cost, is_done = math.inf, spread(opener, extra, mesh, filter, costs, scope)
    if is_done and scope.is_found:
        cost = trace_way(mesh, filter, scratch, costs, search.way, face, ends.start)
    search.is_full = search.has_stopped = not is_done or search.way.is_full
    ends.expanded += scope.expanded
    return cost
