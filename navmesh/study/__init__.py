"""For studying path finding: classic searches, simple movers, and experiments on Unity's way of doing it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.results import GridPath, SearchResult, Step, Trace, TrianglePath
from navmesh.study.searches.triangles import TriangleSearch

if TYPE_CHECKING:
    from navmesh.study.animation import Explanation, explain
    from navmesh.study.experiments.finding import Finding
    from navmesh.study.moving.walking import Walk, walk
    from navmesh.study.report import Report, run_study

__all__ = [
    "Explanation",
    "Finding",
    "GridPath",
    "GridSearch",
    "Report",
    "SearchResult",
    "Step",
    "Trace",
    "TrianglePath",
    "TriangleSearch",
    "Walk",
    "explain",
    "run_study",
    "walk",
]


def __getattr__(name: str) -> Any:
    # These modules bring in matplotlib and the baker, which a search does not need.
    for home in ("moving.walking", "animation", "report") if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
