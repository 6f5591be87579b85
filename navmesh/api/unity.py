"""Opens Unity's NavMesh assets, and builds the mesh of a scene, for `load` and `Scene`.

A scene's mesh is made in three steps. `saved_bakes` or `new_bakes` gives the ground of each surface, `mesh_of_bakes`
joins those and adds the links, and `apply_scene_state` carves the obstacles.
"""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.api.baking import check_runners, check_setting_names
from navmesh.api.navmesh import NavMesh
from navmesh.api.rebaking import SurfaceRecipe, bake_surfaces
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES
from navmesh.formats.reading import quoted
from navmesh.formats.unity.asset import is_quaternion, read_asset, setting_values, unity_pose
from navmesh.formats.unity.components import SceneLink
from navmesh.formats.unity.data import Origin
from navmesh.formats.unity.posing import PosedData, lie_flat, world_of_asset, world_of_surfaces
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.solids import Solid
from navmesh.formats.unity.sources import collect_sources
from navmesh.formats.unity.surfaces import SceneSurface
from navmesh.geometry.areas import NOT_WALKABLE, AreaNames
from navmesh.support import checks
from navmesh.support.arrays import Progress
from navmesh.support.progress import progress_bar
from navmesh.world.ground import Surface

_MOST_CAUSES = 5
_NOT_FLAT = "it is not a 2D level, whose surfaces have -z up and no floor above another"


class SurfaceBake(NamedTuple):
    """One surface of a scene, with what Unity baked for it or what was baked here."""

    surface: SceneSurface
    place: int  # its index among the surfaces of its agent type
    posed: PosedData  # its data has a recipe


def open_asset(
    path: Path, *, position: Any = None, rotation: Any = None, object_id: Any = None, dimensions: Any = 3
) -> NavMesh:
    """Opens a NavMesh asset. `position` and `rotation`, a quaternion, replace the stored pose."""
    if position is not None:
        position = checks.point(position, "position", 3)
    if rotation is not None and not is_quaternion(rotation := checks.coordinates(rotation, "rotation")):
        raise InvalidInputError("rotation must be a quaternion (x, y, z, w) of length 1")
    data, stored, settings = read_asset(path, object_id)
    pose = unity_pose(
        stored.position if position is None else position,
        np.array(stored.rotation if rotation is None else rotation),
    )
    if is_flat([PosedData(data, pose)], dimensions, path):
        mesh = NavMesh._from_world(world_of_surfaces([PosedData(data, pose)], True)[0])
    else:
        mesh = NavMesh._from_world(world_of_asset(data, pose))
        mesh.left_handed = True
    mesh._origin = Origin(int(settings.get("agentTypeID", 0)), pose, [])
    return mesh


def open_scene_mesh(
    path: Path,
    *,
    agent_type: Any = None,
    from_geometry: bool = False,
    dimensions: Any = None,
    progress: Progress | bool | None = None,
    **bake_options: Any,
) -> NavMesh:
    """Opens one agent type's mesh. It is baked here if Unity has not baked it, or if any option of a bake is given."""
    scene = SceneFile([path])
    with scene.reporting():
        agent_type = scene.agent_type(agent_type)
        must_bake = checks.flag(from_geometry, "from_geometry") or bake_options
        bakes = [] if must_bake else saved_bakes(scene, agent_type)
        if bakes:
            note_unbaked(scene, agent_type)
        bakes = bakes or new_bakes(scene, agent_type, progress=progress, **bake_options)
        mesh, _ = mesh_of_bakes(scene, bakes, is_flat([each.posed for each in bakes], dimensions, path))
        apply_scene_state(scene, mesh, bakes)
    return mesh


def opens_saved_bake(path: Path, options: dict[str, Any]) -> bool:
    """Tells whether `load` gives ground that Unity baked, for this file and these options."""
    if path.suffix.lower() not in UNITY_SCENE_SUFFIXES:
        return path.suffix.lower() == ".asset"
    bake_options = options.keys() - {"agent_type", "dimensions", "bounds", "from_geometry"}
    if options.get("from_geometry") or bake_options:
        return False
    scene = SceneFile([path])
    return any(each.bake for each in scene.surfaces.get(scene.agent_type(options.get("agent_type")), ()))


