"""Running a crowd until it arrives, and drawing where it went."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.crowd import Crowd
from navmesh.plot.style import INK
from navmesh.study.experiments.charts import SERIES_COLOURS
from navmesh.support.arrays import Floats

_DT = 0.05
_STEPS_A_SAMPLE = 4
SAMPLES_A_SECOND = round(1 / (_DT * _STEPS_A_SAMPLE))


class Journey(NamedTuple):
    tracks: Floats  # (samples, agents, 2)
    arrivals: Floats  # seconds; inf for an agent that never arrived


def simulate(crowd: Crowd, goals: Floats, seconds: float) -> Journey:
    crowd.set_destinations(goals)
    tracks, arrivals = [crowd.positions.copy()], np.full(len(goals), np.inf)
    for step in range(1, round(seconds / _DT) + 1):
        crowd.step(_DT)
        arrivals[crowd.arrived & np.isinf(arrivals)] = step * _DT
        if step % _STEPS_A_SAMPLE == 0:
            tracks.append(crowd.positions.copy())
        if np.isfinite(arrivals).all():
            break
    return Journey(np.array([*tracks, crowd.positions]), arrivals)


def block_of_agents(corner: tuple[float, float], columns: int, rows: int, seed: int) -> Floats:
    """Places 1.3 apart, a little out of line."""
    places = corner + 1.3 * np.argwhere(np.ones((columns, rows)))
    return places + np.random.default_rng(seed).uniform(-0.1, 0.1, places.shape)


def draw_tracks(ax: Any, tracks: Floats, side: int, label: str) -> None:
    """Thin lines for the ways of some agents, and a dot where each ended."""
    colour = SERIES_COLOURS[side]
    ax.plot(tracks[..., 0], tracks[..., 1], color=colour, linewidth=0.6, alpha=0.5)
    ax.plot(
        *tracks[-1].T,
        "os"[side],
        color=colour,
        markersize=5,
        markeredgecolor=INK,
        markeredgewidth=0.4,
        label=label,
    )
