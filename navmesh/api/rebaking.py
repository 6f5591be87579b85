"""Baking a mesh's ground again, at once or on a thread of its own."""

import contextlib
import dataclasses
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navmesh.baking.source import Source
from navmesh.baking.voxel.recipe import Recipe
from navmesh.errors import EmptyMeshError, InvalidInputError, NavMeshWarning
from navmesh.formats.kinds import UNITY_SCENE_SUFFIXES
from navmesh.formats.models.level import as_sources
from navmesh.formats.reading import quoted
from navmesh.formats.unity.posing import flattened
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource, collect_sources
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.support.arrays import Floats, Progress
from navmesh.world import placing
from navmesh.world.ground import Tile

if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh


class SurfaceRecipe(NamedTuple):
    recipe: Recipe
    name: str = ""
    place: int = 0  # among a scene's surfaces of one agent type


class _Given(NamedTuple):
    """One item of a level."""

    sources: list[Source]
    surfaces: tuple[int, ...] | None  # the places of those that collected it, if it is from a scene


def rebake(mesh: "NavMesh", level: Any, background: bool) -> "Future[None] | None":
    """Rebakes take effect in the order in which they were asked for."""
    _recipes_of(mesh)
    if mesh._world.is_editing and (background or not _is_idle(mesh)):
        raise InvalidInputError(
            "a rebake in the background is a commit of its own: keep it outside editing()"
        )
    # Arrays are copied now, since the caller may go on to change them. A file is read when its turn comes.
    given = None if isinstance(level, str | os.PathLike) else _items_of(mesh, level)
    future: Future[None] = Future()

    def work() -> None:
        _rebake(mesh, _items_of(mesh, level) if given is None else given, future)

    if not background:
        _wait_for(mesh._rebaking)
        work()
        return None
    with mesh._world.edit_lock:
        # An exit that ended the thread in the middle of a kernel could crash, so it is no daemon.
        thread = threading.Thread(target=_run, args=(work, future, mesh._rebaking), name="navmesh rebake")
        thread.start()
        mesh._rebaking = thread
    return future


def bake_surfaces(
    jobs: Sequence[tuple[Recipe, Sequence[Source]]], executor: Executor | None, progress: Progress
) -> list[NavMeshData | EmptyMeshError]:
    """What each surface bakes to, or why it has no ground. It raises if none has any."""
    results: list[NavMeshData | EmptyMeshError] = []
    before = latest = 0

    def report(done: int, total: int) -> None:
        nonlocal latest
        latest = total
        progress(before + done, before + total)

    for recipe, sources in jobs:
        try:
            results.append(recipe.bake(sources, executor=executor, progress=report))
        except EmptyMeshError as error:
            results.append(error)
        before, latest = before + latest, 0
    if all(isinstance(result, EmptyMeshError) for result in results):
        raise results[0]  # type: ignore[misc]
    return results


def _rebake(mesh: "NavMesh", level: list[_Given], future: "Future[None]") -> None:
    def stop_if_cancelled(done: int, total: int) -> None:
        if future.cancelled():
            future.set_running_or_notify_cancel()  # this wakes those who wait for it
            raise CancelledError

    world, recipes = mesh._world, _recipes_of(mesh)
    shares = _share_out(level, recipes, bool(mesh._recipes))
    results = bake_surfaces(
        [(recipes[tile].recipe, shares[tile]) for tile in recipes], None, stop_if_cancelled
    )
    baked = {tile: data for tile, data in zip(recipes, results, strict=True) if isinstance(data, NavMeshData)}
    if not future.set_running_or_notify_cancel():
        raise CancelledError
    keeps_recipe = world.data.recipe is not None
    with world.editing():
        for tile, data in baked.items():
            data = data if keeps_recipe else dataclasses.replace(data, recipe=None)
            placing.replace_tile(world, tile, flattened(data) if mesh.dimensions == 2 else data)
    if mesh._recipes:
        mesh._recipes = mesh._recipes | {
            tile: recipes[tile]._replace(recipe=data.recipe) for tile, data in baked.items()
        }
    if bare := [quoted(each.name) for tile, each in recipes.items() if tile not in baked]:
        message = (
            f"the level has no ground for {', '.join(bare)}, so what was there stays: remove it if it is gone"
        )
        warnings.warn(message, NavMeshWarning, stacklevel=5)


