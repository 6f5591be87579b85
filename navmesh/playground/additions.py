"""The obstacles, patches, links and costs on a mesh: adding them, moving them, and taking them away again."""

from dataclasses import dataclass, field

import numpy as np
import shapely
import shapely.affinity

from navmesh.carving.cuts import Placement, placement_of
from navmesh.carving.tilting import carried
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.geometry.polygons import segments_of, single_parts
from navmesh.geometry.poses import IDENTITY
from navmesh.geometry.shapes import Box, Cylinder
from navmesh.playground.ground import Ground, Pin
from navmesh.support.arrays import Floats
from navmesh.world.ground import Surface, pose_of
from navmesh.world.handles import Link, Obstacle, add_link, add_shapes, local_ends, on_surface

SHAPES = ("Box", "Cylinder")
_SPARE_AREAS = 4  # how many areas that the level does not use are offered for painting
_SPARE_COST = 4.0  # what such an area costs once it is painted, so that paths go round it


@dataclass(eq=False)
class Block:
    """An obstacle or a painted patch as a solid that can be drawn and dragged.

    Attributes:
        shape: The mesh's handle. It is replaced when the block is dragged onto another surface.
        least_width: How wide to draw a shape that is only a line or a point.
    """

    shape: Obstacle
    least_width: float
    _prism: Floats = field(init=False)

    def __post_init__(self) -> None:
        volume = self.shape._placement.volume
        outline = volume.footprint(self.least_width / 2 if volume.core.area + volume.rounding == 0 else 0)
        middle = np.reshape(volume.core.bounds, (2, 2)).mean(axis=0)
        self._prism = _prism_over(shapely.affinity.translate(outline, *-middle))

    @property
    def height(self) -> float:
        """How tall it is, which is 0 in 2D."""
        volume = self.shape._placement.volume
        return volume.top - volume.bottom if np.isfinite(volume.top) else 0.0

    @property
    def foot(self) -> Floats:
        """The middle of its bottom, in the level."""
        return self.shape.position - self._turned(np.array((0, 0, self.height / 2)))

    @property
    def is_top(self) -> Floats:
        """For each of the `corners`, 1 if it is on the top and 0 if it is on the bottom."""
        return self._prism[..., 2]

    @property
    def corners(self) -> Floats:
        """The (n, 3, dimensions) triangles of its top and sides, as offsets from its foot."""
        return self._turned(self._prism * (1, 1, self.height))

    def _turned(self, offsets: Floats) -> Floats:
        """Turns offsets by the shape's yaw and its surface's rotation, and gives them in the level's axes."""
        angle = np.radians(self.shape._placement.angle)
        yaw = np.array([(np.cos(angle), -np.sin(angle), 0), (np.sin(angle), np.cos(angle), 0), (0, 0, 1)])
        return self.shape._world.frame.outward(offsets @ (self.shape._pose().matrix[:, :3] @ yaw).T)


def _prism_over(outline: shapely.Geometry) -> Floats:
    """Returns the triangles of the top and the sides of a prism that is 1 tall."""
    top = shapely.get_coordinates(shapely.constrained_delaunay_triangles(outline)).reshape(-1, 4, 2)[:, :3]
    sides = segments_of(single_parts(outline))
    walls = np.concatenate([sides[:, [0, 1, 1]], sides[:, [0, 1, 0]]])
    heights = np.repeat([(1, 1, 1), (0, 0, 1), (0, 1, 1)], (len(top), len(sides), len(sides)), axis=0)
    return np.dstack([np.concatenate([top, walls]), heights])


