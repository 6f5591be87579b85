"""Runs NavMesh's queries other than paths: samples, rays, edges, moves, islands, containment and random points.

Most go through one kernel in `query/probes.py`. It takes a *question*, such as RAY, and rows of two inner
points, and writes a row of numbers for each. `ask` and `ask_all` call it, and `as_hit` and `as_hits` convert its
rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.api.results import Hit, Hits
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.layout import to_local
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import place_in_world, surface_of
from navmesh.query import probes
from navmesh.query.containment import are_on_mesh
from navmesh.query.filters import Filter, QueryFilter
from navmesh.query.probes import answer_for_point
from navmesh.query.random_points import scatter, scatter_near, snap_to_island, triangles_near
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.support import checks
from navmesh.support.arrays import Bools, Floats, PointLike
from navmesh.world.world import World

MAX_RANDOM_POINTS = 5 * 10**7
_CHUNK_SIZES = 256, 16384


def ask(
    world: World,
    question: int,
    row: tuple[float, ...],
    query_filter: QueryFilter | None,
    reach: float | None = None,
    island: int | None = None,
) -> list[float]:
    """Returns the answer to one row of six inner coordinates. `reach` is the snap distance unless it is given."""
    workspace = world.workspaces.mine()
    with workspace.lock:  # world.reading(), at less cost
        try:
            if world.undo:
                world.recover()
            workspace.fit(world.mesh)
            filter, workspace.probe_row[0] = world.filter_for(query_filter), row
            _prober_for(world.mesh, filter, workspace)(
                world.mesh,
                filter,
                workspace.scratch,
                question,
                world.snap_distance if reach is None else reach,
                _island_id(world, island),
                workspace.probe_row,
                workspace.probe_answer,
            )
            return workspace.probe_answer.tolist()[0]
        except BaseException:
            workspace.was_interrupted = True
            raise


def ask_all(
    world: World,
    question: int,
    rows: Floats,
    workers: int,
    query_filter: QueryFilter | None,
    reach: float | None = None,
    island: int | None = None,
) -> Floats:
    """Returns the answers to many rows, which need only the columns that the question reads."""
    workers = checks.integer(workers, "workers", minimum=1)
    answers = np.empty((len(rows), probes.ANSWER_COLUMNS))
    with world.reading() as workspace:
        mesh, filter = world.mesh, world.filter_for(query_filter)
        options = question, world.snap_distance if reach is None else reach, _island_id(world, island)

        def answer(own: Workspace, first: int, stop: int) -> None:
            probe = _prober_for(mesh, filter, own)
            probe(mesh, filter, own.scratch, *options, rows[first:stop], answers[first:stop])

        run_batch(answer, len(rows), mesh, workspace, workers, _CHUNK_SIZES)
    return answers


def paired(world: World, firsts: PointLike, seconds: PointLike, names: tuple[str, str]) -> Floats:
    """Checks two arguments of points, and returns rows of six inner coordinates. A single point goes in every row."""
    first, second = world.frame.points(firsts, names[0]), world.frame.points(seconds, names[1])
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise InvalidInputError(f"there are {len(first)} {names[0]} but {len(second)} {names[1]}")
    rows = np.empty((len(second) if len(first) == 1 else len(first), 6))
    rows[:, :3], rows[:, 3:] = first, second
    return rows


def as_hit(world: World, answer: list[float]) -> Hit | None:
    """Converts one answer to a Hit in the caller's axes, or None if the query was off the mesh."""
    status, mask, distance, x, y, height, normal_x, normal_y, normal_up = answer
    if status == probes.OFF_MESH:
        return None
    outward = world.frame.outward_point
    return Hit(
        status == probes.YES,
        outward(complex(x, y), height),
        outward(complex(normal_x, normal_y), normal_up),
        distance,
        int(mask),
    )


def as_hits(world: World, answers: Floats) -> Hits:
    """Converts rows of answers to Hits in the caller's axes."""
    return Hits(
        valid=answers[:, probes.STATUS] != probes.OFF_MESH,
        hit=answers[:, probes.STATUS] == probes.YES,
        positions=positions_of(world, answers),
        normals=world.frame.outward(answers[:, probes.NORMAL :]),
        distances=answers[:, probes.DISTANCE].copy(),
        masks=answers[:, probes.VALUE].astype(np.int64),
    )


