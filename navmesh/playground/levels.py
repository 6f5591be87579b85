"""The kinds of level that the playground opens. Each gives its geometry, its sliders, and a way to build its mesh."""

import contextlib
import dataclasses
import math
import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh import levels
from navmesh.api.baking import BakeStages, bake, bake_stages
from navmesh.api.building import from_polygons
from navmesh.api.files import load
from navmesh.api.navmesh import NavMesh
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.crowd import Agent
from navmesh.errors import InvalidInputError, NavMeshWarning
from navmesh.formats.kinds import HEIGHTMAP_KINDS, MODEL_KINDS, is_export, kind_of
from navmesh.formats.models.level import as_sources, read_sources
from navmesh.formats.reading import as_path
from navmesh.geometry.shapes import Box
from navmesh.scene import load_scene
from navmesh.support import checks
from navmesh.support.arrays import Floats, Progress
from navmesh.world.ground import Surface

DEMOS = ("two_floors", "rooms", "maze", "clutter", "open_field", "u_trap")
STAGE_WINDOW = 400  # voxels along a side; a browser cannot draw the stages of much more

Values = dict[str, Any]


class Setting(NamedTuple):
    """A value that the page can change: a slider from `low` to `high`, or a checkbox for a bool."""

    name: str
    value: Any
    low: float = 0
    high: float = 0
    hint: str | None = None

    @property
    def step(self) -> float:
        """A power of ten that gives the slider between 30 and 300 stops."""
        return 10.0 ** math.floor(math.log10((self.high - self.low) / 30))


def round_number(value: float) -> float:
    """Rounds a positive number to one significant digit."""
    return float(f"{value:.0e}")


@contextlib.contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Takes the block's `NavMeshWarning`s for the page, and lists them once it ends. Others are raised as usual."""
    messages: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NavMeshWarning)
            yield messages
    finally:
        for each in caught:
            if issubclass(each.category, NavMeshWarning):
                messages.append(str(each.message))
            else:
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


class Level:
    """A ready mesh, which has no geometry behind it and nothing to set. The other kinds of level extend it.

    Attributes:
        bounds: The lowest and the highest coordinates, as two rows in world units.
        path: The file that it was read from, if any.
        warnings: What reading that file warned of.
        settings: The values that the page can change.
        agent_types: The names of those that it has a mesh for. The first is shown first.
        agents: Those that it starts with.
    """

    name: str
    up: str | None
    agent_height: float
    bounds: Floats
    path: Path | None = None
    warnings: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    agent_types: tuple[str, ...] = ()
    agents: tuple[Agent, ...] = ()
    y_down = left_handed = False

    def __init__(self, name: str, mesh: NavMesh) -> None:
        self.name, self.up, self.bounds, self._mesh = name, mesh.up, mesh.bounds, mesh
        self.agent_height, self.y_down, self.left_handed = mesh.agent_height, mesh.y_down, mesh.left_handed
        self._corners = np.zeros((0, 3, mesh.dimensions))

    @property
    def span(self) -> float:
        """The diagonal of the bounds, in world units."""
        return math.dist(*self.bounds)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        """Returns the mesh, with `values` in place of the level's own settings."""
        return self._mesh

    def geometry(self, mesh: NavMesh | None) -> Floats:
        """Returns the (n, 3, dimensions) triangles that one of its meshes was built from, where they are now."""
        return self._corners