class Additions:
    """What the page has put on one mesh, kept apart from the mesh's own so that it can be taken away.

    Args:
        ground: The mesh's ground.
        span: The size of the level, in world units.
    """

    def __init__(self, ground: Ground, span: float) -> None:
        self._ground, self._mesh, self._least_width = ground, ground.mesh, span / 500
        self._shapes: list[Obstacle] = []
        self._links: list[Link] = []
        self._old_costs: dict[int, float] = {}  # of the areas whose cost the page has set
        self._blocks: dict[Obstacle, Block] = {}
        self._ground_areas = set(np.unique(self._mesh.calculate_triangulation().areas).tolist())

    @property
    def blocks(self) -> list[Block]:
        """All of the mesh's active obstacles, whoever added them."""
        self._blocks = {
            each: self._blocks.get(each) or self.block_of(each)
            for each in self._mesh.obstacles
            if each.active
        }
        return list(self._blocks.values())

    @property
    def counts(self) -> dict[str, int]:
        """How many things of each kind the page has added, by the singular noun."""
        areas = [shape.area for shape in self._shapes if shape._is_present]
        return {
            "obstacle": areas.count(NOT_WALKABLE),
            "painted area": len(areas) - areas.count(NOT_WALKABLE),
            "link": sum(link._is_present for link in self._links),
            "changed cost": sum(
                self._mesh.get_area_cost(area) != old for area, old in self._old_costs.items()
            ),
        }

    @property
    def paintable_areas(self) -> list[int]:
        """The areas that can be painted. Those that the level does not use come first."""
        used = self._used_areas()
        return sorted({*range(AREA_COUNT)} - used)[:_SPARE_AREAS] + sorted(used - {NOT_WALKABLE})

    def block_of(self, shape: Obstacle) -> Block:
        return Block(shape, self._least_width)

    def cost_of(self, area: int) -> float:
        """Returns what an area costs or, for a spare one, what it will cost once it is painted."""
        has_cost = area in self._old_costs or area in self._used_areas()
        return self._mesh.get_area_cost(area) if has_cost else _SPARE_COST

    def set_cost(self, area: int, cost: float) -> None:
        self._old_costs.setdefault(area, self._mesh.get_area_cost(area))
        self._mesh.set_area_cost(area, cost)

    def drop(self, foot: Floats, shape: str, size: float) -> None:
        """Stands an obstacle, one of `SHAPES`, on a point."""
        height, surface = min(size, self._mesh.agent_height or size), self._ground.surface_at(foot)
        world = self._mesh._world
        up = world.frame.outward(pose_of(world, surface).matrix[:, 2])
        self._place(self._placement(shape, size, height, foot + up * height / 2, NOT_WALKABLE), surface)

    def paint(self, center: Floats, size: float, area: int) -> None:
        """Paints a square round a point. The cost of an area that the level uses stays as it is."""
        placement = self._placement("Box", size, self._mesh.agent_height or size, center, area)
        self._place(placement, self._ground.surface_at(center))
        if self.cost_of(area) != self._mesh.get_area_cost(area):
            self.set_cost(area, self.cost_of(area))

    def add_link(self, start: Floats, end: Floats, bidirectional: bool) -> None:
        surface = self._surface_under_both(start, end)
        self._links.append(self._mesh.add_link(start, end, bidirectional=bidirectional, surface=surface))

    def move(self, block: Block, foot: Floats) -> None:
        """Stands a block on another point. It then rides on the surface there, if it is the page's own."""
        shape, surface = block.shape, self._ground.surface_at(foot)
        changes_surface = shape.surface is not surface and surface is not None
        if changes_surface and shape in self._shapes:
            with self._mesh.editing():
                block.shape = self._place(carried(shape._placement, shape._pose()), surface)
                shape.remove()
            self._shapes.remove(shape)
            self._blocks[block.shape] = block
        elif changes_surface and shape.surface is not None:
            return  # it cuts only its own surface, and its owner's handle must stay good
        block.shape.move_to(block.shape.position + foot - block.foot)

    def take_over(self, other: "Additions") -> None:
        """Moves all that was added to another mesh onto this one.

        A link whose end has no ground here stays, and is closed until that ground is back.
        """
        world = self._mesh._world
        # Surfaces are found first, because queries do not see an edit until it ends.
        shapes = [
            (each, self._ground.surface_at(each.position)) for each in other._shapes if each._is_present
        ]
        links = [
            (each, self._surface_under_both(each.start, each.end))
            for each in other._links
            if each._is_present
        ]
        with self._mesh.editing():
            for area in other._old_costs:
                self.set_cost(area, other._mesh.get_area_cost(area))
            for shape, surface in shapes:
                self._place(carried(shape._placement, shape._pose()), surface)
            for link, surface in links:
                start, end = _given_ends(link)
                first, last = local_ends(world.frame, start, end, pose_of(world, surface))
                spec = link._spec._replace(start=first, end=last)
                self._links.append(add_link(world, spec, surface, must_find_ground=False))

    def clear(self) -> None:
        """Takes away all that the page added, and gives the areas their old costs."""
        with self._mesh.editing():
            for shape in self._shapes:
                shape.remove()
            for link in self._links:
                link.remove()
            for area, cost in self._old_costs.items():
                self._mesh.set_area_cost(area, cost)
        self._shapes, self._links, self._old_costs = [], [], {}

    def _used_areas(self) -> set[int]:
        """Returns the areas that the mesh has a name, a cost or a use for, whatever the page has done."""
        mesh = self._mesh
        costs = {area: mesh.get_area_cost(area) for area in range(AREA_COUNT)} | self._old_costs
        return {
            *self._ground_areas,
            *mesh.area_names,
            *(area for area, cost in costs.items() if cost != 1),
            *(link.area for link in mesh.links),
            *(shape.area for shape in mesh.painted_areas if shape not in self._shapes),
        }

    def _surface_under_both(self, start: Floats, end: Floats) -> Surface | None:
        surface = self._ground.surface_at(start)
        return surface if surface is self._ground.surface_at(end) else None

    def _placement(self, shape: str, size: float, height: float, center: Floats, area: int) -> Placement:
        up, frame = self._mesh.up, self._mesh._world.frame
        if up is None:
            disc = shapely.Point(center).buffer(size / 2, quad_segs=4)
            return placement_of(disc.envelope if shape == "Box" else disc, area, frame)
        if shape == "Box":
            return placement_of(Box(center, [height if axis == up else size for axis in "xyz"]), area, frame)
        return placement_of(Cylinder(center, size / 2, height), area, frame)

    def _place(self, placement: Placement, surface: Surface | None) -> Obstacle:
        """Adds a shape that is given in the world's coordinates, to ride on a surface if there is one."""
        world = self._mesh._world
        pose = pose_of(world, surface)
        (shape,) = add_shapes(
            world, [placement if pose is IDENTITY else on_surface(placement, pose)], surface
        )
        self._shapes.append(shape)
        return shape


