"""The arguments that subcommands share: the level, the flags that say how it is read and built, and points."""

import functools
import inspect
import itertools
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from navmesh.errors import InvalidInputError

if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh

LevelArgument = Annotated[
    Path, typer.Argument(metavar="LEVEL", help="A level or a ready mesh.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_NUMBERS = re.compile(r"(,|[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(,|$))+")


def parse_point(text: str, flag: str) -> tuple[float, ...]:
    """Returns the numbers in a point like 1,2.5,-3. `flag` names the option in a message."""
    try:
        point = tuple(float(word) for word in text.strip("()[] ").split(","))
    except ValueError:
        point = ()
    if len(point) < 2 or not all(map(math.isfinite, point)):
        raise InvalidInputError(
            f"{flag} must be numbers with commas between them, like 1,2.5,-3, not {text!r}"
        )
    return point


def parse_place(text: str, flag: str, level: Path) -> tuple[float, ...] | str:
    """Returns a point or, in a Unity scene, the name of an object. What is only numbers and commas is a point."""
    is_point = "," in text and _NUMBERS.fullmatch("".join(text.strip("()[] ").split()))
    return text if level.suffix.lower() in (".unity", ".prefab") and not is_point else parse_point(text, flag)


def locate(
    places: Iterable[tuple[float, ...] | str], level: Path, mesh: "NavMesh"
) -> list[tuple[float, ...]]:
    """Returns the mesh's coordinates of each point or object that `parse_place` gave.

    On a map in degrees, a point is a longitude and a latitude. On a 3D mesh of one floor, it may lack its height.
    """
    from navmesh.formats.unity.scene import SceneFile

    if mesh.lonlat_origin:
        return [tuple(mesh.from_lonlat(place).tolist()) for place in places]
    scene = functools.cache(lambda: SceneFile([level]))

    def point_of(place: tuple[float, ...] | str) -> tuple[float, ...]:
        if isinstance(place, str):
            return scene().finder.one(place).pose.position[: mesh.dimensions]
        return tuple(mesh.on_ground(place).tolist()) if len(place) == 2 and _has_one_floor(mesh) else place

    return list(map(point_of, places))


def _has_one_floor(mesh: "NavMesh") -> bool:
    """Tells whether the mesh is 3D, and no floor lies over another."""
    if mesh.up is None:
        return False
    from navmesh.plot.mesh import floors_stack

    return not floors_stack(mesh.calculate_triangulation(), mesh.up)


def parse_pairs(texts: list[str], flag: str, convert: Callable[[str], Any] = int) -> dict[str, Any]:
    """Returns a dict of repeated NAME=NUMBER options."""
    pairs = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        try:
            pairs[name] = convert(value if name else "")
        except ValueError:
            raise InvalidInputError(f"{flag} must be a name, '=' and a number, not {text!r}") from None
    return pairs


def _parse_points(texts: list[str], flag: str) -> list[tuple[float, ...]]:
    return [parse_point(text, flag) for text in texts]


def _parse_size(text: str, flag: str) -> float | tuple[float, ...]:
    try:
        return parse_point(text, flag) if "," in text else float(text)
    except ValueError:
        raise InvalidInputError(
            f"{flag} must be a number, or two with a comma between, not {text!r}"
        ) from None


def _parse_truth(text: str, flag: str) -> bool:
    if text not in ("yes", "no"):
        raise InvalidInputError(f"{flag} must be yes or no, not {text!r}")
    return text == "yes"


def _parse_box(text: str, flag: str) -> list[tuple[float, ...]]:
    numbers = text.split(",")
    if len(numbers) not in (4, 6):
        raise InvalidInputError(
            f"{flag} must be two corners, as in 0,0,10,10 or 0,-5,0,10,5,10, not {text!r}"
        )
    half = len(numbers) // 2
    return _parse_points([",".join(numbers[:half]), ",".join(numbers[half:])], flag)


class _Flag(NamedTuple):
    """The flag for one option of `load`. `parse(value, flag)` converts what typer gives, if that is needed."""

    kind: Any
    help: str
    metavar: str | None = None
    parse: Callable[[Any, str], Any] | None = None
    spellings: tuple[str, ...] = ()  # when not just the option's name with dashes


# Keyed by the options of `navmesh.load`.
_PANELS = {
    "The agent and the bake": {
        "agent_radius": _Flag(
            float,
            "Clearance from walls. Default: 0.5 for a bake, otherwise 0.",
            spellings=("--agent-radius", "--radius"),
        ),
        "agent_height": _Flag(float, "Least headroom. Default: 2."),
        "max_slope": _Flag(float, "Steepest walkable slope, in degrees. Default: 45."),
        "step_height": _Flag(float, "Tallest step. Default: 0.75, or 0 with --baked."),
        "voxel_size": _Flag(float, "Width of a voxel. Default: radius / 3."),
        "tile_size": _Flag(int, "Side of a tile, in voxels. Default: 256."),
        "min_region_area": _Flag(float, "Smaller islands are dropped. Default: 2."),
        "drop_height": _Flag(float, "Tallest ledge that gets a link down. Default: 0."),
        "jump_distance": _Flag(float, "Widest gap that gets a link across. Default: 0."),
        "height_mesh": _Flag(bool, "Keep true heights on stairs."),
        "grid_origin": _Flag(str, "A corner of the voxel grid.", "X,Y,Z", parse_point),
        "up": _Flag(str, "The up axis of a 3D file. Default: y.", "y|z"),
        "bounds": _Flag(
            str,
            "Keep only the ground in a box: its low corner, then its high one.",
            "X,Y,Z,X,Y,Z",
            _parse_box,
        ),
        "reachable_from": _Flag(
            list[str], "Keep only what this point can reach. Repeatable.", "X,Y,Z", _parse_points
        ),
    },
    "Reading the file": {
        "baked": _Flag(bool, "The 3D file is a ready navmesh: do not bake it."),
        "weld_distance": _Flag(float, "With --baked, vertices this near are one."),
        "area_by_name": _Flag(
            list[str],
            "Give an area to what has this name; * is a wildcard. Repeatable.",
            "NAME=AREA",
            parse_pairs,
            ("--area",),
        ),
        "exclude": _Flag(list[str], "Leave out what has this name. Repeatable.", "NAME"),
        "scale": _Flag(float, "Multiply coordinates: 0.01 turns centimetres into metres."),
        "walkable": _Flag(list[str], "GeoJSON and Tiled: what has this name is floor. Repeatable.", "NAME"),
        "obstacles": _Flag(
            list[str],
            "GeoJSON and Tiled: what has this name blocks. Repeatable.",
            "NAME",
            spellings=("--obstacle",),
        ),
        "include_flags": _Flag(int, "Detour: a polygon needs one of these flags. Default: any.", "MASK"),
        "exclude_flags": _Flag(int, "Detour: leave out polygons with any of these flags.", "MASK"),
        "area_property": _Flag(
            str, 'GeoJSON and Tiled: the property that holds area numbers; "" for none.', "NAME"
        ),
        "margin": _Flag(float, "GeoJSON: the ground is a box that reaches this far past the obstacles."),
        "line_width": _Flag(
            list[str],
            "GeoJSON and Tiled: the width of lines with this name; * for all. Repeatable.",
            "NAME=WIDTH",
            functools.partial(parse_pairs, convert=float),
        ),
        "degrees": _Flag(
            str,
            "GeoJSON and WKT: whether it is in longitude and latitude. Default: the file tells.",
            "yes|no",
            _parse_truth,
        ),
        "lonlat_origin": _Flag(str, "Maps in degrees: the point that becomes 0,0.", "LON,LAT", parse_point),
        "cell_size": _Flag(
            str,
            "Grid maps, images and heightmaps: the side of a cell, or both sides. Default: 1.",
            "SIZE",
            _parse_size,
        ),
        "origin": _Flag(str, "Grid maps, images and heightmaps: the corner of cell 0,0.", "X,Y", parse_point),
        "height_scale": _Flag(float, "Heightmaps: the height of white. With it, an image opens as terrain."),
        "flip_rows": _Flag(bool, "Heightmaps: the last row comes first."),
        "byte_order": _Flag(
            str, "Unity's .raw: little is Windows, and big is Mac. Default: the file tells.", "little|big"
        ),
        "threshold": _Flag(float, "Images: the least brightness of floor, from 0 to 1. Default: 0.81."),
        "invert": _Flag(bool, "Images: dark is floor."),
        "min_obstacle_area": _Flag(
            float, "Images and ROS maps: smaller blocked specks become floor, in units squared. Default: 0."
        ),
        "agent_type": _Flag(str, "Unity scenes: whose mesh to open. Default: type 0.", "NAME|ID"),
        "from_geometry": _Flag(bool, "Unity scenes: bake the scene here, as any setting of a bake does."),
        "dimensions": _Flag(int, "Unity: 2 for a 2D game's mesh, or 3. Default: the scene tells.", "2|3"),
        "position": _Flag(str, "Unity assets: where the NavMeshSurface stands.", "X,Y,Z", parse_point),
        "rotation": _Flag(str, "Unity assets: its rotation, a quaternion.", "X,Y,Z,W", parse_point),
    },
}
_FLAGS = {name: flag for flags in _PANELS.values() for name, flag in flags.items()}


def with_level_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command a flag for each option of `navmesh.load`.

    The command declares a keyword-only `options: dict[str, Any]`, and gets there the ones that were typed.
    """
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "options"]
    added = [
        _parameter(name, flag, panel)
        for panel, flags in _PANELS.items()
        for name, flag in flags.items()
        if name not in signature.parameters
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        options = {}
        for parameter in added:
            value, flag = arguments.pop(parameter.name), _FLAGS[parameter.name]
            if value is not None and value is not False and value != []:
                options[parameter.name] = (
                    flag.parse(value, _spellings(parameter.name)[0]) if flag.parse else value
                )
        return command(**arguments, options=options)

    run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return run


def refuse_spaced_points(arguments: list[str]) -> None:
    """Raises an error that shows how to spell a point that was typed with spaces, whose -10 would pass for a flag."""
    flags = {"--from", "--to"} | {
        _spellings(name)[0]
        for name, flag in _FLAGS.items()
        if flag.parse in (parse_point, _parse_points, _parse_box)
    }
    for index, argument in enumerate(arguments):
        flag, *value = argument.split("=", 1)
        if flag in flags:
            words = list(itertools.takewhile(_NUMBERS.fullmatch, [*value, *arguments[index + 1 :]]))
            if len(words) > 1:
                point = ",".join(filter(None, ",".join(words).split(",")))
                raise typer.BadParameter(f"a point has commas and no spaces, so write {flag}={point}")


def open_level(level: Path, options: dict[str, Any]) -> "NavMesh":
    """Loads a level, with a progress bar on a terminal if it has to be baked."""
    import navmesh
    from navmesh.support.progress import progress_bar

    with progress_bar("Baking") as progress:
        return navmesh.load(level, progress=progress, **options)


def _spellings(name: str) -> tuple[str, ...]:
    return _FLAGS[name].spellings or ("--" + name.replace("_", "-"),)


def _parameter(name: str, flag: _Flag, panel: str) -> inspect.Parameter:
    """Returns the parameter from which typer makes a flag."""
    option = typer.Option(
        *_spellings(name), help=flag.help, metavar=flag.metavar, rich_help_panel=panel, show_default=False
    )
    kind, default = (bool, False) if flag.kind is bool else (flag.kind | None, None)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
