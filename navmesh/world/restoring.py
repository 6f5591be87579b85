"""Between a world and its saved form."""

from dataclasses import replace

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AreaNames
from navmesh.mesh.build import build_mesh
from navmesh.mesh.pool import LANDMARKS
from navmesh.search.landmarks import number_vertices
from navmesh.support.arrays import Ints
from navmesh.world.saved import SavedWorld
from navmesh.world.world import World


def saved_form_of(world: World) -> SavedWorld:
    with world.edit_lock:
        ground = world.terrain.base
        return SavedWorld(
            data=replace(world.terrain.data, links=()),
            area_costs=world.costs.copy(),
            area_names=dict(world.area_names),
            placements=tuple(shape._placement for shape in world.shapes.values()),
            links=tuple((link._spec, link.active) for link in world.links.values()),
            landmarks=ground.landmarks,
            landmark_unit=ground.landmark_unit,
            islands=world.mesh.island[world.snapshot.numbering.slots]
            if world.shapes
            else np.zeros(0, np.int32),
            prepared=world.prepared and world.prepared.to_arrays(),
        )


def world_of(saved: SavedWorld) -> World:
    """Raises InvalidInputError where the derived arrays do not fit the surface."""
    ground = build_mesh(saved.data)
    if len(saved.landmarks):
        fits = saved.landmarks.shape == (len(number_vertices(ground)), LANDMARKS)
        if not (fits and saved.landmarks.min() >= 0 and 0 < saved.landmark_unit < np.inf):
            raise InvalidInputError("the landmarks do not fit the mesh")
        ground.landmarks, ground.landmark_unit = saved.landmarks, saved.landmark_unit
    world = World(replace(saved.data, links=()), ground)
    world.area_names = AreaNames(saved.area_names)
    world.set_costs(dict(enumerate(saved.area_costs.tolist())))
    if saved.placements:
        world.add_shapes(list(saved.placements))
        _restore_island_ids(world, saved.islands)
    world.add_links(list(saved.links), keep_loose=True)
    if saved.prepared is not None:
        from navmesh.search.hub_labels.preparation import Preparation

        world.prepared = Preparation.from_arrays(ground, saved.prepared)
    return world


def _restore_island_ids(world: World, saved_ids: Ints) -> None:
    """Ids depend on the order of past edits. Take the saved ones, if they are only other names for ours."""
    slots = world.snapshot.numbering.slots
    if (
        saved_ids.shape != slots.shape
        or len(saved_ids) == 0
        or saved_ids.min() < 0
        or saved_ids.max() >= len(world.mesh.alive)
    ):
        return
    ours = world.mesh.island[slots]
    if len(np.unique(ours + 1j * saved_ids)) == len(np.unique(ours)) == len(np.unique(saved_ids)):
        world.terrain.rename_islands(slots, saved_ids)