class Cargo:
    """What stands on a surface without riding on it, such as a scene's obstacles, so that a drag can take it along."""

    def __init__(self, surface: Surface, ground: Ground, additions: Additions) -> None:
        self.surface, self._mesh = surface, ground.mesh
        self._shapes: dict[Obstacle, Pin] = {}
        self._links: dict[Link, list[Pin]] = {}
        for shape in (*self._mesh.obstacles, *self._mesh.painted_areas):
            if shape.surface is None and (spot := ground.nearest(shape.position)).surface is surface:
                reach = np.linalg.norm(additions.block_of(shape).corners, axis=-1).max()
                if spot.distance <= reach:
                    self._shapes[shape] = Pin.on(surface, shape.position)
        reach = self._mesh._world.snap_distance
        for link in (each for each in self._mesh.links if each.surface is None):
            spots = [(end, ground.nearest(end)) for end in _given_ends(link)]
            pins = [
                Pin.on(surface if spot.surface is surface and spot.distance <= reach else None, end)
                for end, spot in spots
            ]
            if any(pin.surface for pin in pins):
                self._links[link] = pins

    def move_surface(self, position: Floats) -> None:
        """Puts the surface's origin at `position`. A link to another surface stretches."""
        with self._mesh.editing():
            self.surface.move_to(position)
            for shape, pin in self._shapes.items():
                if shape._is_present:
                    shape.move_to(pin.position)
            for link, (start, end) in self._links.items():
                if link._is_present:
                    link.move_to(start.position, end.position)


def _given_ends(link: Link) -> Floats:
    """Returns a link's two ends as they were given, before they were snapped to the mesh."""
    return link._world.frame.outward(link._carrier_pose().apply(np.array([link._spec.start, link._spec.end])))
