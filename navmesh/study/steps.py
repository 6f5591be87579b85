"""A search and its funnel as one page that steps forward and back. steps.html draws what is listed here."""

import json
import math
from importlib import resources
from typing import Any

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.errors import InvalidInputError
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.plot.mesh import ground_view
from navmesh.study.funnel import portals_of, tighten
from navmesh.study.searches.heuristics import HEURISTICS, estimate
from navmesh.study.searches.memory import CLOSED, OPENED
from navmesh.study.searches.results import TrianglePath
from navmesh.support.arrays import Floats, Ints

MOST_EVENTS = 1_000_000


def steps_page(
    mesh: NavMesh,
    search: TrianglePath,
    ends: Floats,
    goal_triangle: int,
    algorithm: str,
    heuristic: str,
    y_down: bool,
) -> tuple[str, int]:
    """Returns the page, and how many steps it has: the search's, one for the corridor, and the funnel's."""
    assert search.trace is not None
    events = search.trace._events
    if len(events) > MOST_EVENTS:
        raise InvalidInputError(
            f"the search changes its lists over {MOST_EVENTS:,} times: choose nearer ends"
        )
    vertices, triangles, _ = mesh.calculate_triangulation()
    shapes = ground_view(vertices, mesh.up)[triangles]
    centers = shapes.mean(axis=1)
    goal = centers[goal_triangle]
    funnels, portals = [], list[Any]()
    if search.found:
        portals = portals_of(as_complex(shapes[search.triangles]))
        start, last = as_complex(ends).tolist()
        funnels = [
            as_rows(np.array([*each.corners, each.left, each.right])).tolist()
            for each in tighten(start, portals, last)
        ]
    data = {
        "algorithm": algorithm,
        "heuristic": heuristic,
        "reason": search.reason,
        "yDown": y_down,
        "triangles": shapes.reshape(-1, 6).tolist(),
        "ends": ends.tolist(),
        "events": np.column_stack([events, _costs(events, centers)]).round(6).tolist(),
        "h": {
            node: estimate(HEURISTICS.index(heuristic), *(goal - centers[node]))
            for node in np.unique(events[:, 0]).tolist()
        },
        "corridor": search.triangles.tolist(),
        "portals": as_rows(np.array(portals, complex).reshape(-1, 2)).tolist(),
        "funnels": funnels,
    }
    template = resources.files(__package__).joinpath("steps.html").read_text("utf-8")
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return template.replace("__DATA__", text), len(search.trace) + 1 + search.found + len(funnels)


def _costs(events: Ints, centers: Floats) -> list[float]:
    """Returns the g of each event's node. A node's parent is the last one that was closed and not forgotten since."""
    known: dict[int, float] = {}
    closed, costs = list[int](), []
    for node, event in events.tolist():
        if event == OPENED:
            known[node] = known[closed[-1]] + math.dist(centers[closed[-1]], centers[node]) if closed else 0.0
        elif event == CLOSED:
            closed.append(node)
        elif closed and closed[-1] == node:
            closed.pop()
        costs.append(known.get(node, 0.0))
    return costs
