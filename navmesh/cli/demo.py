"""`navmesh demo`."""

from pathlib import Path
from typing import Annotated

import typer

from navmesh.cli.options import JsonOption
from navmesh.cli.output import format_point, print_json, printable

_LABELS = ("navmesh", "grid: A*", "grid: JPS+", "grid: straightened JPS+")


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The .png to write.")] = Path("demo.png"),
    as_json: JsonOption = False,
) -> None:
    """Bake a building with two floors, find a path upstairs, and compare it with paths on a grid."""
    from navmesh.formats.writing import check_target, write_atomically
    from navmesh.plot.style import figure_bytes
    from navmesh.study.demo import AGENT_RADIUS, CELL_SIZE, GOAL, START, run_demo

    check_target(output, (".png",))
    trips, figure = run_demo()
    write_atomically(output, [figure_bytes(figure)])
    if as_json:
        print_json({name: trip._asdict() for name, trip in trips.items()} | {"output": output})
        return
    print(f"Baked a building with stairs and two floors, for an agent of radius {AGENT_RADIUS}.")
    print(f"From {format_point(START)} downstairs to {format_point(GOAL)} upstairs:\n")
    print(f"{'':<25}{'nodes':>8}{'expanded':>10}{'turns':>7}{'length':>9}{'search':>11}")
    for label, trip in zip(_LABELS, trips.values(), strict=True):
        counts = f"{trip.nodes:>8,}{trip.expanded:>10,}{trip.turns:>7}"
        print(f"{label:<25}{counts}{trip.length:>9.2f}{1e6 * trip.seconds:>8,.0f} µs")
    print("\nThe mesh's nodes are triangles, and its search expands their edges. The grid's are cells.")
    print(
        f"The grid has cells of {CELL_SIZE}, and a layer for each floor. JPS+ is Jump Point Search with its jumps"
    )
    print("measured beforehand. Lengths are along the ground.")
    print(f"Wrote {printable(output)}")
