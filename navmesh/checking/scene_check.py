"""The whole check of a scene."""

from collections.abc import Iterator

from navmesh.api.navmesh import NavMesh
from navmesh.checking.findings import SceneFinding
from navmesh.checking.nearby import Geometry
from navmesh.checking.reach import Reach, Spot
from navmesh.checking.staleness import check_bake
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource


def check_bakes(
    scene: SceneFile, sources: dict[int, list[SceneSource]], dimensions: int
) -> Iterator[SceneFinding]:
    """`sources` has those of each agent type that is to be checked."""
    for agent_type, collected in sources.items():
        for place, surface in enumerate(scene.surfaces.get(agent_type, ())):
            yield from check_bake(
                scene, surface, [each for each in collected if place in each.surfaces], dimensions
            )


def check_spots(
    scene: SceneFile,
    mesh: NavMesh,
    sources: list[SceneSource],
    start: Spot | None,
    goals: list[Spot],
    area_mask: int,
) -> Iterator[SceneFinding]:
    """With no start, or one that is off the mesh, the goals are only looked for on the mesh."""
    reach = Reach(mesh, Geometry(sources), scene.obstacles, area_mask)
    if start:
        yield (standing := reach.standing(start))
        start = start if standing.kind == "on_mesh" else None
    yield from (reach.way(start, goal) if start else reach.standing(goal) for goal in goals)
