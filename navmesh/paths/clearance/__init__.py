"""Queries for a disc that is wider than the mesh's own agent.

A disc can get from one place to another exactly when a point can without crossing a gap narrower than the disc. So
those gaps are found (gaps.py), cut into the triangles (pieces.py, cutting.py), and walled up. The clearance mesh
(clearance_mesh.py) holds the result twice: the *cut* mesh has only the real walls, and the *walled* mesh has the gaps
closed too. It grows as queries need it (reach.py), and is repaired where edits touch it (repairing.py).

solving.py answers a path query. Its ends move to where there is room (free_point.py, ends.py), any method searches the
walled mesh, and that point's path is pushed off the walls (tangent_path.py, widening.py, guessing.py). Wavefronts then
prove it close to the cheapest, or find a better way (margins.py, proving.py). Rays, moves and samples need no clearance
mesh (probes.py).
"""

from navmesh.paths.clearance.ends import place_starts
from navmesh.paths.clearance.probes import disc_prober
from navmesh.paths.clearance.solving import free_places, solve_for_disc, solve_wide

__all__ = ["disc_prober", "free_places", "place_starts", "solve_for_disc", "solve_wide"]
