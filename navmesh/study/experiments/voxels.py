"""The voxel size against closed doorways, lost ground and the time of a bake."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from navmesh.api.baking import bake
from navmesh.api.navmesh import NavMesh
from navmesh.api.results import PathStatus
from navmesh.errors import EmptyMeshError
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import GREEN, GREY, VERMILION, new_figure
from navmesh.study.experiments.charts import bars, draw_mesh, figure_legend
from navmesh.study.experiments.doorways import (
    Doorway,
    busy_place,
    find_doorways,
    hall_of_doorways,
    wall_edges,
)
from navmesh.study.experiments.finding import Finding, Row, column, mean, percent
from navmesh.study.experiments.subjects import (
    AT_ONE_COST,
    Kind,
    Subject,
    Unsuitable,
    built_in_plan,
    corners_of,
    heights_of,
    lifted,
    on_first_that_suits,
    unsuitable_if_it_fails,
    without_links,
)
from navmesh.study.measuring import timed
from navmesh.support.arrays import Bools, Floats
from navmesh.support.words import counted, rough

TITLE = "Voxels close doorways"
_VOXELS_PER_RADIUS = (1, 2, 3, 5, 8)
_UNITY_DEFAULT, _FINEST = 3, 12
_WIDEST_DOORWAY = 6  # agent radii
_WINDOW = 200  # agent radii: the side of the largest square that is baked
_POINTS = 4000
_METHOD = (
    "A bake rounds every wall to its voxels, and Unity's default voxel is a third of the agent's radius. The level is "
    "baked at five voxel sizes, and each bake is compared with the true walkable ground. For a 2D level that is the "
    f"exact mesh, and the bake is of its floor and walls. For a 3D level it is a bake with {_FINEST} voxels to the "
    f"radius. A doorway is a narrow place up to {_WIDEST_DOORWAY // 2} agents wide, and the agent fits them all. The "
    "remedies are finer voxels or, for a flat level, from_polygons, which uses none."
)
_NOT_BAKED = {
    Kind.FINISHED: "is a finished mesh, and no longer has the walls that a bake needs: give its scene or its 3D model",
    Kind.HEIGHTMAP: "is a heightmap, whose mesh is made without voxels",
}


class _Truth(NamedTuple):
    """The true walkable ground, and what each bake is asked about it."""

    mesh: NavMesh
    radius: float
    doorways: list[Doorway]
    points: Floats  # uniform by area


def run(subjects: list[Subject], seed: int) -> Finding:
    """Bakes a level at several voxel sizes."""
    stand_in = built_in_plan("a hall of doorways", hall_of_doorways(seed), agent_radius=0.5)
    return on_first_that_suits(subjects, partial(_measure, seed=seed), stand_in)


def _measure(subject: Subject, seed: int) -> Finding:
    if subject.kind in _NOT_BAKED:
        raise Unsuitable(_NOT_BAKED[subject.kind])
    radius, source = subject.agent_radius, subject.agent_note()
    with unsuitable_if_it_fails("baked here"):
        window = _window(subject, seed)
        bake_at = _baker(subject, window)
        exact = subject.agent_mesh if subject.kind is Kind.PLAN else bake_at(radius / _FINEST)
        truth = _truth(exact, radius, window, seed)
        bake_at(radius / _UNITY_DEFAULT)  # so that no kernel is loaded while the clock runs
        trials = {count: _trial(truth, partial(bake_at, radius / count)) for count in _VOXELS_PER_RADIUS}
    rows = [{"voxel_size": radius / count, **row} for count, (row, _) in trials.items()]
    usual, finest = rows[_VOXELS_PER_RADIUS.index(_UNITY_DEFAULT)], rows[-1]
    is_closed = trials[_UNITY_DEFAULT][1]
    verdicts = [
        f"Unity's default voxel, {usual['voxel_size']:.3g}, {_outcome(usual)}.",
        f"A voxel of {finest['voxel_size']:.3g} {_outcome(finest)}, in "
        f"{rough(finest['bake_ms'] / usual['bake_ms'])} times the default's time.",
    ]
    if is_closed.any():
        widest = truth.doorways[np.flatnonzero(is_closed)[-1]]
        place = ", ".join(f"{value:.1f}" for value in widest.middle.round(1) + 0.0)
        verdicts.append(
            f"The widest doorway that the default closes is at ({place}). It is {widest.width:.3g} wide, and the agent "
            f"{2 * radius:.3g}."
        )
    if (np.ptp(window, axis=0) < np.ptp(ground_view(subject.mesh.bounds, subject.mesh.up), axis=0)).any():
        source += f" The level is large, so only a busy square {rough(_WINDOW * radius)} wide was baked."
    summary = f"A bake with Unity's default voxel {_outcome(usual)}."
    figure = _draw(truth, is_closed, rows)
    return Finding(
        "voxels", TITLE, _METHOD, source.strip(), verdicts, {"By voxel size": rows}, figure, summary
    )


def _outcome(row: Row) -> str:
    lost = f"loses {percent(row['ground_lost_percent'])} of the ground"
    if not row["doorways"]:
        return f"finds no doorway narrow enough to close, and {lost}"
    return f"closes {row['doorways_closed']} of {counted(row['doorways'], 'doorway')}, and {lost}"


def _window(subject: Subject, seed: int) -> Floats:
    """Returns the low and the high corner, seen from above, of the part of the level to bake."""
    mesh, radius = subject.mesh, subject.agent_radius
    low, high = ground_view(mesh.bounds, mesh.up) + 4 * radius * np.array([[-1], [1]])
    side = np.minimum(high - low, _WINDOW * radius)
    corner = np.clip(busy_place(subject, seed) - side / 2, low, high - side)
    return np.array([corner, corner + side])


def _baker(subject: Subject, window: Floats) -> Callable[[float], NavMesh]:
    """Returns a function that bakes the window at a voxel size."""
    mesh, radius = subject.mesh, subject.agent_radius
    build: Callable[..., NavMesh]
    if subject.kind is Kind.PLAN:
        bounds = np.column_stack([window, (-radius, 9 * radius)])
        solids = _floor_and_walls(subject.bare_mesh, 8 * radius)
        build = partial(
            bake,
            solids,
            up="z",
            agent_radius=radius,
            agent_height=4 * radius,
            step_height=radius,
            min_region_area=0,
        )
    elif mesh.up is None:
        raise Unsuitable("is a 2D scene, whose sprites and colliders the study cannot bake")
    else:
        bounds = lifted(
            mesh, window, heights_of(mesh, mesh.bounds) + 2 * mesh.agent_height * np.array([-1, 1])
        )
        build = partial(subject.build, agent_radius=radius)
        if subject.read_solids:
            build = partial(bake, subject.read_solids(), settings=mesh.settings)
    return lambda voxel_size: without_links(build(voxel_size=voxel_size, bounds=bounds))


def _floor_and_walls(flat: NavMesh, height: float) -> tuple[Floats, Floats]:
    """Returns the vertices and faces of a 2D mesh as a 3D level with z up, and a wall along every border."""
    floor, feet = (
        np.pad(points, ((0, 0), (0, 0), (0, 1))) for points in (corners_of(flat), wall_edges(flat))
    )
    walls = np.concatenate([feet, feet + (0, 0, height)], axis=1)
    corners = np.concatenate([floor, walls[:, [0, 1, 2]], walls[:, [1, 3, 2]]]).reshape(-1, 3)
    return corners, np.arange(len(corners)).reshape(-1, 3)


def _truth(mesh: NavMesh, radius: float, window: Floats, seed: int) -> _Truth:
    def is_inside(points: Floats, margin: float) -> Bools:
        places = ground_view(points, mesh.up)
        return np.asarray(((places > window[0] + margin) & (places < window[1] - margin)).all(axis=1))

    corners = np.unique(wall_edges(mesh)[:, 0], axis=0)
    doorways = find_doorways(mesh, radius, _WIDEST_DOORWAY * radius, corners[is_inside(corners, 4 * radius)])
    share = np.prod(np.ptp(window, axis=0)) / np.prod(np.ptp(ground_view(mesh.bounds, mesh.up), axis=0))
    points = mesh.random_points(round(_POINTS / np.clip(share, 0.002, 1)), seed=seed)
    points = points[is_inside(points, 0)]
    if not len(points):
        raise Unsuitable("has too little room for its agent")
    return _Truth(mesh, radius, doorways, points)


def _trial(truth: _Truth, build: Callable[[], NavMesh]) -> tuple[Row, Bools]:
    """Bakes once, and returns its row and which of the doorways it closes."""
    is_closed, lost, triangles, seconds = np.ones(len(truth.doorways), bool), 100.0, 0, np.nan
    try:
        mesh, seconds = timed(build)
    except EmptyMeshError:
        pass  # voxels this coarse leave nothing
    else:
        points = lifted(mesh, truth.points) if truth.mesh.up is None else truth.points
        lost, triangles = 100 * mean(~mesh.contains(points)), mesh.triangle_count
        is_closed = _closed_doorways(truth, mesh) if truth.doorways else is_closed
    row = {
        "doorways": len(is_closed),
        "doorways_closed": int(is_closed.sum()),
        "ground_lost_percent": lost,
        "triangles": triangles,
        "bake_ms": 1e3 * seconds,
    }
    return row, is_closed


def _closed_doorways(truth: _Truth, mesh: NavMesh) -> Bools:
    """Says for each doorway whether the bake has no short way from one side of it to the other."""
    sides = np.array([doorway.sides for doorway in truth.doorways]).transpose(1, 0, 2)
    sides = lifted(mesh, sides) if truth.mesh.up is None else sides
    ends = [mesh.sample_positions(side).positions for side in sides]
    strays = np.linalg.norm(ends - sides, axis=2).max(axis=0) > 1.9 * truth.radius  # it may have crossed over
    paths = mesh.calculate_paths(*ends, filter=AT_ONE_COST, max_cost=12 * truth.radius)
    return strays | (paths.status != PathStatus.COMPLETE)


def _draw(truth: _Truth, is_closed: Bools, rows: list[Row]) -> Any:
    mesh, points = truth.mesh, ground_view(truth.points, truth.mesh.up)
    width, depth = np.ptp(points, axis=0)
    is_wide = width > 2.5 * depth
    figure = new_figure(11, 4.8 if is_wide else 5.6)
    axes = figure.subplot_mosaic("AAA;BCD" if is_wide else "AAB;AAC;AAD")
    draw_mesh(axes["A"], mesh, "The true ground, and what Unity's default voxel does to its doorways", points)
    middles = ground_view(
        np.reshape([each.middle for each in truth.doorways], (-1, mesh.dimensions)), mesh.up
    )
    for chosen, marker, colour, label in (
        (~is_closed, "o", GREEN, "stays open"),
        (is_closed, "X", VERMILION, "closes"),
    ):
        size = 8 if len(middles) < 100 else 4
        axes["A"].plot(
            *middles[chosen].T, marker, color=colour, markersize=size, markeredgewidth=0, label=label
        )
    charts = {
        "doorways_closed": f"doorways closed, of {len(middles):,}",
        "ground_lost_percent": "ground lost (%)",
        "bake_ms": "bake (ms)",
    }
    labels = [
        f"voxel {row['voxel_size']:.3g}{' (default)' * (count == _UNITY_DEFAULT)}"
        for count, row in zip(_VOXELS_PER_RADIUS, rows, strict=True)
    ]
    for place, (key, title) in zip("BCD", charts.items(), strict=True):
        bars(axes[place], labels, column(rows, key), title, GREY)
    figure_legend(figure, axes["A"])
    return figure
