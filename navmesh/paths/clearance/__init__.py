"""Queries for agents wider than the mesh's own.

A disc can get from one place to another exactly when a point can without crossing a gap narrower than the disc.
So the gaps are found (gaps.py), cut into a copy of the mesh (cutting.py), and walled up where they are too
narrow (sizing.py). The ends move to where there is room (free_point.py, ends.py), any method searches that copy, and
its path is pushed off the walls (discs.py, tangent_path.py, widening.py). Wavefronts then prove it close to the
cheapest, or find a better way (margins.py, proving.py). The small queries need no copy (probes.py).
"""

from navmesh.paths.clearance.ends import place_starts
from navmesh.paths.clearance.probes import disc_prober
from navmesh.paths.clearance.solving import clearance_solver, free_places, solve_wide

__all__ = ["clearance_solver", "disc_prober", "free_places", "place_starts", "solve_wide"]
