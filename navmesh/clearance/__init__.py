"""Paths for agents wider than the mesh's own.

A disc can get from one place to another exactly when a point can without crossing a gap narrower than the disc.
So the gaps are found (gaps.py), cut into a copy of the mesh (cutting.py), and walled up where they are too
narrow (sizing.py). The ends move to where there is room (room.py, ends.py), any method searches that copy, and
its path is pushed off the walls (posts.py, band.py, widening.py).
"""

from navmesh.clearance.solving import clearance_solver

__all__ = ["clearance_solver"]
