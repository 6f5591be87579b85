"""For studying path finding: classic searches, simple movers, and experiments on Unity's way of doing it."""

from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.results import GridPath, SearchResult, Step, Trace

__all__ = ["GridPath", "GridSearch", "SearchResult", "Step", "Trace"]
