"""`Recording`, which notes where a crowd's agents were, step by step."""

import io
import os
from typing import Any, Protocol

import numpy as np

from navmesh.api.heights import relief_of
from navmesh.crowd.handles.readings import positions_of
from navmesh.crowd.simulation import Simulation
from navmesh.formats.writing import check_target, write_atomically
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints
from navmesh.support.interrupts import atomically


class _Recorded(Protocol):
    """What a recording needs of its `Crowd`."""

    _simulation: Simulation
    _recordings: list["Recording"]


class Recording:
    """Trajectories, with a row for each agent in each frame. `Crowd.record` makes one, and it grows with each step."""

    def __init__(self, crowd: _Recorded, every: int) -> None:
        self._crowd, self._every, self._steps = crowd, every, 0
        self._times: list[float] = []
        self._ids: list[Ints] = []
        self._positions: list[Floats] = []
        self._radii: list[Floats] = []
        self._add_frame()

    @property
    def ids(self) -> Ints:
        """The `Agent.id` of each row."""
        return np.concatenate(self._ids)

    @property
    def frames(self) -> Ints:
        """The frame of each row. Frame 0 is the crowd as it was when recording began."""
        return np.repeat(np.arange(len(self._ids)), [len(ids) for ids in self._ids])

    @property
    def times(self) -> Floats:
        """The crowd's time of each row, in seconds."""
        return np.array(self._times)[self.frames]

    @property
    def positions(self) -> Floats:
        """The position of each row, in world units."""
        return np.concatenate(self._positions)

    @property
    def columns(self) -> dict[str, Any]:
        """The arrays under the names id, frame, time, x, y and, in 3D, z. `pandas.DataFrame` takes this as it is."""
        axes = dict(zip("xyz", self.positions.T, strict=False))
        return {"id": self.ids, "frame": self.frames, "time": self.times, **axes}

    @property
    def frame_rate(self) -> float:
        """The mean number of frames in a second, which PedPy asks for; 0 until there are two frames."""
        return (len(self._times) - 1) / (self._times[-1] - self._times[0]) if len(self._times) > 1 else 0.0

    def stop(self) -> None:
        """Add no more frames. Stopping again does nothing."""
        self._crowd._recordings = [each for each in self._crowd._recordings if each is not self]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the columns as a .csv file."""
        path, columns, text = check_target(path, (".csv",)), self.columns, io.BytesIO()
        formats = ["%d", "%d", "%.9g", *["%r"] * (len(columns) - 3)]
        rows = np.rec.fromarrays(list(columns.values())).astype([(name, object) for name in columns])
        np.savetxt(text, rows, formats, ",", header=",".join(columns), comments="")
        write_atomically(path, [text.getvalue()])

    def animate(self, path: str | os.PathLike[str], *, speed: float = 1.0) -> None:
        """Draw the run from above as a .gif, `speed` times as fast as it went, over the mesh as it is now.

        Frames are left out so that there are at most 20 in a second, and 400 in all.
        """
        from navmesh.plot.crowd import gif_bytes

        path, mesh = check_target(path, (".gif",)), self._crowd._simulation.types[0].mesh
        seconds = np.array(self._times) / checks.distance(speed, "speed", positive=True)
        frames = list(zip(self._times, self._ids, self._positions, self._radii, strict=True))
        ground, relief = mesh.calculate_triangulation(), relief_of(mesh._world)
        write_atomically(path, [gif_bytes(ground, mesh.up, mesh.y_down, frames, seconds, relief)])

    def _note_step(self) -> None:
        self._steps += 1
        if self._steps % self._every == 0:
            self._add_frame()

    def _add_frame(self) -> None:
        simulation = self._crowd._simulation.catch_up()
        positions, agents = positions_of(simulation, slice(None)), simulation.agents
        is_shown = agents["settings"]["enabled"]
        frame = (
            simulation.state.time,
            agents["id"][is_shown],
            positions[is_shown],
            agents["settings"]["radius"][is_shown].astype(np.float32),
        )
        lists: Any = self._times, self._ids, self._positions, self._radii
        atomically((each.append, value) for each, value in zip(lists, frame, strict=True))

    def __len__(self) -> int:
        return sum(map(len, self._ids))

    def __repr__(self) -> str:
        return f"<Recording of {len(self._times):,} frames, {len(self):,} rows>"
