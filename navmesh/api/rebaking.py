"""Bakes a mesh's ground again for `NavMesh.rebake`, at once or on a thread of its own.

A mesh from `bake` has one recipe, for its first tile. A mesh from a Unity scene has one for each surface, and the
level's objects are shared out among those.
"""

import contextlib
import dataclasses
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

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
from navmesh.world.world import World

# The thread of each world's latest rebake in the background, which the next one waits for.
_latest_threads: WeakKeyDictionary[World, threading.Thread] = WeakKeyDictionary()


# Pickled meshes name this class and its fields.
class SurfaceRecipe(NamedTuple):
    """How one surface was baked."""

    recipe: Recipe
    name: str = ""
    place: int = 0  # its index among a scene's surfaces of one agent type


class _LevelItem(NamedTuple):
    """One item of the list that the caller gave as the level."""

    sources: list[Source]
    surfaces: tuple[int, ...] | None  # if it is from a scene, the indices of the surfaces that collected it


def rebake(
    world: World,
    scene_recipes: dict[Tile, SurfaceRecipe],
    agent_type: int | None,
    level: Any,
    background: bool,
) -> Future[None] | None:
    """Rebakes a world from `level`, after any rebakes that were asked for earlier.

    `scene_recipes` and `agent_type` are those of a Unity scene's mesh, and otherwise empty and None. The recipes are
    replaced in place by those of the new bake.
    """
    file_options = next(iter(_recipes_of(world, scene_recipes).values())).recipe.file_options
    earlier = _latest_threads.get(world)
    if world.is_editing and (background or (earlier and earlier.is_alive())):
        raise InvalidInputError(
            "a rebake in the background is a commit of its own: keep it outside editing()"
        )
    # Arrays are copied now, since the caller may go on to change them. A file is read when its turn comes.
    read_level = partial(_items_of, level, agent_type, file_options)
    items = None if isinstance(level, str | os.PathLike) else read_level()
    future: Future[None] = Future()

    def work() -> None:
        _rebake(world, scene_recipes, read_level() if items is None else items, future)

    if not background:
        _wait_for(_latest_threads.get(world))
        work()
        return None
    with world.edit_lock:
        # An exit that ended the thread in the middle of a kernel could crash, so it is no daemon.
        thread = threading.Thread(
            target=_run, args=(work, future, _latest_threads.get(world)), name="navmesh rebake"
        )
        thread.start()
        _latest_threads[world] = thread
    return future


def bake_surfaces(
    jobs: Sequence[tuple[Recipe, Sequence[Source]]], executor: Executor | None, progress: Progress
) -> list[NavMeshData | EmptyMeshError]:
    """Bakes each `(recipe, sources)` job, and returns its data or the reason that it has no ground.

    It raises that error if no job has any ground. `progress` counts the tiles of all jobs together.
    """
    results: list[NavMeshData | EmptyMeshError] = []
    earlier_tiles = current_tiles = 0

    def report(done: int, total: int) -> None:
        nonlocal current_tiles
        current_tiles = total
        progress(earlier_tiles + done, earlier_tiles + total)

    for recipe, sources in jobs:
        try:
            results.append(recipe.bake(sources, executor=executor, progress=report))
        except EmptyMeshError as error:
            results.append(error)
        earlier_tiles, current_tiles = earlier_tiles + current_tiles, 0
    if all(isinstance(result, EmptyMeshError) for result in results):
        raise results[0]  # type: ignore[misc]
    return results


def _rebake(
    world: World, scene_recipes: dict[Tile, SurfaceRecipe], level: list[_LevelItem], future: Future[None]
) -> None:
    """Bakes every surface, and then swaps in the new ground in one commit, unless `future` was cancelled."""

    def stop_if_cancelled(done: int, total: int) -> None:
        if future.cancelled():
            future.set_running_or_notify_cancel()  # this wakes those who wait for it
            raise CancelledError

    recipes = _recipes_of(world, scene_recipes)
    shares = _sources_by_tile(level, recipes, bool(scene_recipes))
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
            placing.replace_tile(world, tile, flattened(data) if world.frame.up is None else data)
    if scene_recipes:
        scene_recipes.update(
            {tile: recipes[tile]._replace(recipe=data.recipe) for tile, data in baked.items()}
        )
    if bare := [quoted(each.name) for tile, each in recipes.items() if tile not in baked]:
        message = (
            f"the level has no ground for {', '.join(bare)}, so what was there stays: remove it if it is gone"
        )
        warnings.warn(message, NavMeshWarning, stacklevel=5)


