"""`navmesh info`."""

import dataclasses
from collections import Counter
from typing import TYPE_CHECKING, Any

from navmesh.cli.options import JsonOption, LevelArgument, open_level, with_level_options
from navmesh.cli.output import format_bounds, format_number, format_point, print_fields, print_json
from navmesh.cli.scene_contents import open_scene, print_scene

if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh


@with_level_options
def info(level: LevelArgument, as_json: JsonOption = False, *, options: dict[str, Any]) -> None:
    """Describe a mesh: its size, islands, areas, links and settings. For a Unity scene, list what it holds too."""
    from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES

    if level.suffix.lower() in UNITY_SCENE_SUFFIXES:
        contents, mesh = open_scene(level, options)
    else:
        contents, mesh = None, open_level(level, options)
    facts = {} if mesh is None else _facts(mesh)
    if as_json:
        print_json(facts if contents is None else {**facts, "scene": contents})
        return
    if contents:
        print_scene(contents)
    if contents and facts:
        print()
    if facts:
        _print_facts(facts)


def _print_facts(facts: dict[str, Any]) -> None:
    fields = {
        "mesh": f"3D, {facts['up']} up" if facts["up"] else "2D",
        "bounds": format_bounds(facts["bounds"]),
        **{key: f"{facts[key]:,}" for key in ("triangles", "vertices", "islands", "obstacles")},
        "links": ", ".join(f"{count:,} {kind}" for kind, count in facts["links"].items()) or 0,
        "ground": format_number(facts["ground"]),
    }
    for area in facts["areas"]:
        described = f"{format_number(area['ground'])} at cost {area['cost']:g}  {area['name'] or ''}"
        fields[f"  in area {area['index']}"] = described.rstrip()
    for name, value in (facts["settings"] or {"agent_radius": facts["agent_radius"]}).items():
        fields[name.replace("_", " ")] = _shown(value)
    print_fields(fields)


def _facts(mesh: "NavMesh") -> dict[str, Any]:
    import numpy as np

    from navmesh.mesh.faces import doubled_areas

    vertices, triangles, areas = mesh.calculate_triangulation()
    ground = np.abs(doubled_areas((vertices[:, ::2] if mesh.up == "y" else vertices)[triangles])) / 2
    settings = mesh.settings and {
        **dataclasses.asdict(mesh.settings),
        "voxel_size": mesh.settings.effective_voxel_size,
    }
    return {
        "dimensions": mesh.dimensions,
        "up": mesh.up,
        "bounds": mesh.bounds,
        "triangles": len(triangles),
        "vertices": len(vertices),
        "islands": mesh.island_count,
        "obstacles": len(mesh.obstacles),
        "links": Counter(link.kind for link in mesh.links),
        "ground": ground.sum(),
        "areas": [
            {
                "index": area,
                "name": mesh.area_names.get(area),
                "cost": mesh.get_area_cost(area),
                "ground": ground[areas == area].sum(),
            }
            for area in np.unique(areas).tolist()
        ],
        "agent_radius": mesh.agent_radius,
        "settings": settings,
    }


def _shown(value: Any) -> Any:
    if isinstance(value, tuple):
        return format_point(value)
    return format_number(value) if isinstance(value, float) else value
