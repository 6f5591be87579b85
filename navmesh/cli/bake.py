"""`navmesh bake`, which bakes a 3D level and saves the mesh."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from navmesh.cli.options import JsonOption, open_level, with_level_options
from navmesh.cli.output import print_json, printable
from navmesh.support.words import counted


@with_level_options
def bake(
    level: Annotated[
        Path, typer.Argument(metavar="LEVEL", help="An OBJ, glTF, FBX, STL or PLY level, or a Unity scene.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write. Default: the level's name, with .navmesh."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Threads. Default: one for each core.")] = None,
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
) -> None:
    """Bake a navmesh from a 3D level, and save it."""
    from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES
    from navmesh.formats.saving import MESH_SUFFIXES
    from navmesh.formats.writing import check_target

    output = output or level.parent / f"{level.stem}.navmesh"
    check_target(output, MESH_SUFFIXES, inputs=[level])
    if level.suffix.lower() in UNITY_SCENE_SUFFIXES:
        options = {**options, "from_geometry": True}
    began = time.perf_counter()
    mesh = open_level(level, options if workers is None else {**options, "workers": workers})
    seconds = time.perf_counter() - began
    mesh.save(output)
    triangles, links = mesh.triangle_count, len(mesh.links)
    if as_json:
        print_json({"output": output, "triangles": triangles, "links": links, "seconds": seconds})
    else:
        contents = f"{counted(triangles, 'triangle')} and {counted(links, 'link')}"
        print(f"Wrote {printable(output)}: {contents}, in {seconds:.1f} s")