class SceneLevel(Level):
    """A Unity scene, which has a ready mesh for each agent type."""

    def __init__(
        self, path: Path, agent_type: int | str | None = None, dimensions: int | None = None
    ) -> None:
        scene = load_scene(path, bake_missing=True, dimensions=dimensions)
        first = scene._file.agent_type(agent_type)
        if first not in scene.meshes:
            raise InvalidInputError(
                f"{path} has no ground for the agent type {scene._file.type_name(first)!r}"
            )
        super().__init__(path.stem, scene.meshes[first])
        self._meshes = {scene._file.type_name(each): scene.meshes[each] for each in (first, *scene.meshes)}
        self.agent_types, self.agents = tuple(self._meshes), scene.agents
        bounds = np.vstack([mesh.bounds for mesh in self._meshes.values()])
        self.bounds = np.array([bounds.min(axis=0), bounds.max(axis=0)])
        self._parts = {
            mesh: _parts_by_surface(mesh, scene.sources(agent_type)) if self.up else {}
            for agent_type, mesh in scene.meshes.items()
        }

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return self._meshes[values.get("agent_type", self.agent_types[0])]

    def geometry(self, mesh: NavMesh | None) -> Floats:
        parts = self._parts[mesh or self._mesh].items()
        placed = [points if surface is None else surface.to_world(points) for surface, points in parts]
        return np.concatenate([self._corners, *(points.reshape(-1, 3, 3) for points in placed)])


def _parts_by_surface(mesh: NavMesh, sources: list[Any]) -> dict[Surface | None, Floats]:
    """Returns the corners of a scene's geometry, in the coordinates of the surface that collects each object.

    An object that several surfaces collect belongs to none of them, and stays in the world's coordinates.
    """
    surfaces = {(recipe.place,): tile._owner for tile, recipe in (mesh._recipes or {}).items()}
    groups: dict[Surface | None, list[Source]] = {}
    for source in sources:
        groups.setdefault(surfaces.get(source.surfaces), []).append(source)
    parts = {surface: _corners_of(as_sources(group)).reshape(-1, 3) for surface, group in groups.items()}
    return {
        surface: points if surface is None else surface.to_local(points) for surface, points in parts.items()
    }


class FlatLevel(Level):
    """A 2D level. Its geometry is the floor, which is its mesh for an agent of no size."""

    def __init__(self, name: str, build: Callable[..., NavMesh], options: Values) -> None:
        radius = checks.distance(options.get("agent_radius", 0), "agent_radius")
        self._build = partial(build, **options)
        floor = self._build(agent_radius=0)
        super().__init__(name, floor)
        vertices, triangles, _ = floor.calculate_triangulation()
        self._corners = vertices[triangles]
        widest = max(4 * radius, round_number(self.span / 40))
        self.settings = (Setting("agent_radius", radius, 0, widest),)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return self._build(**values)


class SolidLevel(Level):
    """A level of 3D geometry, which is baked."""

    def __init__(self, name: str, level: Any, options: Values) -> None:
        fields = {field.name for field in dataclasses.fields(BakeSettings)}
        given = options.get("settings") or BakeSettings()
        self._settings = dataclasses.replace(given, **{key: options[key] for key in options.keys() & fields})
        self._options = {key: options[key] for key in options.keys() - fields - {"settings"}}
        self._sources = as_sources(level)
        if not any(len(source.geometry[1]) for source in self._sources):
            raise InvalidInputError("the level has no faces")
        self.name, self.up, self.agent_height = name, self._settings.up, self._settings.agent_height
        self._corners = _corners_of(self._sources)
        self.bounds = np.array([self._corners.min(axis=(0, 1)), self._corners.max(axis=(0, 1))])
        self.settings = _bake_sliders(self._settings)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return bake(self._sources, self._settings_with(values), progress=progress, **self._options)

    def window(self, values: Values, focus: Floats | None) -> Box | None:
        """Returns the part round `focus` whose stages are shown, or None where the whole level is small enough."""
        side = STAGE_WINDOW * self._settings_with(values).effective_voxel_size
        extent, is_up = np.ptp(self.bounds, axis=0), np.array(list("xyz")) == self.up
        if extent[~is_up].prod() <= side**2:
            return None
        middle = self.bounds.mean(axis=0)
        center = middle if focus is None else np.where(is_up, middle, focus)
        return Box(center, np.where(is_up, extent + side, side))

    def stages(self, values: Values, window: Box | None, corners: Floats | None = None) -> BakeStages:
        """Returns the steps of the bake, for the whole level or for only the triangles given as `corners`."""
        level: Any = self._sources
        if corners is not None:
            level = corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)
        with recorded_warnings():  # The bake itself has given them.
            return bake_stages(level, self._settings_with(values), within=window, **self._options)

    def _settings_with(self, values: Values) -> BakeSettings:
        automatic: Values = {"voxel_size": None} if values.get("voxel_size") == 0 else {}
        return dataclasses.replace(self._settings, **values | automatic)


