"""Converts a whole mesh to and from the content and the arrays of a .navmesh container."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import shapely
import shapely.geometry

from navmesh.baking.settings import BakeSettings
from navmesh.carving.cuts import Placement
from navmesh.errors import InvalidInputError
from navmesh.formats.models.level import file_options
from navmesh.formats.native.container import read_container, write_container
from navmesh.formats.native.layout import checked_layout, checked_piece, layout_data
from navmesh.formats.native.validation import array
from navmesh.formats.reading import expecting, fault
from navmesh.geometry.areas import AREA_COUNT, area_index
from navmesh.geometry.frame import FLAT, Frame
from navmesh.geometry.lonlat import as_origin
from navmesh.geometry.shapes import Volume
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize, LinkSpec, no_tile
from navmesh.query.filters import MAX_COST, area_cost
from navmesh.support import checks
from navmesh.world.saved import SavedLayout, SavedWorld

_PREPARED = "prepared/"


def write_saved(saved: SavedWorld, path: Path) -> None:
    """Saves everything that the mesh answers from."""
    write_container(path, *encoded(saved))


def read_saved(path: Path) -> SavedWorld:
    """Returns a saved mesh, validated. Landmarks, islands and prepared data are checked again as it is built."""
    content, arrays = read_container(path)
    with expecting(path, ".navmesh data"):
        if "crowd" in content:
            raise fault(path, "this is a saved crowd: open it with navmesh.load_crowd")
        return decoded(content, arrays)


def encoded(saved: SavedWorld) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the header's content and the arrays that stand for a mesh."""
    data, (layout, pieces) = saved.data, layout_data(saved.layout)
    content = {
        "up": data.frame.up,
        "agent": {name: float(value) for name, value in data.agent._asdict().items()},
        "settings": data.settings and dataclasses.asdict(data.settings),
        "recipe": data.recipe and _recipe_data(data.recipe),
        "area_costs": saved.area_costs.tolist(),
        "area_names": dict(saved.area_names),
        "shapes": [shape_data(placement) for placement in saved.placements],
        "links": [_link_data(link, active) for link, active in saved.links],
        "layout": layout,
        "landmark_unit": 0.0,  # version 2 requires it and `landmarks`, though each piece has its own
        **({"lonlat_origin": list(data.frame.lonlat_origin)} if data.frame.lonlat_origin else {}),
        **({"mirrored": True} if saved.is_mirrored else {}),
    }
    arrays = {
        "landmarks": np.zeros((0, 0), np.int16),
        "islands": np.asarray(saved.islands, np.int32),
        **{_PREPARED + name: values for name, values in (saved.prepared or {}).items()},
    }
    return content, pieces | arrays


def decoded(content: Any, arrays: Mapping[str, Any]) -> SavedWorld:
    """Returns the mesh that a header's content and the arrays stand for, in any version of the format."""
    frame = FLAT if content["up"] is None else Frame.with_up(content["up"])
    if "lonlat_origin" in content:
        frame = Frame(frame.up, as_origin(content["lonlat_origin"]))
    data = NavMeshData(
        no_tile(),
        frame,
        AgentSize(*(checks.distance(content["agent"][name], name) for name in AgentSize._fields)),
        settings=None if content["settings"] is None else BakeSettings(**content["settings"]),
        recipe=_recipe(content["recipe"], frame),
    )
    prepared = {name.removeprefix(_PREPARED): arrays[name] for name in arrays if name.startswith(_PREPARED)}
    placements = tuple(checked_placement(fields, frame) for fields in content["shapes"])
    links = tuple((_link(fields), checks.flag(fields["active"], "active")) for fields in content["links"])
    if "layout" in content:
        layout = checked_layout(content["layout"], arrays, frame)
    else:  # the file has one tile, whose arrays are at the top level
        piece = checked_piece(content, arrays, frame)
        specs = [spec for spec, _ in links]
        layout = SavedLayout.of_one_tile(piece, data.volume_areas, len(placements), specs)
    return SavedWorld(
        data=data,
        area_costs=np.array([area_cost(content["area_costs"][area]) for area in range(AREA_COUNT)]),
        area_names=_area_names(content["area_names"]),
        placements=placements,
        links=links,
        islands=array(arrays, "islands", np.int32, None),
        prepared=prepared or None,
        layout=layout,
        is_mirrored=checks.flag(content.get("mirrored", False), "mirrored"),
    )


