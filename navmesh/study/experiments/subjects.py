"""The levels that experiments run on, the built-in ones among them, and how an experiment chooses its level."""

import contextlib
import copy
import dataclasses
import enum
import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh import levels
from navmesh.api.baking import bake
from navmesh.api.building import from_polygons
from navmesh.api.heightmaps import from_heightmap
from navmesh.api.navmesh import NavMesh
from navmesh.errors import NavMeshError
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.plot.mesh import floors_stack, ground_view
from navmesh.query.filters import QueryFilter
from navmesh.study.experiments.finding import Finding, listed
from navmesh.study.measuring import least_seconds
from navmesh.support.arrays import Floats, PointLike
from navmesh.support.words import rough

_USUAL_CELLS = 64**2
_ASSUMED_RADIUS = 0.4  # cells, so that the agent fits a corridor of one cell
_QUERY_WORK = 30_000_000  # the most queries × triangles for an experiment
_SLOW_SEARCH = 40  # how many times as long an exact search takes on slopes, or over unequal costs

AT_ONE_COST = QueryFilter(area_costs={area: 1 for area in range(AREA_COUNT) if area != NOT_WALKABLE})


class Unsuitable(Exception):
    """An experiment cannot run on a level. The message completes a sentence that begins with the level's name."""


class Kind(enum.Enum):
    """What a level is made of, which decides how its mesh can be made again."""

    PLAN = enum.auto()  # 2D polygons or tiles
    MODEL = enum.auto()  # 3D geometry
    SCENE = enum.auto()  # a Unity scene
    HEIGHTMAP = enum.auto()
    FINISHED = enum.auto()  # a navmesh, without the level that it came from


class Tiling(NamedTuple):
    """Where the square tiles of a tile map lie."""

    size: float
    origin: PointLike = (0, 0)