def is_flat(bakes: list[PosedData], dimensions: Any, path: Path) -> bool:
    """Tells whether to make a 2D mesh. If `dimensions` is None, that depends on whether the ground lies flat."""
    if (
        dimensions is not None
        and checks.choice(dimensions, "dimensions", (2, 3)) == 2
        and not lie_flat(bakes)
    ):
        raise InvalidInputError(f"{path} cannot be opened with 2 dimensions: {_NOT_FLAT}")
    return dimensions != 3 and lie_flat(bakes)


def saved_bakes(scene: SceneFile, agent_type: int) -> list[SurfaceBake]:
    """Returns the bakes that Unity saved. Each has a recipe with the settings that it was made with."""
    bakes = []
    for index, surface in enumerate(scene.surfaces.get(agent_type, ())):
        if surface.bake:
            recipe = surface.recipe(setting_values(surface.bake.stored_settings))
            data = dataclasses.replace(surface.bake.data, recipe=recipe)
            bakes.append(SurfaceBake(surface, index, PosedData(data, surface.pose)))
    return bakes


def note_unbaked(scene: SceneFile, agent_type: int) -> None:
    """Adds a problem to the scene's list for each surface that has no baked data."""
    surfaces = scene.surfaces[agent_type]
    advice = "scene.bake() bakes it" + ", as does bake_missing=True" * (
        not any(each.bake for each in surfaces)
    )
    for surface in surfaces:
        if surface.reference is None:
            scene.project.note(f"{quoted(surface.name)} has no baked data: {advice}")


def new_bakes(
    scene: SceneFile,
    agent_type: int,
    *,
    workers: Any = None,
    executor: Any = None,
    progress: Progress | bool | None = None,
    **overrides: Any,
) -> list[SurfaceBake]:
    """Bakes each surface from the scene's geometry. The overrides are fields of BakeSettings."""
    check_setting_names(overrides)
    check_runners(workers, executor, progress)
    if overrides.get("up", "y") != "y":
        raise InvalidInputError("up does not apply to a Unity scene: each surface has its own")
    threads = None if workers is None else checks.integer(workers, "workers", minimum=1)
    surfaces = scene.surfaces.get(agent_type, [])
    recipes = [dataclasses.replace(surface.recipe(overrides), workers=threads) for surface in surfaces]
    sources = collect_sources(surfaces)
    if not sources:
        raise EmptyMeshError(f"{scene.path}: {_why_no_sources(scene, agent_type)}")
    jobs = [
        (recipe, [each for each in sources if index in each.surfaces]) for index, recipe in enumerate(recipes)
    ]
    try:
        with progress_bar("Baking", False if progress is None else progress) as report:
            results = bake_surfaces(jobs, executor, report)
    except EmptyMeshError as error:
        raise EmptyMeshError(f"{scene.path}: {_with_unread(scene, str(error))}") from None
    bakes = []
    for index, (surface, data) in enumerate(zip(surfaces, results, strict=True)):
        if isinstance(data, EmptyMeshError):
            scene.project.note(f"the surface {quoted(surface.name)} is left out: {data}")
        else:
            bakes.append(SurfaceBake(surface, index, PosedData(data, surface.pose)))
    return bakes


def mesh_of_bakes(
    scene: SceneFile, bakes: list[SurfaceBake], flat: bool
) -> tuple[NavMesh, list[tuple[str, Surface]]]:
    """Returns one agent type's mesh, with its links and the project's areas, and its surfaces with their names."""
    posed, agent_type = [bake.posed for bake in bakes], bakes[0].surface.agent_type
    if len(posed) > 1:  # a file keeps one recipe, which would be taken for the whole mesh's
        posed[0] = posed[0]._replace(data=dataclasses.replace(posed[0].data, recipe=None))
    world, tiles = world_of_surfaces(posed, flat)
    mesh, settings = NavMesh._from_world(world), scene.project.settings
    mesh._recipes = {
        tile: SurfaceRecipe(bake.posed.data.recipe, bake.surface.name, bake.place)
        for tile, bake in zip(tiles, bakes, strict=True)
    }
    mesh._origin = Origin(agent_type, bakes[0].surface.pose, [], settings.area_costs)
    mesh.left_handed = not flat
    world.area_names = AreaNames(settings.area_names)
    for bake in bakes[1:]:
        if (radius := bake.posed.data.agent.radius) != world.agent.radius:
            scene.project.note(
                f"{quoted(bake.surface.name)} was baked for a radius of {radius:g}, "
                f"but obstacles carve it for {world.agent.radius:g}, as they do the first surface"
            )
    with mesh.editing():
        world.set_costs(settings.area_costs)
        for link in scene.links:
            if link.agent_type == agent_type and link.node.is_active:
                add_link(scene, mesh, link)
    return mesh, [(bake.surface.name, tile._owner) for tile, bake in zip(tiles, bakes, strict=True)]


