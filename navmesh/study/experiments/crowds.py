"""Sending agents through a level's busiest doorway, for the experiments on jams and on obstacles."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.crowd import Crowd
from navmesh.geometry.areas import ALL_AREAS
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import INK
from navmesh.query.filters import QueryFilter
from navmesh.study.experiments.doorways import Doorway, busiest_doorways, shape_over, spread_out
from navmesh.study.experiments.subjects import Subject, heights_of, unsuitable_if_it_fails
from navmesh.support.arrays import Floats
from navmesh.support.words import rough

SECONDS = 120  # that the agents get
SAMPLES_A_SECOND = 5
_FEWEST_AGENTS = 4
_STEPS_A_SECOND = 20
_DOORWAYS_TRIED = 12
_DOORWAY_AREA = 31
WITHOUT_DOORWAY = ALL_AREAS & ~(1 << _DOORWAY_AREA)

# Lengths in agent radii. With a radius of 0.5, the speed and the acceleration are Unity's defaults.
_SPEED, _ACCELERATION = 7, 16
_NEAREST_PLACE, _FARTHEST_PLACE, _SPACING = 8, 50, 2.6
_SHORTEST_DETOUR, _LONGEST_DETOUR = 8, 400


class Crossing(NamedTuple):
    """A doorway, with places for agents on both sides of it."""

    mesh: NavMesh  # a copy, on which the doorway is painted with an area of its own
    radius: float
    doorway: Doorway
    footprint: Any  # a polygon that fills the doorway
    places: Floats  # (2 sides, agents, axes), nearest first
    has_way_round: bool

    def describe(self) -> str:
        """Returns a sentence that says where the doorway is."""
        place = ", ".join(f"{value:.1f}" for value in self.doorway.middle.round(1) + 0.0)
        return (
            f"The doorway is at ({place}) and is {rough(self.doorway.width)} wide. "
            f"The agents are {rough(2 * self.radius)} wide."
        )

    def add_agents(self, crowd: Crowd, places: Floats, area_mask: int = ALL_AREAS) -> None:
        """Adds agents whose size and speed suit the level."""
        crowd.add_agents(
            places,
            radius=self.radius,
            speed=_SPEED * self.radius,
            acceleration=_ACCELERATION * self.radius,
            stopping_distance=2 * self.radius,
            area_mask=area_mask,
        )


class Journey(NamedTuple):
    """Where a crowd went."""

    tracks: Floats  # (samples, agents, 2), seen from above
    arrivals: Floats  # seconds; inf for an agent that never arrived


def crossings(subject: Subject, most_agents: int, seed: int) -> Iterator[Crossing]:
    """Yields the doorways that have room for agents on both sides, those most likely to jam first."""
    with unsuitable_if_it_fails("built for an agent"):
        mesh, radius = subject.agent_mesh, subject.agent_radius
    easily_passed_by = []  # such as the gap beside a pillar
    for doorway in busiest_doorways(mesh, radius, seed)[:_DOORWAYS_TRIED]:
        first, second = _places_beside(mesh, radius, doorway, seed)
        count = min(most_agents, len(first), len(second))
        if count < _FEWEST_AGENTS:
            continue
        painted = copy.deepcopy(mesh)
        footprint = shapely.LineString(ground_view(doorway.jambs, mesh.up)).buffer(radius, cap_style="square")
        painted.add_area(shape_over(mesh, footprint, heights_of(mesh, doorway.jambs)), _DOORWAY_AREA)
        ends = np.array([first[0], second[0]])
        paths = painted.calculate_paths(ends, ends[::-1], filter=QueryFilter(WITHOUT_DOORWAY))
        detour = paths.lengths.max() - mesh.calculate_path(*ends).length if all(paths) else np.inf
        places = np.array([first[:count], second[:count]])
        crossing = Crossing(
            painted, radius, doorway, footprint, places, bool(detour < _LONGEST_DETOUR * radius)
        )
        if detour < _SHORTEST_DETOUR * radius:
            easily_passed_by.append(crossing)
        else:
            yield crossing
    yield from easily_passed_by


def simulate(crowd: Crowd, goals: Floats) -> Journey:
    """Steps a crowd until all have arrived or the time is up. An agent that has arrived is in no one's way."""
    crowd.set_destinations(goals)
    tracks, arrivals = [crowd.positions], np.full(len(goals), np.inf)
    for step in range(1, SECONDS * _STEPS_A_SECOND + 1):
        crowd.step(1 / _STEPS_A_SECOND)
        if (arriving := crowd.arrived & np.isinf(arrivals)).any():
            arrivals[arriving] = step / _STEPS_A_SECOND
            crowd.set(arriving, enabled=False)
        if step % (_STEPS_A_SECOND // SAMPLES_A_SECOND) == 0:
            tracks.append(crowd.positions)
        if np.isfinite(arrivals).all():
            break
    return Journey(ground_view(np.array([*tracks, crowd.positions]), crowd.mesh.up), arrivals)


def draw_tracks(ax: Any, tracks: Floats, colour: str, marker: str, label: str) -> None:
    """Draws a thin line for the way of each agent, and a mark where it ends."""
    ax.plot(tracks[..., 0], tracks[..., 1], color=colour, linewidth=0.6, alpha=0.5)
    ax.plot(
        *tracks[-1].T,
        marker,
        color=colour,
        markersize=5,
        markeredgecolor=INK,
        markeredgewidth=0.4,
        label=label,
    )


def _places_beside(mesh: NavMesh, radius: float, doorway: Doorway, seed: int) -> list[Floats]:
    """Returns places to stand on each side of a doorway, a little apart, in order of the walk from it."""
    fields = [mesh.distance_field(side, _FARTHEST_PLACE * radius) for side in doorway.sides]
    points = fields[0].random_points(3000, seed=seed)
    walks = np.array([field.distances(points) for field in fields])
    places = []
    for own, other in (walks, walks[::-1]):
        beside = np.flatnonzero(
            (own > _NEAREST_PLACE * radius) & (own + 2 * radius < other) & np.isfinite(other)
        )
        candidates = points[beside[own[beside].argsort()]]
        places.append(candidates[spread_out(mesh, candidates, _SPACING * radius)])
    return places