def positions_of(world: World, answers: Floats) -> Floats:
    """Returns the positions in rows of answers, in the caller's axes."""
    return world.frame.outward(answers[:, probes.POSITION : probes.NORMAL])


def contains(world: World, points: PointLike, workers: int, query_filter: QueryFilter | None) -> Any:
    """Does the work of `NavMesh.contains`."""
    given, workers = checks.coordinates(points, "points"), checks.integer(workers, "workers", minimum=1)
    rows = world.frame.points(given, "points")
    with world.reading() as workspace:
        mesh, filter = world.mesh, world.filter_for(query_filter)

        def answer(own: Workspace, first: int, stop: int) -> Bools:
            return are_on_mesh(mesh, filter, own, rows[first:stop])

        is_on = np.concatenate(run_batch(answer, len(rows), mesh, workspace, workers, _CHUNK_SIZES))
    return bool(is_on[0]) if given.shape == (world.frame.dimensions,) else is_on


def random_generator(seed: Any) -> np.random.Generator:
    """Checks a caller's `seed`, and returns its generator."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InvalidInputError(f"seed must be a whole number from 0, or a Generator, not {seed!r}") from None


def random_points(
    world: World, n: int, seed: Any, near: PointLike | None, radius: float | None, island: int | None
) -> Floats:
    """Does the work of `NavMesh.random_points`."""
    count = checks.integer(n, "n", minimum=0, maximum=MAX_RANDOM_POINTS)
    if radius is not None and near is None:
        raise InvalidInputError("radius needs near, the point that it is measured from")
    random = random_generator(seed)
    with world.reading() as workspace:
        mesh, wanted = world.mesh, _island_id(world, island)
        if near is not None:
            center = world.frame.point_as_tuple(near, "near")
            reach = 0.0 if radius is None else checks.distance(radius, "radius")
            given, within = complex(*center[:2]), max(reach, world.snap_distance)
            triangle, point, height = snap_to_island(
                mesh, world.filter_for(None), workspace.scratch, given, center[2], within, wanted
            )
            if triangle == NONE:
                raise InvalidInputError(
                    "near is off the mesh" if island is None else f"near is not on island {island}"
                )
            wanted = mesh.island[triangle]
        if radius is not None:
            if reach <= mesh.touch:
                return np.tile(
                    world.frame.outward_point(*place_in_world(mesh, triangle, point, height)), (count, 1)
                )
            local = complex(to_local(mesh.layout, surface_of(mesh, triangle), given, center[2])[0])
            slots = triangles_near(mesh, triangle, local, reach)
            return world.frame.outward(
                scatter_near(mesh, slots, count, random, np.array(center, float), local, reach)
            )
        slots = world.snapshot.numbering.slots
        if wanted != NONE:
            slots = slots[mesh.island[slots] == wanted]
        if len(slots) == 0:
            cause = "obstacles cover the whole mesh" if world.live.placed else "the mesh has no ground left"
            raise EmptyMeshError(f"{cause}, so there are no points to draw")
        return world.frame.outward(scatter(mesh, slots, count, random))


def island_areas(world: World) -> dict[int, float]:
    """Does the work of `NavMesh.island_areas`."""
    with world.reading():
        slots = world.snapshot.numbering.slots
        a, b, c = world.mesh.xy.reshape(-1, 3)[slots].T
        islands, rank = np.unique(world.mesh.island[slots], return_inverse=True)
    return dict(
        zip(islands.tolist(), np.bincount(rank, ((b - a).conj() * (c - a)).imag / 2).tolist(), strict=True)
    )


def _island_id(world: World, island: int | None) -> int:
    """Checks a caller's `island`, and returns its id, or NONE if any island will do."""
    if island is None:
        return NONE
    index = checks.integer(island, "island", minimum=0)
    sizes = world.live.pool.slots.islands.size
    if index >= len(sizes) or sizes[index] == 0:
        raise InvalidInputError(
            f"there is no island {index}; ids come from island_at, and edits can change them"
        )
    return index


def _prober_for(mesh: Mesh, filter: Filter, workspace: Workspace) -> Callable[..., None]:
    """Returns the function that answers questions for a point or, with a clearance, for a disc."""
    if filter.clearance > 0:
        from navmesh.paths.clearance import disc_prober

        return disc_prober(mesh, workspace)
    return answer_for_point