def apply_scene_state(scene: SceneFile, mesh: NavMesh, bakes: list[SurfaceBake]) -> None:
    """Carves the scene's obstacles into a mesh that has no crowd, and switches off its disabled surfaces."""
    carving = [
        each
        for each in scene.obstacles
        if each.node.is_active and each.is_enabled and each.options["carving"]
    ]
    shapes, surfaces = carving_shapes([each.solid for each in carving], [mesh]), mesh.surfaces
    with mesh.editing():
        scene_parts(mesh).extend(map(mesh.add_obstacle, shapes))
        for surface, bake in zip(surfaces, bakes, strict=True):
            surface.active = bake.surface.is_enabled


def scene_parts(mesh: NavMesh) -> list[Any]:
    """Returns the list of the mesh's links and obstacles that are components of the scene, not part of its bake."""
    assert mesh._origin
    return mesh._origin.scene_parts


def carving_shapes(solids: list[Solid], meshes: list[NavMesh]) -> list[Any]:
    """Returns the shapes with which a scene's obstacles carve these meshes."""
    if meshes[0].dimensions == 2:
        return [solid.flat() for solid in solids]
    if not any(solid.is_tilted for solid in solids):
        return [solid.upright() for solid in solids]
    ground = (mesh.calculate_triangulation(detail=True) for mesh in meshes)
    floors = np.concatenate([vertices[triangles] for vertices, triangles, _ in ground])
    size = max(mesh.agent_radius for mesh in meshes), max(mesh.agent_height for mesh in meshes)
    return [solid.in_the_way(floors, *size) for solid in solids]


def add_link(scene: SceneFile, mesh: NavMesh, link: SceneLink) -> None:
    """Adds a scene's link to a mesh, or notes why it is left out."""
    try:
        if link.options["area"] == NOT_WALKABLE:
            raise InvalidInputError("its area is Not Walkable")
        ends = link.start[: mesh.dimensions], link.end[: mesh.dimensions]
        added = mesh.add_link(*ends, name=link.node.name, **link.options)
    except InvalidInputError as error:
        scene.project.note(f"the link {quoted(link.node.name)} is left out: {error}")
    else:
        added.active = link.is_active
        scene_parts(mesh).append(added)


def _why_no_sources(scene: SceneFile, agent_type: int) -> str:
    """Says why a scene has nothing to bake for an agent type."""
    surfaces, name = scene.surfaces.get(agent_type, []), quoted(scene.type_name(agent_type))
    if not surfaces:
        others = ", ".join(quoted(scene.type_name(each)) for each in scene.surfaces)
        return f"it has no NavMeshSurface for the agent type {name}" + f", only for {others}" * bool(others)
    if all(surface.node is None for surface in surfaces):
        cause = "it has no NavMeshSurface, and no mesh is marked Navigation Static"
    else:
        cause = f"its surfaces for {name} collect no meshes, colliders, sprites or tilemaps"
    return f"there is nothing to bake: {_with_unread(scene, cause)}"


def _with_unread(scene: SceneFile, finding: str) -> str:
    """Puts what could not be read of the scene before a finding, as it is the likelier cause."""
    unread = scene.project.unread
    if not unread:
        return finding
    more = f"; and {len(unread) - _MOST_CAUSES:,} more" * (len(unread) > _MOST_CAUSES)
    causes = "; ".join(unread[:_MOST_CAUSES]) + more
    return f"part of the scene could not be read ({causes}). Without that part, {finding}"
