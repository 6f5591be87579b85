"""`bake` and `bake_stages`, which check their arguments and run the voxel bake of `baking/voxel/`."""

import dataclasses
import difflib
import reprlib
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np

from navmesh.api.arguments import area_pairs
from navmesh.api.navmesh import NavMesh
from navmesh.api.options import BakeOverrides
from navmesh.baking.facing import find_reversed_floor, looks_z_up
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.recipe import Recipe
from navmesh.baking.voxel.stages import CellState, record_stages
from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.models.level import LevelFile, as_sources
from navmesh.geometry.bounds import as_bounds
from navmesh.geometry.frame import Frame
from navmesh.geometry.shapes import as_volume
from navmesh.pickling import Pickled
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints, PointLike, Progress
from navmesh.support.progress import check_progress, progress_bar

__all__ = ["BakeStages", "CellState", "bake", "bake_stages"]

_TALLEST_LEVEL = 65_535  # voxels, in Unity
_STAGES = ("voxels", "cells", "outlines")


def bake(
    level: Any,
    settings: BakeSettings | None = None,
    *,
    areas: Iterable[tuple[Any, int]] = (),
    bounds: Any = None,
    reachable_from: PointLike = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | bool | None = None,
    **overrides: Unpack[BakeOverrides],
) -> NavMesh:
    """Bakes a navmesh from 3D geometry, as Unity does.

    Args:
        level: A file, a trimesh mesh or scene, `(vertices, faces)`, a `Source`, or a list of those.
        settings: The agent and the voxel grid. The default is Unity's humanoid.
        areas: `(shape, area)` pairs. The floor inside each `Box`, `Cylinder` or `Prism` gets that area.
        bounds: `(low, high)`, two corners of a box. Only the ground inside is kept, cut with no margin. Geometry
            outside still blocks, so pieces baked with touching boxes join when they are added as tiles.
        reachable_from: One point or several. Only what they can reach, generated links included, is kept.
        workers: The number of threads. The default is one for each core. The mesh is the same for any number.
        executor: A `concurrent.futures.Executor` to bake the tiles on, in place of threads.
        progress: True to show a bar on stderr, or a function to call with `(done, total)` tiles, on this thread.
        **overrides: `BakeSettings` fields, which replace those of `settings`.

    Raises:
        EmptyMeshError: Nothing is walkable. The message gives the likely cause.
        InvalidInputError: An argument is wrong, or the bake would take absurd memory or time.

    Examples:
        >>> mesh = nm.bake(nm.levels.two_floors(), agent_radius=0.4)
        >>> mesh.is_reachable((2, 0, 2), (2, 3, 2))
        True
    """
    recipe = _recipe(settings, overrides, areas, reachable_from, workers, bounds)
    check_runners(workers, executor, progress)
    if isinstance(level, LevelFile):
        recipe = dataclasses.replace(recipe, file_options=level.options)
    sources = as_sources(level)
    mesh = _bake(recipe, sources, executor, progress)
    _warn_of_broken_rules(recipe.settings, sources, "up" in overrides)
    return mesh


def bake_stages(
    level: Any,
    settings: BakeSettings | None = None,
    *,
    within: Any = None,
    areas: Iterable[tuple[Any, int]] = (),
    bounds: Any = None,
    reachable_from: PointLike = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | bool | None = None,
    **overrides: Unpack[BakeOverrides],
) -> "BakeStages":
    """Returns the steps between a level and its navmesh, to look at. It works even when nothing is walkable.

    The arguments are those of `bake`, and `within`: a `Box`, `Cylinder` or `Prism` that keeps only the part of the
    level inside it. `reachable_from`, `workers`, `executor` and `progress` apply to the result's `mesh`.

    Examples:
        >>> floor, beam = ((0, -1, 0), (10, 0, 10)), ((4, 1.5, 0), (6, 2, 10))
        >>> nm.bake_stages(nm.levels.boxes([floor, beam])).state_at((5, 0, 5)).name
        'LOW_CEILING'
    """
    recipe = _recipe(settings, overrides, areas, reachable_from, workers, bounds)
    check_runners(workers, executor, progress)
    frame = Frame(recipe.settings.up)
    volume = None if within is None else as_volume(within, frame, "within")
    sources = as_sources(level)
    stages = record_stages(recipe.cut_into_tiles(sources), volume)
    _warn_of_broken_rules(recipe.settings, sources, "up" in overrides)
    return BakeStages(
        recipe.settings,
        frame.outward(stages.voxels),
        frame.outward(stages.cells),
        stages.states,
        stages.areas,
        [frame.outward(ring) for ring in stages.traced],
        [frame.outward(ring) for ring in stages.simplified],
        partial(_bake, recipe, sources, executor, progress),
    )


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class BakeStages(Pickled):
    """The steps of a bake, as `bake_stages` returns them. Points are in world units and the level's axes.

    Attributes:
        settings: The settings of the bake.
        voxels: The middles of the bottom and the top of each solid stack, one voxel wide, with shape (n, 2, 3).
        cells: The middle of each surface that was considered for standing on, with shape (m, 3).
        cell_states: A `CellState` for each cell.
        cell_areas: The area of each cell.
        traced_outlines: Closed rings of points round the walkable cells of each tile.
        outlines: The same rings once simplified. The mesh fills these.
    """

    settings: BakeSettings
    voxels: Floats
    cells: Floats
    cell_states: Ints
    cell_areas: Ints
    traced_outlines: list[Floats]
    outlines: list[Floats]
    _bake: partial[NavMesh]

    @cached_property
    def mesh(self) -> NavMesh:
        """The navmesh of the whole level, baked on first use."""
        return self._bake()

    def state_at(self, point: PointLike) -> CellState | None:
        """Returns the state of the cell in `point`'s column that is nearest in height, or None if it has no cell."""
        frame = Frame(self.settings.up)
        offsets = np.abs(frame.inward(self.cells) - frame.point(point, "point"))
        near = np.flatnonzero(offsets[:, :2].max(axis=1) <= self.settings.effective_voxel_size * 0.500001)
        return CellState(self.cell_states[near[offsets[near, 2].argmin()]]) if len(near) else None

    def plot(self, stage: str | None = None, ax: Any = None, *, height: float | None = None) -> Any:
        """Draws "voxels", "cells" or "outlines" from above, and returns the axes.

        With no `stage`, a new figure shows all three, and its three axes are returned. Where surfaces stack,
        each column shows its highest cell at or below `height`, or by default its lowest.
        """
        from navmesh.plot.stages import plot_stages

        if stage is None and ax is not None:
            raise InvalidInputError(f"ax takes one stage: name one of {', '.join(map(repr, _STAGES))}")
        chosen = _STAGES if stage is None else (checks.choice(stage, "stage", _STAGES),)
        axes = plot_stages(self, chosen, ax, None if height is None else checks.number(height, "height"))
        return axes if stage is None else axes[0]

    def __repr__(self) -> str:
        walkable = np.count_nonzero(self.cell_states == CellState.WALKABLE)
        return f"<BakeStages: {walkable:,} of {len(self.cells):,} cells are walkable>"


