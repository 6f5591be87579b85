"""Distance fields: one search from all the goals, and what it leaves in each triangle.

A way bends only at a node: a goal, a vertex, a link's end, or a Steiner point on a cost border (steiner_points.py).
From each node the search spreads windows, the parts of edges that it sees and is the best way for (windows.py,
spreading.py). A point takes the best of its triangle's windows (reading.py), and its path goes on from node to node
(tracing.py). On ground of one cost that is exact. A search with a `max_cost` is set up on only a part of the mesh
(region.py). Over slopes, a field is made by the search over faces instead (slopes.py).
"""

from navmesh.fields.level import LevelField
from navmesh.fields.reading import Places, Readings, snap_all
from navmesh.fields.sampling import sample_field
from navmesh.fields.slopes import SlopeField

__all__ = ["LevelField", "Places", "Readings", "SlopeField", "sample_field", "snap_all"]
