"""Holds what blocks a `Sight`, and casts rays at it: `FlatWalls` in 2D, and `SolidWalls` in 3D.

The two classes have the same methods, to follow a mesh's obstacles and to cast a batch of rays.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.baking.source import Source
from navmesh.carving.cuts import Placement
from navmesh.carving.tilting import carried
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import Pose
from navmesh.query.filters import EVERYWHERE
from navmesh.query.runner import run_batch, share
from navmesh.query.workspace import Workspace
from navmesh.sight.flat import cast_over_floor, start_grid_of
from navmesh.sight.solids import Solids, cast_at_solids
from navmesh.sight.triangles import cast_at_triangles, tree_of
from navmesh.support.arrays import Floats
from navmesh.world.handles import Obstacle, add_shapes, move_shapes

# By key: each obstacle with the pose of the surface that it rides on, or None for one that blocks no more.
ObstacleChanges = Mapping[int, tuple[Placement, Pose] | None]

_CHUNK_SIZE = 4096  # rays


class FlatWalls:
    """A 2D level's floor, as a mesh with no margin. Obstacles are carved into that at their true size."""

    def __init__(self, floor: NavMesh) -> None:
        self.floor, self.frame = floor, floor._world.frame
        self._carved: dict[int, Obstacle] = {}
        with floor._world.reading() as workspace:
            self._grid = start_grid_of(floor._world.mesh, workspace.scratch, floor.bounds)

    def clear_obstacles(self) -> None:
        move_shapes(self.floor._world, dict.fromkeys(self.floor.obstacles))
        self._carved = {}

    def put_obstacles(self, changes: ObstacleChanges) -> None:
        """Adds, moves or removes each obstacle that has changed."""
        world, placements = self.floor._world, {key: each and carried(*each) for key, each in changes.items()}
        added = {key: each for key, each in placements.items() if each and key not in self._carved}
        with world.editing():
            move_shapes(
                world, {self._carved[key]: each for key, each in placements.items() if key in self._carved}
            )
            self._carved.update(zip(added, add_shapes(world, added.values()), strict=True))
        for key in [key for key, each in placements.items() if each is None]:
            self._carved.pop(key, None)

    def cast(self, starts: Floats, goals: Floats, workers: int, answers: Floats) -> None:
        """Records the hit of each ray, whose ends are in the caller's axes. See sight/rays.py for the answers."""
        world = self.floor._world
        touch = 4 * world.settings.tolerances.merge  # corners were rounded, and cuts snap

        def cast_chunk(own: Workspace, first: int, stop: int) -> None:
            rows = starts[first:stop], goals[first:stop], answers[first:stop]
            cast_over_floor(world.mesh, EVERYWHERE, own.scratch, self._grid, touch, *rows)

        with world.reading() as workspace:
            run_batch(cast_chunk, len(answers), world.mesh, workspace, workers, (256, _CHUNK_SIZE))


class SolidWalls:
    """A 3D level's triangles, and the solids of obstacles."""

    def __init__(self, corners: Floats, frame: Frame) -> None:
        """Takes the (n, 3, 3) corners of the triangles, in the inner frame."""
        self.tree, self.frame, self._solids = tree_of(corners), frame, Solids()

    @staticmethod
    def of(sources: Sequence[Source], frame: Frame) -> "SolidWalls":
        """Returns the walls that a level's objects make."""
        # The inner frame is a mirror image of the caller's, so the winding is reversed.
        corners = [source.geometry[0][source.geometry[1][:, ::-1]] for source in sources]
        return SolidWalls(frame.inward(np.concatenate([np.zeros((0, 3, 3)), *corners])), frame)

    def clear_obstacles(self) -> None:
        self._solids = Solids()

    def put_obstacles(self, changes: ObstacleChanges) -> None:
        for key, placed in changes.items():
            if placed:
                self._solids.put(key, *placed)
            else:
                self._solids.drop(key)

    def cast(self, starts: Floats, goals: Floats, workers: int, answers: Floats) -> None:
        tree, chunks = self.tree, math.ceil(len(answers) / _CHUNK_SIZE)

        def cast_chunk(_: int, chunk: int) -> None:
            part = slice(chunk * _CHUNK_SIZE, (chunk + 1) * _CHUNK_SIZE)
            ends = self.frame.inward(starts[part]), self.frame.inward(goals[part])
            cast_at_triangles(tree, *ends, np.empty(tree.depth + 2, np.int32), answers[part])
            cast_at_solids(self._solids.table, tree.size or math.inf, *ends, answers[part])

        share(cast_chunk, chunks, min(workers, chunks))
