"""A* over triangles, and its heuristic."""
