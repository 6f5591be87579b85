"""`navmesh convert`, which opens any level and saves its mesh in another format."""

from pathlib import Path
from typing import Annotated, Any

import typer

from navmesh.cli.options import JsonOption, open_level, with_level_options
from navmesh.cli.output import print_json, printable
from navmesh.support.words import counted


@with_level_options
def convert(
    level: Annotated[Path, typer.Argument(metavar="IN", help="A level or a ready mesh.")],
    output: Annotated[
        Path,
        typer.Argument(
            metavar="OUT",
            help="A .navmesh, .obj, .glb or .geojson file, .bin for Detour or .asset for Unity.",
        ),
    ],
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
) -> None:
    """Build or open a navmesh, and save it in another format."""
    from navmesh.formats.saving import MESH_SUFFIXES
    from navmesh.formats.writing import check_target

    check_target(output, MESH_SUFFIXES, inputs=[level])
    mesh = open_level(level, options)
    mesh.save(output)
    triangles = mesh.triangle_count
    if as_json:
        print_json({"output": output, "triangles": triangles, "bytes": output.stat().st_size})
    else:
        print(f"Wrote {printable(output)}: a mesh of {counted(triangles, 'triangle')}")
