"""The voxel size against accuracy, closed doorways and bake time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from navmesh.api.baking import bake
from navmesh.api.building import from_polygons
from navmesh.api.navmesh import NavMesh
from navmesh.api.results import PathStatus
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import figure_legend, lines
from navmesh.study.experiments.doorways import Doorways, lifted
from navmesh.study.experiments.finding import OUR_MODEL, Finding, Row, column
from navmesh.study.experiments.subjects import Subject
from navmesh.study.measuring import least_seconds
from navmesh.support.words import rough

TITLE = "Voxels blur outlines and close doorways"
_RADIUS = 0.5
_VOXELS_PER_RADIUS = (1, 2, 3, 5, 8)
_UNITY_DEFAULT = 3
_WIDTHS = (1.05, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2.0, 2.3, 2.6)
_METHOD = (
    f"A hall with {len(_WIDTHS)} doorways, from {_WIDTHS[0]} to {_WIDTHS[-1]} wide, is baked for an agent "
    f"{2 * _RADIUS:g} wide, which fits through them all. Unity's default voxel is a third of the radius. The area "
    "that is wrong is where the bake and the true walkable ground differ. The remedies are finer voxels, or, for "
    "a flat level, from_polygons, which uses none."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    level = Doorways(_WIDTHS, seed)
    rows = []
    for count in _VOXELS_PER_RADIUS:
        build = functools.partial(
            bake, level.solids, max_slope=30, agent_radius=_RADIUS, voxel_size=_RADIUS / count, workers=1
        )
        rows.append({"build": "bake", "voxel_size": _RADIUS / count, **_measure(level, build)})
    build = functools.partial(from_polygons, level.ground, agent_radius=_RADIUS)
    exact = {"build": "from_polygons", "voxel_size": None, **_measure(level, build)}
    usual, finest = rows[_VOXELS_PER_RADIUS.index(_UNITY_DEFAULT)], rows[-1]
    remedies = {f"A voxel of {finest['voxel_size']:g}": finest, "from_polygons": exact}
    verdicts = [f"Unity's default voxel {_in_words(usual)}."] + [
        f"{name} {_in_words(row)}, in {rough(row['build_ms'] / usual['build_ms'])}× the default's time."
        for name, row in remedies.items()
    ]
    return Finding(
        "voxels", TITLE, _METHOD, OUR_MODEL, verdicts, {"By voxel size": [*rows, exact]}, _draw(rows, exact)
    )


def _in_words(row: Row) -> str:
    closed, wrong = row["doorways_closed"], row["percent_of_area_wrong"]
    return f"closes {closed} of the {len(_WIDTHS)} doorways and gets {wrong:.2g}% of the area wrong"


def _measure(level: Doorways, build: Callable[[], NavMesh]) -> Row:
    mesh = build()
    ends = (level.hall, level.closets) if mesh.up is None else (lifted(level.hall), lifted(level.closets))
    is_open = mesh.calculate_paths(*ends).status == PathStatus.COMPLETE
    vertices, triangles, _ = mesh.calculate_triangulation()
    covered = shapely.union_all(shapely.polygons(ground_view(vertices, mesh.up)[triangles]))
    truth = level.ground.buffer(-_RADIUS, quad_segs=32)
    return {
        "doorways_closed": int((~is_open).sum()),
        "widest_closed": float(level.widths[~is_open].max()) if not is_open.all() else None,
        "percent_of_area_wrong": 100 * covered.symmetric_difference(truth).area / truth.area,
        "triangles": len(triangles),
        "build_ms": 1e3 * least_seconds(build, 2),
    }


def _draw(rows: list[Row], exact: Row) -> Any:
    figure = new_figure(11, 3.6)
    charts = {
        "doorways_closed": f"doorways closed, of {len(_WIDTHS)}",
        "percent_of_area_wrong": "area that is wrong (%)",
        "build_ms": "build time (ms)",
    }
    for ax, (key, label) in zip(figure.subplots(1, 3), charts.items(), strict=True):
        series = {"bake": column(rows, key), "from_polygons (no voxels)": np.full(len(rows), exact[key])}
        lines(ax, column(rows, "voxel_size"), series, ("voxel size", label), log=key == "build_ms")
    figure_legend(ax)
    return figure
