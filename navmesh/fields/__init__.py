"""Distance fields: one search from all the goals, and what it leaves in each triangle.

A way bends only at a site: a goal, a vertex, a link's end, or a knot on a cost border (sites.py). From each
site the search spreads windows, the parts of edges that it sees and is the best way for (windows.py,
spreading.py). A point takes the best of its triangle's windows (reading.py). On ground of one cost that is exact.
"""

from navmesh.fields.building import build_field
from navmesh.fields.memory import Field
from navmesh.fields.reading import read_field, snap_all

__all__ = ["Field", "build_field", "read_field", "snap_all"]
