"""Applies `load(bounds=...)` to what no builder cuts: a ready mesh, and the links in a level's file."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.baking.cropping import crop_data, highest_point, starts_within
from navmesh.carving.cuts import Placement
from navmesh.carving.facets import OVERSHOOT
from navmesh.errors import InvalidInputError
from navmesh.geometry.bounds import Bounds, as_bounds
from navmesh.mesh.tile_data import Detail
from navmesh.world import placing
from navmesh.world.pieces import Piece


def cropped(mesh: NavMesh, bounds: Any) -> NavMesh:
    """Returns a new mesh of the ground in a box, with the links that start there and the shapes that may reach it."""
    world, piece = mesh._world, Piece.of_world(mesh._world)
    box = as_bounds(bounds, world.frame)
    if box is None or piece.ground is None or piece.surfaces:
        raise InvalidInputError(
            "bounds can cut only fixed ground, and this mesh has tilted or moving surfaces"
        )
    built, pose, _ = piece.ground
    corners, fine = (
        pose.apply(points.reshape(-1, 3)).reshape(-1, 3, 3)
        for points in (built.data.corners, built.data.detail.corners)
    )
    tile = replace(built.data, corners=corners, detail=Detail(fine, built.data.detail.polygons))
    owned = starts_within([link.spec for link in piece.links], tile, box.closed_at(highest_point(tile)))
    recipe = world.data.recipe and replace(world.data.recipe, bounds=box.within(world.data.recipe.bounds))
    data = crop_data(
        replace(world.data, tile=tile, links=(), recipe=recipe, area_names=piece.area_names), box
    )
    part = piece._replace(
        ground=Piece.of_data(data).ground,
        shapes=tuple(shape for shape in piece.shapes if _may_reach(shape.placement, box, world.agent.radius)),
        links=tuple(compress(piece.links, owned)),
    )
    inside = placing.new_world(data, piece=part, costs=world.costs)
    inside.is_mirrored = world.is_mirrored
    return NavMesh._from_world(inside)


def _may_reach(placement: Placement, box: Bounds, radius: float) -> bool:
    """Tells whether a shape could touch the box, however it is turned."""
    low, high = np.reshape(placement.volume.footprint((1 + OVERSHOOT) * radius).bounds, (2, 2))
    center = np.array(placement.center[:2])
    gap = np.linalg.norm(center - np.clip(center, box.low[:2], box.high[:2]))
    return bool(gap <= np.linalg.norm(high - low) / 2)


def add_link_within(mesh: NavMesh, link: dict[str, Any], bounds: Any) -> None:
    """Adds a link to a 2D mesh. With bounds it must start in them, and is closed until its other end has ground."""
    frame = mesh._world.frame
    box = as_bounds(bounds, frame)
    if box is None:
        mesh.add_link(**link)
    elif box.holds(frame.point(link["start"], "start")):
        # A link can be added only on ground, but can then be moved anywhere.
        ground = mesh.random_points(1, seed=0)[0]
        mesh.add_link(**{**link, "start": ground, "end": ground}).move_to(link["start"], link["end"])