def _corners_of(sources: list[Source]) -> Floats:
    return np.concatenate([source.geometry[0][source.geometry[1]] for source in sources])


def as_level(level: Any, options: Values) -> Level:
    """Opens a file, a NavMesh, shapely ground or anything that `bake` takes. None is the first demo."""
    if level is None:
        return demo_level(DEMOS[0], options)
    if isinstance(level, Level | NavMesh):
        if options:
            raise InvalidInputError(f"{min(options)} does not apply to a mesh that is already built")
        return level if isinstance(level, Level) else Level("mesh", level)
    if isinstance(level, shapely.Geometry):
        return _ground_level("level", level, options)
    if not isinstance(level, str | os.PathLike):
        return SolidLevel("level", level, options)
    path = as_path(level)
    with recorded_warnings() as messages:
        opened = _open_file(path, options)
    opened.path, opened.warnings = path, tuple(messages)
    return opened


def _open_file(path: Path, options: Values) -> Level:
    kind = kind_of(path, options)
    if kind in MODEL_KINDS and not options.get("baked") and (options or not is_export(path)):
        reading = {key: options[key] for key in options.keys() & {"area_by_name", "exclude", "scale"}}
        baking = {key: options[key] for key in options.keys() - reading.keys() - {"baked"}}
        return SolidLevel(path.stem, read_sources(path, **reading), baking)
    if kind == "Unity scene" and options.keys() <= {"agent_type", "dimensions"}:
        return SceneLevel(path, **options)
    if kind in (*MODEL_KINDS, *HEIGHTMAP_KINDS, "navmesh", "Unity", "Unity scene", "Detour"):
        return Level(path.stem, load(path, **options))
    return FlatLevel(path.stem, partial(load, path), options)


def demo_level(name: str, options: Values) -> Level:
    """Returns one of the generated levels, for an agent that fits its doors."""
    geometry = getattr(levels, checks.choice(name, "demo", DEMOS))()
    options = options if "settings" in options else {"agent_radius": 0.3, **options}
    return (_ground_level if isinstance(geometry, shapely.Geometry) else SolidLevel)(name, geometry, options)


def _ground_level(name: str, ground: shapely.Geometry, options: Values) -> Level:
    for key in options.keys() - {"agent_radius", "areas"}:
        raise InvalidInputError(f"{key} does not apply to a 2D level: it takes agent_radius and areas")
    return FlatLevel(name, partial(from_polygons, ground), options)


def _bake_sliders(settings: BakeSettings) -> tuple[Setting, ...]:
    """Returns the sliders of a 3D bake. Their ranges follow the agent's size, so they suit a level in any unit."""
    radius, height = settings.agent_radius or settings.effective_voxel_size, settings.agent_height

    def slider(name: str, low: float, high: float, hint: str) -> Setting:
        value = getattr(settings, name) or 0
        return Setting(name, value, min(low, value), max(high, value), hint)

    return (
        slider("agent_radius", round_number(radius / 3), round_number(6 * radius), "Clearance from walls"),
        slider("agent_height", round_number(height / 4), round_number(3 * height), "Least headroom"),
        slider("max_slope", 0, 60, "Steepest walkable slope, in degrees"),
        slider("step_height", 0, height, "Tallest step"),
        slider("voxel_size", 0, round_number(2 * radius), "0 is a third of the radius"),
        slider("min_region_area", 0, round_number(5 * height**2), "Smaller islands are dropped"),
        slider("drop_height", 0, round_number(5 * height), "Tallest ledge that gets a link down"),
        slider("jump_distance", 0, round_number(5 * height), "Widest gap that gets a link across"),
        Setting("height_mesh", settings.height_mesh, hint="Keep true heights on stairs"),
    )