def _recipe_data(recipe: Any) -> dict[str, Any]:
    """Returns a recipe as plain data for the header."""
    options = recipe.file_options
    # The last rule that matches wins, and JSON promises no order among an object's keys.
    listed = options and {**options, "area_by_name": list(options["area_by_name"].items())}
    return {**recipe.to_data(), "file_options": listed}


def _recipe(data: Any, frame: Frame) -> Any:
    """Returns the recipe in a header, checked, or None."""
    if data is None:
        return None
    from navmesh.baking.voxel.recipe import Recipe

    recipe = Recipe.from_data(data)
    if recipe.settings.up != frame.up:
        raise InvalidInputError("the recipe is for another up axis")
    if (options := data["file_options"]) is None:
        return recipe
    checked = file_options(dict(options["area_by_name"]), options["exclude"], options["scale"])
    return dataclasses.replace(recipe, file_options=checked)


def _area_names(names: Any) -> dict[int, str]:
    if not all(isinstance(name, str) and name for name in names.values()):
        raise InvalidInputError("area_names must hold text")
    return {area_index(int(area)): name for area, name in names.items()}


def shape_data(placement: Placement) -> dict[str, Any]:
    """Returns an obstacle or a painted area as plain data. Pickles and saved crowds hold it too."""
    core, bottom, top, rounding = placement.volume
    return {
        "outline": shapely.geometry.mapping(cast(Any, core)),
        "heights": [bottom, top] if math.isfinite(top) else None,
        "rounding": rounding,
        "area": placement.area,
        "center": placement.center,
        "angle": placement.angle,
        "active": placement.active,
        "faceted": placement.is_faceted,
    }


def checked_placement(fields: Any, frame: Frame) -> Placement:
    """Returns the obstacle or the painted area that `shape_data` described, checked."""
    core = shapely.geometry.shape(fields["outline"])
    checks.coordinates(shapely.get_coordinates(core), "a shape's outline")
    if core.is_empty or not core.is_valid:
        raise InvalidInputError("a shape's outline is empty or crosses itself")
    bottom, top = (
        (-math.inf, math.inf) if frame.up is None else checks.point(fields["heights"], "heights", 2).tolist()
    )
    return Placement(
        Volume(core, bottom, top, checks.distance(fields["rounding"], "rounding")),
        area_index(fields["area"]),
        _point(fields["center"], "center"),
        checks.number(fields["angle"], "angle"),
        checks.flag(fields.get("active", True), "active"),
        checks.flag(fields.get("faceted", False), "faceted"),
    )


def _link_data(link: LinkSpec, active: bool) -> dict[str, Any]:
    """Returns a link as plain data. A name and a capacity are left out where it has none."""
    fields = {**link._asdict(), "active": active}
    return {
        name: value for name, value in fields.items() if name not in ("name", "capacity") or value is not None
    }


def _link(fields: Any) -> LinkSpec:
    modifier = fields["cost_modifier"]
    return LinkSpec(
        _point(fields["start"], "start"),
        _point(fields["end"], "end"),
        checks.distance(fields["width"], "width"),
        checks.flag(fields["bidirectional"], "bidirectional"),
        None if modifier is None else checks.number(modifier, "cost_modifier", minimum=0, maximum=MAX_COST),
        area_index(fields["area"]),
        checks.choice(fields["kind"], "kind", ("manual", "drop", "jump")),
        None if "name" not in fields else checks.text(fields["name"], "name"),
        None if "capacity" not in fields else checks.integer(fields["capacity"], "capacity", minimum=1),
    )


def _point(value: Any, name: str) -> tuple[float, float, float]:
    x, y, height = checks.point(value, name, 3).tolist()
    return x, y, height
