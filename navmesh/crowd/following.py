"""Bringing agents up to date with the edits of their mesh. All of it runs while reading."""

from operator import setitem

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.edits import Edits
from navmesh.crowd.records import ALONG_LINK, DESTINATION, LINK_START, STANDING
from navmesh.crowd.roster import Roster
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.layout import FIXED
from navmesh.mesh.views import carried, in_world
from navmesh.support.arrays import Floats, Ints
from navmesh.support.interrupts import Call, atomically
from navmesh.world.states import Change

_Numberings = tuple[dict[int, int], dict[int, int]]  # the old and the new: keys, by number
_MOST_PAIRS = 10**6  # of an edit and a link's end, whose distance is worth measuring


def edits_since_last_look(roster: Roster, kind: AgentType) -> Edits:
    """Look at the world anew, and renumber the agents' surfaces and tiles."""
    world, seen = kind.world, kind.snapshot
    changes, is_afresh = world.changes_since(kind.stamp), world.live is not kind.live
    has_new_tiles = is_afresh or world.snapshot.numbering.tiles is not seen.numbering.tiles
    has_moved = has_new_tiles or world.snapshot.poses is not seen.poses
    found = kind.survey(has_moved, has_new_tiles)
    surface_keys, tile_keys = (found.get(name, getattr(kind, name)) for name in ("surface_keys", "tile_keys"))
    moves = renumbering(roster, kind, (kind.surface_keys, surface_keys), (kind.tile_keys, tile_keys))
    atomically([*moves, (vars(kind).update, found)])
    kind.hire(1)
    has_new_costs = changes is None or any(change.has_new_costs for change in changes)
    if has_new_costs or has_new_tiles:
        roster.price_filters()
    edits = Edits(
        base=world.base, has_new_slots=is_afresh, has_new_filter=has_new_costs, is_everywhere=has_new_costs
    )
    if changes and roster.state.count:
        _list_places(kind, changes, edits)
    return edits


def renumbering(roster: Roster, kind: AgentType, surfaces: _Numberings, tiles: _Numberings) -> list[Call]:
    """The calls that take a type's agents from old numbers to new ones.

    A point whose surface has gone stays where it last was in the world.
    """
    agents = roster.agents
    if surfaces[0] == surfaces[1] and tiles[0] == tiles[1]:
        return []
    rows = np.flatnonzero(agents["type"] == kind.number)
    calls: list[Call] = [(setitem, agents["tile"], rows, _new_numbers(*tiles, agents["tile"][rows]))]
    if surfaces[0] == surfaces[1]:
        return calls
    ends = _new_numbers(*surfaces, agents["corridor"]["end_surface"][rows])
    calls.append((setitem, agents["corridor"]["end_surface"], rows, np.where(ends == NONE, FIXED, ends)))
    for place in (STANDING, DESTINATION, ALONG_LINK, LINK_START):
        xy, height, surface = place.fields(agents)
        old = surface[rows]
        new = _new_numbers(*surfaces, old)
        is_adrift = (new == NONE) & (old != NONE)
        points = carried(kind.poses[old[is_adrift]], place.of(agents, rows[is_adrift]))
        calls += [
            (setitem, surface, rows, new),
            (setitem, xy, rows[is_adrift], as_complex(points)),
            (setitem, height, rows[is_adrift], points[:, 2]),
        ]
    return calls


def _new_numbers(old_keys: dict[int, int], new_keys: dict[int, int], numbers: Ints) -> Ints:
    of_key = {key: number for number, key in new_keys.items()}
    used, places = np.unique(numbers, return_inverse=True)
    return np.array([of_key.get(old_keys.get(number, NONE), NONE) for number in used.tolist()], int)[places]


def _list_places(kind: AgentType, changes: list[Change], edits: Edits) -> None:
    links, surfaces, centers, radii = kind.world.live.links, [], [], []
    for change in changes:
        for surface, low, high in change.regions:
            surfaces.append(surface if surface in kind.surface_keys else NONE)
            centers.append(((low.real + high.real) / 2, (low.imag + high.imag) / 2, 0.0))
            radii.append(abs(high - low) / 2)
    keys = sorted({key for change in changes for key in change.links})
    edits.links = np.array(keys, np.int64)
    for key in keys:
        for end in (key in links.states and links.is_open(key) and links.anchors(key)) or ():
            surfaces.append(end.surface)
            centers.append(end.point)
            radii.append(links.states[key].spec.width / 2)
    if not centers:
        return
    # The height of a place is not known, and on a tilted surface that matters.
    edits.is_everywhere |= NONE in surfaces or bool(kind.frames["plane"][surfaces].any())
    edits.centers, edits.radii = (
        as_complex(kind.in_world(np.array(surfaces), np.array(centers))),
        np.array(radii),
    )
    edits.shortcuts, edits.to_shortcut = _shortcuts(kind), np.zeros(len(radii))
    if 0 < len(edits.shortcuts) * len(radii) <= _MOST_PAIRS:
        edits.to_shortcut = abs(edits.centers[:, None] - edits.shortcuts).min(axis=1)


def _shortcuts(kind: AgentType) -> Floats:
    """The ends of the links that cost less than their length."""
    mesh, links = kind.world.mesh, np.asarray(kind.world.mesh.connections)
    if len(links) == 0:
        return np.zeros(0, complex)
    links = links[(links["cost_modifier"] >= 0) & (links["cost_modifier"] < 1) & (links["link"] != NONE)]
    entries = np.concatenate([links["first"], links["last"]])
    points = np.concatenate([entries, entries + np.tile(links["offset"], 2)])
    triangles = np.concatenate([np.tile(links["triangle"], 2), np.tile(links["landing"], 2)])
    rows = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    return np.unique(as_complex(in_world(mesh, triangles, rows)))
