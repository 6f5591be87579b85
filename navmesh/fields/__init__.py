"""Distance fields: one search from all the goals, and what it leaves in each triangle.

Over level ground (level.py), a way bends only at a node: a goal, a vertex, a link's end, or a Steiner point on a cost
border (nodes.py). From each node the search spreads windows, the parts of edges that it sees and is the best way for
(windows.py, spreading.py). A point takes the best of its triangle's windows (reading.py), and its path goes on from
node to node (tracing.py). On ground of one cost that is exact. After an edit, only what came by way of the changed
triangles is taken out (undoing.py) and searched again.

Over slopes, a field is made by the search over faces instead (flooding.py, slopes.py).
"""

from navmesh.fields.level import LevelField
from navmesh.fields.places import Places, Readings, snap_all
from navmesh.fields.sampling import sample_field
from navmesh.fields.searching import drop_paths, search_goals, solve_by_searches
from navmesh.fields.slopes import SlopeField

__all__ = [
    "LevelField",
    "Places",
    "Readings",
    "SlopeField",
    "drop_paths",
    "sample_field",
    "search_goals",
    "snap_all",
    "solve_by_searches",
]