def _recipes_of(mesh: "NavMesh") -> dict[Tile, SurfaceRecipe]:
    world = mesh._world
    recipes = {tile: recipe for tile, recipe in (mesh._recipes or {}).items() if tile._is_present}
    if recipes:
        return recipes
    if (tile := world.tiles.get(world.first_tile)) is None:
        raise InvalidInputError(
            "the ground that this mesh was built with has been removed, so there is none to rebake"
        )
    if world.data.recipe is None:
        raise InvalidInputError(
            "only a mesh that bake() made, or one from a Unity scene, can be rebaked; build this one again instead"
        )
    return {tile: SurfaceRecipe(world.data.recipe)}


def _items_of(mesh: "NavMesh", level: Any) -> list[_Given]:
    if isinstance(level, str | os.PathLike) and Path(level).suffix.lower() in UNITY_SCENE_SUFFIXES:
        scene = SceneFile([Path(level)])
        with scene.reporting():
            level = collect_sources(
                scene.surfaces.get(scene.agent_type(mesh._origin and mesh._origin.agent_type), [])
            )
    options = next(iter(_recipes_of(mesh).values())).recipe.file_options
    if not (isinstance(level, list | tuple) and any(isinstance(item, SceneSource) for item in level)):
        return [_Given(as_sources(level, options=options), None)]
    return [
        _Given(as_sources(item, f"level[{place}]"), item.surfaces if isinstance(item, SceneSource) else None)
        for place, item in enumerate(level)
    ]


def _share_out(
    level: list[_Given], recipes: dict[Tile, SurfaceRecipe], is_from_scene: bool
) -> dict[Tile, list[Source]]:
    """A scene's source goes to the surfaces that collected it. Any other goes to those that it is nearest to."""
    if len(recipes) == 1 and not is_from_scene:
        return {tile: [source for item in level for source in item.sources] for tile in recipes}
    boxes = {tile: _box_in_level(tile, each.recipe) for tile, each in recipes.items()}
    shares: dict[Tile, list[Source]] = {tile: [] for tile in recipes}
    for sources, surfaces in level:
        for source in sources:
            if surfaces is None:
                gaps = {tile: _gap(box, source.geometry[0]) for tile, box in boxes.items()}
                takers = [tile for tile, gap in gaps.items() if gap == min(gaps.values())]
            else:
                takers = [tile for tile, each in recipes.items() if each.place in surfaces]
            for tile in takers:
                shares[tile].append(source)
    return shares


def _box_in_level(tile: Tile, recipe: Recipe) -> Floats:
    """The box round a tile's ground and the agents on it, where the scene has it."""
    reach = recipe.settings.agent_height + recipe.settings.agent_radius
    return recipe.pose.bounds(tile._state.built.bounds[:, (0, 2, 1)]) + np.array([[-reach], [reach]])


def _gap(box: Floats, vertices: Floats) -> float:
    low, high = vertices.min(axis=0, initial=np.inf), vertices.max(axis=0, initial=-np.inf)
    return float(np.linalg.norm(np.maximum(np.maximum(low - box[1], box[0] - high), 0)))


def _run(work: Callable[[], None], future: "Future[None]", earlier: threading.Thread | None) -> None:
    """The future counts as running only during the commit, so that it can be cancelled until then."""
    try:
        _wait_for(earlier)
        work()
    except BaseException as error:
        with contextlib.suppress(InvalidStateError):  # it was cancelled
            future.set_exception(error)
    else:
        future.set_result(None)


def _is_idle(mesh: "NavMesh") -> bool:
    return mesh._rebaking is None or not mesh._rebaking.is_alive()


def _wait_for(thread: threading.Thread | None) -> None:
    if thread is not None and thread is not threading.current_thread():
        thread.join()
