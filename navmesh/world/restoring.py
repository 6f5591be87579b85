"""Between a world and its snapshot."""

from dataclasses import replace

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AreaNames
from navmesh.mesh.build import build_mesh
from navmesh.mesh.pool import LANDMARKS
from navmesh.search.landmarks import number_vertices
from navmesh.support.arrays import Ints
from navmesh.world.saved import Snapshot
from navmesh.world.world import World


def snapshot_of(world: World) -> Snapshot:
    with world.edit_lock:
        ground = world.terrain.ground
        return Snapshot(
            blueprint=replace(world.terrain.blueprint, links=()),
            area_costs=world.costs.copy(),
            area_names=dict(world.area_names),
            placements=tuple(shape._placement for shape in world.shapes.values()),
            links=tuple((link._spec, link.active) for link in world.links.values()),
            landmarks=ground.landmarks,
            landmark_unit=ground.landmark_unit,
            islands=world.mesh.island[world.moment.numbering.slots]
            if world.shapes
            else np.zeros(0, np.int32),
            prepared=world.prepared and world.prepared.to_arrays(),
        )


def world_of(snapshot: Snapshot) -> World:
    """Raises InvalidInputError where the derived arrays do not fit the surface."""
    ground = build_mesh(snapshot.blueprint)
    if len(snapshot.landmarks):
        fits = snapshot.landmarks.shape == (len(number_vertices(ground)), LANDMARKS)
        if not (fits and snapshot.landmarks.min() >= 0 and 0 < snapshot.landmark_unit < np.inf):
            raise InvalidInputError("the landmarks do not fit the mesh")
        ground.landmarks, ground.landmark_unit = snapshot.landmarks, snapshot.landmark_unit
    world = World(replace(snapshot.blueprint, links=()), ground)
    world.area_names = AreaNames(snapshot.area_names)
    world.set_costs(dict(enumerate(snapshot.area_costs.tolist())))
    if snapshot.placements:
        world.add_shapes(list(snapshot.placements))
        _restore_island_ids(world, snapshot.islands)
    world.add_links(list(snapshot.links), keep_loose=True)
    if snapshot.prepared is not None:
        from navmesh.search.hub_labels.preparation import Preparation

        world.prepared = Preparation.from_arrays(ground, snapshot.prepared)
    return world


def _restore_island_ids(world: World, saved: Ints) -> None:
    """Ids depend on the order of past edits. Take the saved ones, if they are only other names for ours."""
    slots = world.moment.numbering.slots
    if (
        saved.shape != slots.shape
        or len(saved) == 0
        or saved.min() < 0
        or saved.max() >= len(world.mesh.alive)
    ):
        return
    ours = world.mesh.island[slots]
    if len(np.unique(ours + 1j * saved)) == len(np.unique(ours)) == len(np.unique(saved)):
        world.terrain.rename_islands(slots, saved)