def _recipes_of(world: World, scene_recipes: dict[Tile, SurfaceRecipe]) -> dict[Tile, SurfaceRecipe]:
    """Returns the recipe of each tile that a rebake replaces, or raises an error if there is none."""
    recipes = {tile: recipe for tile, recipe in scene_recipes.items() if tile._is_present}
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


def _items_of(level: Any, agent_type: int | None, options: Mapping[str, Any] | None) -> list[_LevelItem]:
    """Reads a level. A model's file is read with the `options` that `load` first read it with."""
    if isinstance(level, str | os.PathLike) and Path(level).suffix.lower() in UNITY_SCENE_SUFFIXES:
        scene = SceneFile([Path(level)])
        with scene.reporting():
            level = collect_sources(scene.surfaces.get(scene.agent_type(agent_type), []))
    if not (isinstance(level, list | tuple) and any(isinstance(item, SceneSource) for item in level)):
        return [_LevelItem(as_sources(level, options=options), None)]
    return [
        _LevelItem(
            as_sources(item, f"level[{index}]"), item.surfaces if isinstance(item, SceneSource) else None
        )
        for index, item in enumerate(level)
    ]


def _sources_by_tile(
    level: list[_LevelItem], recipes: dict[Tile, SurfaceRecipe], is_from_scene: bool
) -> dict[Tile, list[Source]]:
    """Returns the sources that each tile is baked from.

    A scene's source goes to the surfaces that collected it. Any other goes to those that it is nearest to.
    """
    if len(recipes) == 1 and not is_from_scene:
        return {tile: [source for item in level for source in item.sources] for tile in recipes}
    boxes = {tile: _box_in_level(tile, each.recipe) for tile, each in recipes.items()}
    shares: dict[Tile, list[Source]] = {tile: [] for tile in recipes}
    for sources, surfaces in level:
        for source in sources:
            if surfaces is None:
                gaps = {tile: _distance_to_box(box, source.geometry[0]) for tile, box in boxes.items()}
                takers = [tile for tile, gap in gaps.items() if gap == min(gaps.values())]
            else:
                takers = [tile for tile, each in recipes.items() if each.place in surfaces]
            for tile in takers:
                shares[tile].append(source)
    return shares


def _box_in_level(tile: Tile, recipe: Recipe) -> Floats:
    """Returns the box round a tile's ground and the agents on it, in the scene's coordinates."""
    reach = recipe.settings.agent_height + recipe.settings.agent_radius
    return recipe.pose.bounds(tile._state.built.bounds[:, (0, 2, 1)]) + np.array([[-reach], [reach]])


def _distance_to_box(box: Floats, vertices: Floats) -> float:
    low, high = vertices.min(axis=0, initial=np.inf), vertices.max(axis=0, initial=-np.inf)
    return float(np.linalg.norm(np.maximum(np.maximum(low - box[1], box[0] - high), 0)))


def _run(work: Callable[[], None], future: Future[None], earlier: threading.Thread | None) -> None:
    """Does a rebake on its own thread, and puts the outcome in `future`.

    The future counts as running only during the commit, so that it can be cancelled until then.
    """
    try:
        _wait_for(earlier)
        work()
    except BaseException as error:
        with contextlib.suppress(InvalidStateError):  # it was cancelled
            future.set_exception(error)
    else:
        future.set_result(None)


def _wait_for(thread: threading.Thread | None) -> None:
    if thread is not None and thread is not threading.current_thread():
        thread.join()
