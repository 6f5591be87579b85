"""What the playground can open: how each kind of level is drawn, which sliders it has, and how it is built."""

import dataclasses
import math
import os
from collections.abc import Callable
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
from navmesh.crowd import Agent
from navmesh.errors import InvalidInputError
from navmesh.formats.kinds import HEIGHTMAP_KINDS, MODEL_KINDS, is_export, kind_of
from navmesh.formats.models.level import as_sources, read_sources
from navmesh.formats.reading import as_path
from navmesh.geometry.shapes import Box
from navmesh.scene import load_scene
from navmesh.support import checks
from navmesh.support.arrays import Floats, Progress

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
    """A positive number, to one significant digit."""
    return float(f"{value:.0e}")


class Level:
    """A ready mesh, which has no geometry behind it and nothing to set.

    Attributes:
        corners: (n, 3, dimensions): the triangles of the geometry that the mesh is built from.
        bounds: Two rows, in world units.
    """

    name: str
    up: str | None
    corners: Floats
    bounds: Floats
    settings: tuple[Setting, ...] = ()
    agent_types: tuple[str, ...] = ()  # to choose from, with the first choice first
    y_down = left_handed = False

    def __init__(self, name: str, mesh: NavMesh) -> None:
        self.name, self.up, self.bounds, self._mesh = name, mesh.up, mesh.bounds, mesh
        self.corners = np.zeros((0, 3, mesh.dimensions))
        self.y_down, self.left_handed = mesh.y_down, mesh.left_handed

    @property
    def span(self) -> float:
        """The diagonal of the bounds, in world units."""
        return math.dist(*self.bounds)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        """The mesh, with `values` in place of the level's own settings."""
        return self._mesh

    def advice(self, values: Values) -> list[str]:
        """What is unwise about these values, in words."""
        return []

    def agents_on(self, mesh: NavMesh) -> list[Agent]:
        """Those that the level starts with."""
        return []


class SceneLevel(Level):
    """A Unity scene, which has a ready mesh for each agent type."""

    def __init__(
        self, path: Path, agent_type: int | str | None = None, dimensions: int | None = None
    ) -> None:
        self._scene = scene = load_scene(path, bake_missing=True, dimensions=dimensions)
        first = scene._file.agent_type(agent_type)
        if first not in scene.meshes:
            raise InvalidInputError(
                f"{path} has no ground for the agent type {scene._file.type_name(first)!r}"
            )
        super().__init__(path.stem, scene.meshes[first])
        self._meshes = {scene._file.type_name(each): scene.meshes[each] for each in (first, *scene.meshes)}
        self.agent_types, bounds = (
            tuple(self._meshes),
            np.vstack([mesh.bounds for mesh in self._meshes.values()]),
        )
        self.bounds = np.array([bounds.min(axis=0), bounds.max(axis=0)])
        if self.up:
            solids = [each.geometry[0][each.geometry[1]] for each in as_sources(scene.sources(first))]
            self.corners = np.concatenate([self.corners, *solids])

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return self._meshes[values.get("agent_type", self.agent_types[0])]

    def agents_on(self, mesh: NavMesh) -> list[Agent]:
        return [agent for agent in self._scene.agents if agent.mesh is mesh]


class FlatLevel(Level):
    """A 2D level. Its geometry is the floor, which is its mesh for an agent of no size."""

    def __init__(self, name: str, build: Callable[..., NavMesh], options: Values) -> None:
        radius = checks.distance(options.get("agent_radius", 0), "agent_radius")
        self._build = partial(build, **options)
        floor = self._build(agent_radius=0)
        super().__init__(name, floor)
        self.corners = corners_of(floor)
        widest = max(4 * radius, round_number(self.span / 40))
        self.settings = (Setting("agent_radius", radius, 0, widest),)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return self._build(**values)


class SolidLevel(Level):
    """3D geometry, which is baked."""

    def __init__(self, name: str, level: Any, options: Values) -> None:
        fields = {field.name for field in dataclasses.fields(BakeSettings)}
        given = options.get("settings") or BakeSettings()
        self._settings = dataclasses.replace(given, **{key: options[key] for key in options.keys() & fields})
        self._options = {key: options[key] for key in options.keys() - fields - {"settings"}}
        self._sources = as_sources(level)
        if not any(len(source.geometry[1]) for source in self._sources):
            raise InvalidInputError("the level has no faces")
        self.name, self.up = name, self._settings.up
        self.corners = np.concatenate([source.geometry[0][source.geometry[1]] for source in self._sources])
        self.bounds = np.array([self.corners.min(axis=(0, 1)), self.corners.max(axis=(0, 1))])
        self.settings = _bake_sliders(self._settings)

    def build(self, values: Values, progress: Progress | None = None) -> NavMesh:
        return bake(self._sources, self._with(values), progress=progress, **self._options)

    def advice(self, values: Values) -> list[str]:
        return self._with(values).validation_report()

    def window(self, values: Values, focus: Floats | None) -> Box | None:
        """The part round `focus` whose stages are shown, or None where the whole level is small enough."""
        side = STAGE_WINDOW * self._with(values).effective_voxel_size
        extent, is_up = np.ptp(self.bounds, axis=0), np.array(list("xyz")) == self.up
        if extent[~is_up].prod() <= side**2:
            return None
        middle = self.bounds.mean(axis=0)
        center = middle if focus is None else np.where(is_up, middle, focus)
        return Box(center, np.where(is_up, extent + side, side))

    def stages(self, values: Values, window: Box | None) -> BakeStages:
        """The steps of the bake."""
        return bake_stages(self._sources, self._with(values), within=window, **self._options)

    def _with(self, values: Values) -> BakeSettings:
        automatic: Values = {"voxel_size": None} if values.get("voxel_size") == 0 else {}
        return dataclasses.replace(self._settings, **values | automatic)


def corners_of(mesh: NavMesh, *, detail: bool = False) -> Floats:
    """A mesh's triangles as (n, 3, dimensions)."""
    vertices, triangles, _ = mesh.calculate_triangulation(detail)
    return vertices[triangles]


def as_level(level: Any, options: Values) -> Level:
    """Open a file, a NavMesh, shapely ground or anything that `bake` takes. None is the first demo."""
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
    """One of the generated levels, for an agent that fits its doors."""
    geometry = getattr(levels, checks.choice(name, "demo", DEMOS))()
    options = options if "settings" in options else {"agent_radius": 0.3, **options}
    return (_ground_level if isinstance(geometry, shapely.Geometry) else SolidLevel)(name, geometry, options)


def _ground_level(name: str, ground: shapely.Geometry, options: Values) -> Level:
    for key in options.keys() - {"agent_radius", "areas"}:
        raise InvalidInputError(f"{key} does not apply to a 2D level: it takes agent_radius and areas")
    return FlatLevel(name, partial(from_polygons, ground), options)


def _bake_sliders(settings: BakeSettings) -> tuple[Setting, ...]:
    """The ranges follow the agent's size, so they suit a level in any unit."""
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
