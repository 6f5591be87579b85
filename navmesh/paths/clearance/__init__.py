"""Queries for agents wider than the mesh's own.

A disc can get from one place to another exactly when a point can without crossing a gap narrower than the disc.
So those gaps are found (gaps.py), cut into pieces of the triangles (pieces.py, cutting.py), and walled up. That walled
mesh (sizing.py) grows as queries need it (reach.py), and is repaired where edits touch it (repairing.py).

A query's ends move to where there is room (free_point.py, ends.py), any method searches the walled mesh, and
its path is pushed off the walls (discs.py, tangent_path.py, widening.py). Wavefronts then prove it close to the
cheapest, or find a better way (margins.py, proving.py). The small queries need no walled mesh (probes.py).
"""

from navmesh.paths.clearance.ends import place_starts
from navmesh.paths.clearance.probes import disc_prober
from navmesh.paths.clearance.solving import free_places, solve_for_disc, solve_wide

__all__ = ["disc_prober", "free_places", "place_starts", "solve_for_disc", "solve_wide"]
