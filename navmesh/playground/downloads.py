"""Saving the mesh for the browser to download, and finding out what the chosen format loses.

The losses are measured: the file is opened again, and what comes back is compared with the mesh.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navmesh.api.files import load
from navmesh.api.navmesh import NavMesh
from navmesh.errors import NavMeshError
from navmesh.playground.levels import recorded_warnings
from navmesh.support.words import counted

_TRIANGLES = "For 3D programs, which see only the triangles. Opened here again, it is the whole mesh."
FORMATS = {
    ".navmesh": "This library's own format. It keeps the whole mesh.",
    ".obj": _TRIANGLES,
    ".glb": _TRIANGLES,
    ".geojson": "For maps. It opens again in 2D, if it has only one floor. Obstacles become holes, and costs are lost.",
    ".bin": "For Detour. Obstacles become holes. Costs and names are lost, and a Unity mesh reopens mirrored.",
    ".asset": "For Unity. Obstacles become holes, and costs and names are lost. A scene keeps its own "
    "obstacles and links, so those are left out.",
}


class Download(NamedTuple):
    """A saved mesh.

    Attributes:
        warnings: What the format's writer said that it could not hold.
        losses: How the mesh differs when the file is opened again, as clauses of a sentence.
    """

    name: str
    content: bytes
    warnings: list[str]
    losses: list[str]


def download(mesh: NavMesh, level_name: str, suffix: str) -> Download:
    """Saves a mesh in one of `FORMATS`. The page gets the bytes, and cannot name a place on the server."""
    # With its level's own name, an .obj could be saved over that level.
    name = f"{level_name}{'' if suffix == '.navmesh' else '-navmesh'}{suffix}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        with recorded_warnings() as warnings:
            mesh.save(file)
        try:
            with recorded_warnings():
                losses = list(_differences(mesh, load(file)))
        except NavMeshError as error:
            losses = [f"it is refused: {str(error).removeprefix(f'{file}: ')}"]
        return Download(
            name, file.read_bytes(), [each.removeprefix(f"{file}: ") for each in warnings], losses
        )


def _differences(mesh: NavMesh, reopened: NavMesh) -> Iterator[str]:
    if mesh.dimensions != reopened.dimensions:
        yield "it is 3D" if reopened.up else "it is 2D, with no heights"
    if _looks_mirrored(mesh, reopened):
        flag = "left_handed" if reopened.up else "y_down"
        yield f"it is drawn mirrored, until you set mesh.{flag} = {not getattr(reopened, flag)}"
    counts = {
        "movable obstacle": (mesh.obstacles, reopened.obstacles),
        "removable painted area": (mesh.painted_areas, reopened.painted_areas),
        "link": (mesh.links, reopened.links),
        "surface": (mesh.surfaces, reopened.surfaces),
    }
    for noun, (before, after) in counts.items():
        if len(after) < len(before):
            yield f"it has {counted(len(after), noun)}, not {len(before):,}"
    areas = {*np.unique(mesh.calculate_triangulation().areas).tolist(), *(link.area for link in mesh.links)}
    if any(mesh.get_area_cost(area) != reopened.get_area_cost(area) for area in areas):
        yield "the areas' costs are lost"
    if any(mesh.area_names[area] != reopened.area_names.get(area) for area in areas & {*mesh.area_names}):
        yield "the areas' names are lost"
    if not np.isclose(mesh.agent_radius, reopened.agent_radius):
        yield f"it does not know that the agent's radius is {mesh.agent_radius:g}"


def _looks_mirrored(mesh: NavMesh, reopened: NavMesh) -> bool:
    """Whether one is drawn as the other's mirror image. Their coordinates agree, but for a turn."""
    if mesh.up and reopened.up:
        return mesh.left_handed != reopened.left_handed
    return _second_axis_runs_down(mesh) != _second_axis_runs_down(reopened)


def _second_axis_runs_down(mesh: NavMesh) -> bool:
    """Whether the ground axis that is not x runs down the page, in a view from above with x to the right."""
    return mesh.y_down if mesh.up is None else mesh.left_handed != (mesh.up == "y")