@dataclasses.dataclass
class Subject:
    """A level, with its mesh and the means to make that again."""

    name: str
    kind: Kind
    build: Callable[..., NavMesh]  # its keywords replace the level's own settings
    tiling: Tiling | None = None
    read_solids: Callable[[], Any] | None = None  # a scene's geometry, for `bake`
    is_given: bool = False
    baked_by_unity: bool = False

    @cached_property
    def mesh(self) -> NavMesh:
        """The level's mesh. Experiments share it, so they edit only copies."""
        return self.build()

    @cached_property
    def build_seconds(self) -> float:
        """The time to build the mesh, which includes reading its file."""
        return least_seconds(self.build, 1 if self.is_given else 2)

    @cached_property
    def island(self) -> int:
        """The largest island, where all queries are made."""
        areas = self.mesh.island_areas()
        return max(areas, key=areas.__getitem__)

    @cached_property
    def triangles(self) -> Floats:
        """The corners of the largest island's triangles, at their true heights."""
        corners = corners_of(self.mesh, detail=True)
        return corners[self.mesh.islands_at(corners.mean(axis=1)) == self.island]

    @cached_property
    def is_level(self) -> bool:
        """Whether the largest island has no slope or step worth the name."""
        return bool(np.ptp(heights_of(self.mesh, self.triangles)) < 0.01 * self.cell_size)

    @cached_property
    def cell_size(self) -> float:
        """The side of a tile. For other levels, one that gives about 64 × 64 cells, or two for each triangle."""
        if self.tiling:
            return self.tiling.size
        cells = max(_USUAL_CELLS, 2 * self.mesh.triangle_count)
        return 2.0 ** round(math.log2(self.mesh.island_areas()[self.island] / cells) / 2)

    @property
    def agent_radius(self) -> float:
        """The mesh's agent radius or, if it has none, one that suits the level's size."""
        return self.mesh.agent_radius or _ASSUMED_RADIUS * self.cell_size

    @cached_property
    def agent_mesh(self) -> NavMesh:
        """The mesh for `agent_radius`."""
        return self.mesh if self.mesh.agent_radius else self.mesh_for(self.agent_radius)

    @cached_property
    def bare_mesh(self) -> NavMesh:
        """The mesh of a 2D level with no margin round its walls."""
        return self.build(agent_radius=0) if self.mesh.agent_radius else self.mesh

    def agent_note(self) -> str:
        """Returns a sentence that owns up to an assumed agent radius, or nothing."""
        if self.mesh.agent_radius:
            return ""
        return f"The level has no agent radius, so one of {rough(self.agent_radius)} was assumed."

    def mesh_for(self, radius: float) -> NavMesh:
        """Builds a mesh for a wider agent. A finished mesh has lost its walls, so its own ground is shrunk."""
        mesh = self.mesh
        if self.kind is not Kind.FINISHED:
            return self.build(agent_radius=radius)
        if mesh.up is None:
            return from_polygons(mesh.to_shapely(), agent_radius=radius - mesh.agent_radius)
        height, voxel = mesh.agent_height or 4 * radius, radius / 6
        return bake(
            mesh.calculate_triangulation(detail=True)[:2],
            up="y" if mesh.up == "y" else "z",
            agent_radius=max(0, radius - mesh.agent_radius - voxel),  # a ledge loses one voxel more
            agent_height=height,
            step_height=height / 2,
            max_slope=60,  # stairs have become ramps
            voxel_size=voxel,
        )

    def plain_copy(self) -> NavMesh:
        """Returns a copy of the mesh with its links off, since a grid has none."""
        return without_links(copy.deepcopy(self.mesh))

    def queries(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """Returns random starts and goals on the largest island."""
        return random_trips(self.mesh, count, seed)

    def affordable(self, count: int, *, unequal_costs: bool = False) -> int:
        """Returns `count`, or a smaller number of queries where exact searches are slow."""
        work = len(self.triangles) * (_SLOW_SEARCH if unequal_costs or not self.is_level else 1)
        return min(count, max(10, _QUERY_WORK // work // 10 * 10))

    def check_upright(self) -> None:
        """Refuses a level whose ground cannot be seen from above, such as a Unity surface on its side."""
        if (
            shapely.area(shapely.polygons(ground_view(self.triangles, self.mesh.up))).sum()
            < 0.5 * self.mesh.island_areas()[self.island]
        ):
            raise Unsuitable("has its largest island on a wall, which cannot be mapped from above")

    def one_floor(self) -> Floats:
        """Returns `triangles` or, where floors lie over one another, those of the largest floor."""
        self.check_upright()
        corners, mesh = self.triangles, self.mesh
        faces = np.arange(3 * len(corners)).reshape(-1, 3)
        if not floors_stack((corners.reshape(len(faces) * 3, -1), faces, faces[:, 0]), mesh.up):
            return corners
        heights, reach = heights_of(mesh, corners).mean(axis=1), (mesh.agent_height or self.cell_size) / 2
        bands = ((heights - heights.min()) // (reach / 2)).astype(int)
        largest = np.bincount(bands, shapely.area(shapely.polygons(ground_view(corners, mesh.up)))).argmax()
        return corners[abs(heights - np.median(heights[bands == largest])) <= reach]


def built_in_subjects(seed: int) -> list[Subject]:
    """Returns the levels that are studied when none is given."""
    rooms, hills = levels.rooms(seed=seed), levels.hills(seed=seed)
    return [
        built_in_plan("rooms", rooms, Tiling(1)),
        built_in_plan("rooms, radius 0.4", rooms, Tiling(1), agent_radius=0.4),
        built_in_plan("open field", levels.open_field(seed=seed)),
        built_in_plan("maze", levels.maze(seed=seed), Tiling(1)),
        built_in_plan("maze with loops", levels.maze(loops=30, seed=seed), Tiling(1)),
        built_in_plan("clutter", levels.clutter(seed=seed), Tiling(1)),
        Subject("hills", Kind.HEIGHTMAP, partial(from_heightmap, hills, 2)),
        Subject(
            "two floors", Kind.MODEL, partial(bake, levels.two_floors(), agent_radius=0.3, step_height=0.4)
        ),
    ]


def built_in_plan(name: str, ground: Any, tiling: Tiling | None = None, agent_radius: float = 0) -> Subject:
    """Makes a subject of 2D ground."""
    return Subject(name, Kind.PLAN, partial(from_polygons, ground, agent_radius=agent_radius), tiling)


def on_first_that_suits(
    subjects: list[Subject], measure: Callable[[Subject], Finding], stand_in: Subject
) -> Finding:
    """Runs an experiment on the first given level that suits it, or else on a built-in one, and says which."""
    reasons = []
    for subject in subjects:
        if subject.is_given:
            try:
                finding = measure(subject)
            except Unsuitable as reason:
                reasons.append(f"{subject.name} {reason}")
            else:
                first = ", the first of your levels that suits it" * (len(subjects) > 1)
                return _with_source(finding, f"Measured on {subject.name}{first}.")
    because = f", because {'; and '.join(reasons)}" * bool(reasons)
    finding = _with_source(measure(stand_in), f"Measured on a built-in level ({stand_in.name}){because}.")
    return dataclasses.replace(finding, used_stand_in=bool(reasons))


def source_of(subjects: list[Subject]) -> str:
    """Returns a sentence that names the levels, and says which are built in and which Unity baked."""
    names = "; ".join(subject.name for subject in subjects)
    if not subjects[0].is_given:
        return f"Measured on the built-in levels ({names})."
    theirs, ours = ([one.name for one in subjects if one.baked_by_unity == side] for side in (True, False))
    parts = [f"Unity's own meshes ({listed(theirs)})"] * bool(theirs) + [listed(ours)] * bool(ours)
    return f"Measured on {' and on '.join(parts)}."


@contextlib.contextmanager
def unsuitable_if_it_fails(what: str) -> Iterator[None]:
    """Turns an error from building a level's mesh in another way into `Unsuitable`."""
    try:
        yield
    except NavMeshError as error:
        raise Unsuitable(f"cannot be {what} ({error})") from None


def without_links(mesh: NavMesh) -> NavMesh:
    """Switches off all of a mesh's links, and returns it."""
    with mesh.editing():
        for link in mesh.links:
            link.active = False
    return mesh


def random_trips(mesh: NavMesh, count: int, seed: int) -> tuple[Floats, Floats]:
    """Returns random starts and goals on a mesh's largest island."""
    areas = mesh.island_areas()
    points = mesh.random_points(2 * count, seed=seed, island=max(areas, key=areas.__getitem__))
    return points[:count], points[count:]


def corners_of(mesh: NavMesh, *, detail: bool = False) -> Floats:
    """Returns the three corners of each of a mesh's triangles."""
    vertices, triangles, _ = mesh.calculate_triangulation(detail)
    return vertices[triangles]


def heights_of(mesh: NavMesh, points: Floats) -> Floats:
    """Returns the heights of points in a mesh's axes. In 2D they are 0."""
    return np.zeros(points.shape[:-1]) if mesh.up is None else points[..., "xyz".index(mesh.up)]


def lifted(mesh: NavMesh, ground: Floats, heights: Any = 0) -> Floats:
    """Returns points in a mesh's axes, given their places from above and their heights."""
    return ground if mesh.up is None else np.insert(ground, "xyz".index(mesh.up), heights, axis=-1)


def _with_source(finding: Finding, source: str) -> Finding:
    return dataclasses.replace(finding, source=f"{source} {finding.source}".strip())
