"""`navmesh info`, which describes a mesh and, for a Unity scene, what the scene holds.

Both are gathered as plain data first, which is what --json prints.
"""

import dataclasses
import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmesh.cli.options import JsonOption, LevelArgument, open_level, with_level_options
from navmesh.cli.output import format_bounds, format_number, format_point, print_fields, print_json, printable
from navmesh.support.words import counted

if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh
if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh
    from navmesh.scene import Scene


@with_level_options
def info(level: LevelArgument, as_json: JsonOption = False, *, options: dict[str, Any]) -> None:
    """Describe a mesh: its size, islands, areas, links and settings. For a Unity scene, list what it holds too."""
    from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES

    if level.suffix.lower() in UNITY_SCENE_SUFFIXES:
        contents, mesh = _open_scene(level, options)
    else:
        contents, mesh = None, open_level(level, options)
    facts = {} if mesh is None else _mesh_facts(mesh)
    if as_json:
        print_json(facts if contents is None else {**facts, "scene": contents})
        return
    if contents:
        _print_scene(contents)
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


def _mesh_facts(mesh: "NavMesh") -> dict[str, Any]:
    """Returns what there is to say about a mesh. "ground" is a size, seen from above."""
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


def _open_scene(level: Path, options: dict[str, Any]) -> tuple[dict[str, Any], "NavMesh | None"]:
    """Returns what a scene holds, and the mesh that the options choose, or None if there is none."""
    from navmesh.scene import load_scene

    scene = load_scene(level, dimensions=options.get("dimensions"))
    agent_type = scene._file.agent_type(options.get("agent_type"))
    if options.keys() <= {"agent_type", "dimensions"}:
        return _scene_contents(scene, agent_type), scene.meshes.get(agent_type)
    with warnings.catch_warnings(record=True) as caught:
        mesh = open_level(level, options)
    for warning in caught:  # those that opening the scene has not given already
        if any(line not in scene.problems for line in str(warning.message).split("\n- ")[1:] or [""]):
            warnings.warn(warning.message, stacklevel=1)
    return _scene_contents(scene, agent_type), mesh


def _print_scene(contents: dict[str, Any]) -> None:
    counts = [
        counted(count, name[:-1].replace("_", "-", 1).replace("_", " "))
        for name, count in contents["counts"].items()
    ]
    print_fields({"scene": ", ".join(counts)})
    for each in contents["agent_types"]:
        state = "no mesh" if each["radius"] is None else f"radius {format_number(each['radius'])}"
        is_chosen = each["id"] == contents["agent_type"] and each["radius"] is not None
        print(
            f"agent type {printable(each['name'])} ({each['id']}): {state}{', described below' * is_chosen}"
        )
        for surface in each["surfaces"]:
            print(f"  surface {printable(surface['name'])}: {format_bounds(surface['bounds'])}")
        for link in each["links"]:
            arrow = "<->" if link["bidirectional"] else "->"
            print(
                f"  link {printable(link['name'])}: {format_point(link['start'])} {arrow} {format_point(link['end'])}"
            )
        for agent in each["agents"]:
            print(f"  agent {printable(agent['name'])}: at {format_point(agent['position'])}")
    for obstacle in contents["obstacles"]:
        carving = ", carving" * obstacle["carving"]
        print(f"obstacle {printable(obstacle['name'])}: at {format_point(obstacle['position'])}{carving}")


def _scene_contents(scene: "Scene", agent_type: int) -> dict[str, Any]:
    return {
        "counts": scene.counts,
        "agent_type": agent_type,
        "agent_types": [_agent_type_contents(scene, name, each) for name, each in scene.agent_types.items()],
        "obstacles": [_attributes(obstacle, "name", "position", "carving") for obstacle in scene.obstacles],
        "problems": scene.problems,
    }


def _agent_type_contents(scene: "Scene", name: str, agent_type: int) -> dict[str, Any]:
    mesh = scene.meshes.get(agent_type)
    links = [] if mesh is None else [link for link in mesh.links if link.kind == "manual"]
    return {
        "name": name,
        "id": agent_type,
        "radius": None if mesh is None else mesh.agent_radius,
        "surfaces": [
            {"name": label, **_attributes(surface, "position", "rotation", "bounds")}
            for label, surface in scene.surfaces.get(agent_type, ())
        ],
        "links": [_attributes(link, "name", "start", "end", "bidirectional") for link in links],
        "agents": [_attributes(agent, "name", "position") for agent in scene.agents if agent.mesh is mesh],
    }


def _attributes(thing: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in names}
