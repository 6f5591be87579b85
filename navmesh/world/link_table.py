"""Keeping track of where the ends of all a world's links lie, and of which links a change disturbs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.poses import IDENTITY
from navmesh.mesh.box_tree import BoxIndex, Extent, extent_round
from navmesh.mesh.layout import FIXED
from navmesh.mesh.tile_data import AgentSize
from navmesh.mesh.tile_pool import TilePool
from navmesh.support.arrays import Records
from navmesh.world.connections import Connections
from navmesh.world.links import Anchor, Point, bases_near, connections_of, falls_back, snap_end
from navmesh.world.states import LinkState
from navmesh.world.surfaces import Surfaces


class _Anchored(NamedTuple):
    ends: tuple[Anchor, ...]
    heading: Point  # from the start to the end as they were given, in the coordinates that they were given in
    bases: frozenset[int]  # the base triangles whose cuts can affect it


class LinkTable:
    """The links of a world, by key. A link is *anchored* while both its ends have ground, obstacles aside."""

    def __init__(self, pool: TilePool, surfaces: Surfaces, agent: AgentSize) -> None:
        self._pool, self._surfaces, self._radius = pool, surfaces, agent.radius
        self._margin = agent.radius + agent.voxel_size  # by which a floor is wider than its mesh
        self.states: dict[int, LinkState] = {}
        self._anchored: dict[int, _Anchored] = {}  # those with ground at both ends
        self._connections = Connections(pool)
        # For each link that obstacles close: the connections that it would have without them.
        self.covered: dict[int, Records] = {}
        self._on_base: defaultdict[int, set[int]] = defaultdict(set)
        # By surface key and is_internal.
        self._riders: defaultdict[tuple[int, bool], set[int]] = defaultdict(set)
        self._ends = BoxIndex()  # two items for each link whose ground other changes can give or take
        self._anchors = BoxIndex()  # two for each anchored link, in the coordinates of their surfaces

    def is_open(self, key: int) -> bool:
        """Returns whether a link has any connections now."""
        return key in self._connections

    def anchors(self, key: int) -> tuple[Anchor, ...] | None:
        """Returns where a link's ends lie on the mesh, or None if it is not anchored."""
        return self._anchored[key].ends if key in self._anchored else None

    def near(self, extent: Extent) -> set[int]:
        """Returns the links with an end that may gain or lose ground by a change within a box of the world."""
        return {item >> 1 for item in self._ends.near(extent)}

    def on(self, bases: Iterable[int]) -> set[int]:
        """Returns the anchored links that lie on these base triangles."""
        return {key for base in bases for key in self._on_base.get(base, ())} if self._on_base else set()

    def anchored_near(self, extents: Iterable[Extent]) -> set[int]:
        """Returns the links with an end that may meet one of some boxes, on any surface in its own coordinates."""
        return {item >> 1 for extent in extents for item in self._anchors.near(extent)}

    def lying_on(self, keys: Iterable[int], bases: Iterable[int]) -> set[int]:
        """Returns those of some anchored links that cuts on these base triangles can affect."""
        wanted = set(bases)
        return {key for key in keys if not wanted.isdisjoint(self._anchored[key].bases)}

    def riding(self, surface: int, is_internal: bool) -> set[int]:
        """Returns the links that ride on a surface, and that are internal to it or are not."""
        return self._riders.get((surface, is_internal), set())

    def find_ends(self, state: LinkState, reach: float) -> tuple[Anchor, ...]:
        """Snaps both ends of a link. They find no ground if it rides on a surface that is switched off."""
        base, points, surface = self._pool.base, state.spec[:2], self._surfaces.by_key.get(state.surface or 0)
        if state.surface is not None and (surface is None or (state.is_internal and surface.bounds is None)):
            return (Anchor(NONE, 0j, 0.0, NONE),) * 2
        if surface and state.is_internal:
            return tuple(snap_end(base, point, reach, surface.index) for point in points)
        return tuple(
            snap_end(base, surface.pose.point(point) if surface else point, reach) for point in points
        )

    def lift(self, key: int) -> None:
        """Takes a link off the ground, which must be done before the tile under it goes."""
        self._connections.drop(key)
        self.covered.pop(key, None)
        for base in self._anchored.pop(key).bases if key in self._anchored else ():
            _discard(self._on_base, base, key)
        self._anchors.drop(2 * key)
        self._anchors.drop(2 * key + 1)

    def put(self, key: int, state: LinkState | None, reach: float) -> None:
        """Adds a link, or anchors it afresh. A state of None removes it."""
        self.lift(key)
        if old := self.states.pop(key, None):
            _discard(self._riders, (old.surface, old.is_internal), key)
        surface = self._surfaces.by_key.get(state.surface or 0) if state else None
        is_indexed = state is not None and (
            state.surface is None
            or (surface is not None and (not state.is_internal or surface.index == FIXED))
        )
        for end in range(2):
            if state and is_indexed:
                x, y, _ = (surface.pose if surface else IDENTITY).point(state.spec[end])  # type: ignore[arg-type]
                self._ends.put(
                    2 * key + end, extent_round(complex(x, y), state.spec.width / 2 + self._radius)
                )
            else:
                self._ends.drop(2 * key + end)
        if state is None:
            return
        self.states[key] = state
        if state.surface is not None:
            self._riders[state.surface, state.is_internal].add(key)
        ends = self.find_ends(state, reach)
        if NONE not in (ends[0].triangle, ends[1].triangle) and not self._leads_nowhere(state, ends, reach):
            base, (x, y, z), (to_x, to_y, to_z) = self._pool.base, *state.spec[:2]
            margin = state.spec.width / 2 + self._radius + base.touch
            bases = frozenset(found for end in ends for found in bases_near(base, end, margin).tolist())
            self._anchored[key] = _Anchored(ends, (to_x - x, to_y - y, to_z - z), bases)
            for found in bases:
                self._on_base[found].add(key)
            for place, anchor in enumerate(ends):
                self._anchors.put(2 * key + place, extent_round(anchor.xy, margin))
            self.connect(key)

    def connect(self, key: int) -> None:
        """Makes a link's connections anew, after cuts have changed the triangles under it."""
        state, (ends, heading, _) = self.states[key], self._anchored[key]
        if state.active:
            poses = tuple(self._surfaces.by_index[end.surface].pose for end in ends)
            if state.surface is not None:
                heading = tuple(self._surfaces.by_key[state.surface].pose.matrix[:, :3] @ heading)
            rows = connections_of(self._pool.mesh, key, state.spec, ends, poses, heading, self._radius)
            self._connections.put(key, rows)
            if len(rows):
                self.covered.pop(key, None)
            elif key not in self.covered:
                self.covered[key] = connections_of(
                    self._pool.base, key, state.spec, ends, poses, heading, self._radius
                )

    def _leads_nowhere(self, state: LinkState, ends: tuple[Anchor, ...], reach: float) -> bool:
        """Returns whether the ground that a link is meant for is away, as for a lift's door between floors."""
        if state.is_internal or ends[0].surface != ends[1].surface:
            return False
        floor, carrier = (
            self._surfaces.by_index[ends[0].surface],
            self._surfaces.by_key.get(state.surface or 0),
        )
        if floor is not carrier and abs(ends[0].xy - ends[1].xy) > reach:  # a teleporter may end in a wall
            return False
        pose, base = floor.pose.inverse() @ (carrier.pose if carrier else IDENTITY), self._pool.base
        given = [pose.point(state.spec.start), pose.point(state.spec.end)]
        return falls_back(base, ends, given, self._margin + 4 * base.touch)


def _discard(table: dict[Any, Any], place: Any, key: int) -> None:
    if place in table:
        table[place].discard(key)
        if not table[place]:
            del table[place]