def _pack_stages(stages: BakeStages) -> tuple[Any, ...]:
    recipe, sources, *_ = stages._bake.args
    values = {name: value for name, value in vars(stages).items() if name not in ("settings", "_bake")}
    return recipe.to_data(), [vars(source) for source in sources], values


def _unpack_stages(recipe_data: Any, sources: list[Any], values: dict[str, Any]) -> BakeStages:
    stages, recipe = BakeStages.__new__(BakeStages), Recipe.from_data(recipe_data)
    bake_later = partial(_bake, recipe, [Source(**source) for source in sources], None, None)
    vars(stages).update(values, settings=recipe.settings, _bake=bake_later)
    return stages


FORMS = {"BakeStages": (_pack_stages, _unpack_stages)}


# Stored pickles of BakeStages name this function.
def _bake(
    recipe: Recipe, sources: list[Source], executor: Executor | None, progress: Progress | bool | None
) -> NavMesh:
    with progress_bar("Baking", False if progress is None else progress) as report:
        return NavMesh._from_data(recipe.bake(sources, executor=executor, progress=report))


def _recipe(
    settings: Any, overrides: Mapping[str, Any], areas: Any, reachable_from: Any, workers: Any, bounds: Any
) -> Recipe:
    """Checks the arguments of a bake, and returns them as a recipe."""
    if not isinstance(settings, BakeSettings | None):
        raise InvalidInputError(f"settings must be a BakeSettings, not {reprlib.repr(settings)}")
    check_setting_names(overrides)
    settings = dataclasses.replace(settings or BakeSettings(), **overrides)
    frame = Frame(settings.up)
    points = None if reachable_from is None else frame.points(reachable_from, "reachable_from")
    if points is not None and len(points) == 0:
        raise InvalidInputError("reachable_from has no points: pass None to keep everything")
    threads = None if workers is None else checks.integer(workers, "workers", minimum=1)
    volumes = tuple((as_volume(shape, frame, name), area) for shape, area, name in area_pairs(areas))
    return Recipe(settings, volumes, points, threads, bounds=as_bounds(bounds, frame))


def check_setting_names(overrides: Mapping[str, Any]) -> None:
    """Raises an error that suggests the right name, if a keyword is not a field of BakeSettings."""
    known = [field.name for field in dataclasses.fields(BakeSettings)]
    for name in overrides.keys() - known:
        similar = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean {similar[0]}?" if similar else f"the settings are {', '.join(known)}"
        raise InvalidInputError(f"bake has no setting {name!r}: {advice}")


def check_runners(workers: Any, executor: Any, progress: Any) -> None:
    """Checks the arguments that say how a bake is run."""
    if executor is not None and not isinstance(executor, Executor):
        raise InvalidInputError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__} "
            "(a Dask client gives one with client.get_executor())"
        )
    if executor is not None and workers is not None:
        raise InvalidInputError("give workers or executor, not both: an executor has its own workers")
    check_progress(progress)


def _warn_of_broken_rules(settings: BakeSettings, sources: list[Source], up_is_given: bool) -> None:
    """Warns of each of Unity's rules that a bake breaks, and of signs that the level is not as it was meant."""
    rules = settings.validation_report()
    if settings.up == "y" and not up_is_given and looks_z_up(sources):
        rules.append(
            "the level seems to have z up, but y is the default up axis, so its walls may be baked as floors: "
            "give up='z', or up='y' if that is right"
        )
    heights = np.concatenate([source.geometry[0][:, "xyz".index(settings.up)] for source in sources])
    if np.ptp(heights) > _TALLEST_LEVEL * settings.effective_voxel_size / 2:
        rules.append(
            f"the level is over {_TALLEST_LEVEL:,} voxels tall, which is Unity's limit: look for strays"
        )
    if (place := find_reversed_floor(sources, settings)) is not None:
        rules.append(
            f"a floor faces down near ({', '.join(f'{value:g}' for value in place)}), so it is not walked on, "
            "even if its material is double-sided: reverse the winding of its faces"
        )
    for rule in rules:
        warnings.warn(rule, NavMeshWarning, stacklevel=3)
