"""One of a crowd's meshes: the memory that each thread needs on it, and where its surfaces stand."""

from typing import NamedTuple

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.crowd.memory import BRIDGE_NODES, FRAME, MOST_CANDIDATES, MOST_NEIGHBOURS, Context, State
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.layout import FIXED
from navmesh.mesh.views import carried
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints, Records
from navmesh.world.trial import TrialWorld

_PLANE_STEPS = 2**19  # ups that differ by less than one such part of a unit are the same


class Worker(NamedTuple):
    workspace: Workspace
    context: Context


class AgentType:
    """Apart from its workers, it holds the mesh as the crowd last saw it. Make it while reading."""

    def __init__(self, mesh: NavMesh, number: int, state: State) -> None:
        self.mesh, self.world, self.number, self._state = mesh, mesh._world, number, state
        self.workers: list[Worker] = []
        self.trial = TrialWorld(self.world)
        self.look(True, True)

    @property
    def context(self) -> Context:
        """The calling thread's."""
        return self.workers[0].context

    @property
    def workspace(self) -> Workspace:
        return self.workers[0].workspace

    def look(self, at_surfaces: bool, at_tiles: bool) -> None:
        """Take the world as it stands."""
        world, live = self.world, self.world.live
        self.stamp, self.live, self.snapshot = world.mesh.version, live, world.snapshot
        if at_surfaces:
            self.poses = world.mesh.layout.poses.copy()
            self.surface_keys = {index: each.key for index, each in live.surfaces.by_index.items()}
            self.frames = _frames_of(self.poses)
        if at_tiles:
            self.tile_keys = {tile.number: key for key, tile in live.placed.items()}
        self.hire(1)

    def hire(self, count: int) -> None:
        """See that there are so many workers, and that all are ready for the mesh and the obstacles."""
        mesh = self.world.mesh
        while len(self.workers) < count:
            workspace, filter = Workspace(), Filter(cost=np.ones(AREA_COUNT))
            context = Context(state=self._state, type=self.number, scratch=workspace.scratch, filter=filter)
            context.renew(BRIDGE_NODES, "bridge")
            context.candidates.renew(MOST_CANDIDATES, "rows", "gaps", "order")
            self.workers.append(Worker(workspace, context))
        for workspace, context in self.workers:
            workspace.fit(mesh)
            context.mesh, context.frames, context.loaded_filter = mesh, self.frames, NONE
            limits = len(mesh.twin) + len(self._state.bodies) + 2 * MOST_NEIGHBOURS
            context.limits.at_least(limits, "normal", "bound")

    def in_world(self, surfaces: Ints, points: Floats) -> Floats:
        """(n, 3) points of these surfaces. Those of NONE are the world's already."""
        if self.snapshot.poses is None:
            return points
        return np.where((surfaces == NONE)[:, None], points, carried(self.poses[surfaces], points))

    def turned(self, surfaces: Ints, vectors: Floats) -> Floats:
        if self.snapshot.poses is None:
            return vectors
        turned = (self.poses[surfaces, :, :3] @ vectors[..., None])[..., 0]
        return np.where((surfaces == NONE)[:, None], vectors, turned)

    def on_surface(self, surface: int, point: Floats, is_vector: bool = False) -> Floats:
        """A point of the world in a surface's coordinates."""
        if self.snapshot.poses is None or surface == NONE:
            return point
        return (point if is_vector else point - self.poses[surface, :, 3]) @ self.poses[surface, :, :3]

    def tilted_planes(self) -> dict[int, Floats]:
        """For each plane that is not level, the matrix that takes the world's coordinates to its own."""
        if self.snapshot.poses is None:
            return {}
        tilted = [
            index for index in np.flatnonzero(self.frames["plane"]).tolist() if index in self.surface_keys
        ]
        return dict(
            zip(self.frames["plane"][tilted].tolist(), _plane_axes(self.poses[tilted, :, 2]), strict=True)
        )


def _plane_axes(ups: Floats) -> Floats:
    across = np.where(abs(ups[:, :1]) < 0.9, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    across -= ups * (across * ups).sum(axis=1, keepdims=True)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(ups, across), ups], axis=1)


def _frames_of(poses: Floats) -> Records:
    steps = np.rint((poses[:, :, 2] - (0, 0, 1)) * _PLANE_STEPS).astype(np.int64)
    frames = np.zeros(max(len(poses), FIXED + 1), FRAME)
    planes = frames["plane"][: len(poses)] = steps @ (1, 4 * _PLANE_STEPS, 16 * _PLANE_STEPS**2)
    if planes.any():
        poses = np.where((planes == 0)[:, None, None], poses, _plane_axes(poses[:, :, 2]) @ poses)
    frames["turn"][: len(poses)] = poses[:, 0, 0] + 1j * poses[:, 1, 0]
    frames["origin"][: len(poses)] = poses[:, 0, 3] + 1j * poses[:, 1, 3]
    frames["lift"][: len(poses)] = poses[:, 2, 3]
    return frames
