"""A type of agent, which is one of a crowd's meshes, with each thread's memory for it and the poses of its surfaces."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.crowd.memory import DRAGS, FRAME, MOST_CANDIDATES, MOST_NEIGHBOURS, Context, State
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.layout import FIXED
from navmesh.mesh.views import carried
from navmesh.paths.batch import PathBatch
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints, Records
from navmesh.world.snapshot import Snapshot
from navmesh.world.trial import TrialWorld

_LARGEST_KEPT_BATCH = 16
_PLANE_STEPS = 2**19  # ups that differ by less than one such part of a unit are the same


class Worker(NamedTuple):
    """One thread's working memory for one type of agent."""

    workspace: Workspace
    context: Context


class AgentType:
    """One of a crowd's meshes as the crowd last saw it, with its workers. Make it while reading."""

    snapshot: Snapshot
    poses: Floats
    frames: Records
    surface_keys: dict[int, int]  # by index
    tile_keys: dict[int, int]  # by number

    def __init__(self, mesh: NavMesh, number: int, state: State) -> None:
        self.mesh, self.world, self.number, self._state = mesh, mesh._world, number, state
        self.stamp, self.live = self.world.mesh.version, self.world.live  # that its agents have followed
        vars(self).update(self.read_world(True, True))
        self.stepped = self.surface_keys, self.poses  # as the last step found them
        self.reset_memory()

    @property
    def context(self) -> Context:
        """The context of the thread that calls the crowd."""
        return self.workers[0].context

    @property
    def workspace(self) -> Workspace:
        """The workspace of the thread that calls the crowd."""
        return self.workers[0].workspace

    def read_world(self, of_surfaces: bool, of_tiles: bool) -> dict[str, Any]:
        """Returns new values for the attributes that describe the world.

        It sets none of them, so that the caller can do so atomically.
        """
        world, live = self.world, self.world.live
        found: dict[str, Any] = {"snapshot": world.snapshot}
        if of_surfaces:
            poses = world.mesh.layout.poses.copy()
            keys = {index: each.key for index, each in live.surfaces.by_index.items()}
            found |= {"poses": poses, "surface_keys": keys, "frames": _frames_of(poses)}
        if of_tiles:
            found["tile_keys"] = {tile.number: key for key, tile in live.placed.items()}
        return found

    def reset_memory(self) -> None:
        """Makes all its working memory anew."""
        self.workers: list[Worker] = []
        self._batches: dict[tuple[int, str], PathBatch] = {}
        self.trial = TrialWorld(self.world)
        self.prepare_workers(1)

    def empty_batch(self, count: int, goal_column: str) -> PathBatch:
        """Returns a batch for so many queries, with their start triangles and that optional column for their goals.

        Small batches are used again, since making one takes as long as a short search.
        """
        if batch := self._batches.get((count, goal_column)):
            batch.summary.fill(0)
            return batch
        batch = PathBatch.of(np.empty((count, 6)), np.inf)  # a goal stands even if an obstacle has covered it
        batch.renew(count, "start_triangles", goal_column)
        if count <= _LARGEST_KEPT_BATCH:
            self._batches[count, goal_column] = batch
        return batch

    def measure_motion(self, dt: float) -> Floats:
        """Writes into the frames how the surfaces have moved since the last step.

        Returns, by surface, the matrix that takes (x, y, height, 1) of the world to the velocity there.
        """
        (keys, poses), motions = self.stepped, np.zeros(self.poses.shape)
        old_index = {key: index for index, key in keys.items()}
        pairs = [(index, old_index[key]) for index, key in self.surface_keys.items() if key in old_index]
        if poses is not self.poses and pairs:
            now, before = np.array(pairs).T
            change = (self.poses[now] - poses[before]) / dt
            inverse = self.poses[now, :, :3].swapaxes(1, 2)
            motions[now, :, :3] = change[..., :3] @ inverse
            motions[now, :, 3:] = change[..., 3:] - motions[now, :, :3] @ self.poses[now, :, 3:]
        seen, frames = motions.copy(), self.frames[: len(motions)]
        if len(tilted := np.flatnonzero(frames["plane"])):
            axes = _plane_axes(self.poses[tilted, :, 2])
            seen[tilted] = axes @ seen[tilted]
            seen[tilted, :, :3] = seen[tilted, :, :3] @ axes.swapaxes(1, 2)
        for column, name in enumerate(("per_x", "per_y", "per_height", "velocity")):
            frames[name] = as_complex(seen[..., column])
        return motions

    def prepare_workers(self, count: int) -> None:
        """Makes sure that there are so many workers, and that all are ready for the mesh and the obstacles."""
        mesh = self.world.mesh
        while len(self.workers) < count:
            workspace, filter = Workspace(), Filter(cost=np.ones(AREA_COUNT))
            context = Context(state=self._state, type=self.number, scratch=workspace.scratch, filter=filter)
            context.candidates.renew(MOST_CANDIDATES, "rows", "gaps", "order")
            context.renew(DRAGS, "drags")
            context.renew(1, "roomy_ends")
            self.workers.append(Worker(workspace, context))
        for workspace, context in self.workers:
            workspace.fit(mesh)
            context.mesh, context.frames, context.loaded_filter = mesh, self.frames, NONE
            limits = len(mesh.twin) + len(self._state.bodies) + 2 * MOST_NEIGHBOURS
            context.limits.at_least(limits, "normal", "bound")

    def in_world(self, surfaces: Ints, points: Floats) -> Floats:
        """Returns (n, 3) points of these surfaces in the world. Those of NONE are there already."""
        if self.snapshot.poses is None:
            return points
        return np.where((surfaces == NONE)[:, None], points, carried(self.poses[surfaces], points))

    def turned(self, surfaces: Ints, vectors: Floats) -> Floats:
        """Returns (n, 3) vectors of these surfaces in the world."""
        if self.snapshot.poses is None:
            return vectors
        turned = (self.poses[surfaces, :, :3] @ vectors[..., None])[..., 0]
        return np.where((surfaces == NONE)[:, None], vectors, turned)

    def on_surface(self, surface: int, point: Floats, is_vector: bool = False) -> Floats:
        """Returns a point or vector of the world in a surface's coordinates."""
        if self.snapshot.poses is None or surface == NONE:
            return point
        return (point if is_vector else point - self.poses[surface, :, 3]) @ self.poses[surface, :, :3]

    def yaws(self, surfaces: Ints) -> Floats:
        """Returns the degrees by which these surfaces are turned in their planes."""
        if self.snapshot.poses is None:
            return np.zeros(len(surfaces))
        return np.angle(self.frames["turn"][surfaces], deg=True) * (surfaces != NONE)

    def tilted_planes(self) -> dict[int, Floats]:
        """Returns, for each plane that is not level, the matrix that takes the world's coordinates to its own."""
        if self.snapshot.poses is None:
            return {}
        tilted = [
            index for index in np.flatnonzero(self.frames["plane"]).tolist() if index in self.surface_keys
        ]
        return dict(
            zip(self.frames["plane"][tilted].tolist(), _plane_axes(self.poses[tilted, :, 2]), strict=True)
        )


def _plane_axes(ups: Floats) -> Floats:
    """Returns, for each up, the matrix whose rows are two axes of its plane and that up."""
    across = np.where(abs(ups[:, :1]) < 0.9, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    across -= ups * (across * ups).sum(axis=1, keepdims=True)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(ups, across), ups], axis=1)


def _frames_of(poses: Floats) -> Records:
    """Returns the `FRAME` of each surface, given their poses."""
    steps = np.rint((poses[:, :, 2] - (0, 0, 1)) * _PLANE_STEPS).astype(np.int64)
    frames = np.zeros(max(len(poses), FIXED + 1), FRAME)
    planes = frames["plane"][: len(poses)] = steps @ (1, 4 * _PLANE_STEPS, 16 * _PLANE_STEPS**2)
    if planes.any():
        poses = np.where((planes == 0)[:, None, None], poses, _plane_axes(poses[:, :, 2]) @ poses)
    frames["turn"][: len(poses)] = poses[:, 0, 0] + 1j * poses[:, 1, 0]
    frames["origin"][: len(poses)] = poses[:, 0, 3] + 1j * poses[:, 1, 3]
    frames["lift"][: len(poses)] = poses[:, 2, 3]
    return frames
