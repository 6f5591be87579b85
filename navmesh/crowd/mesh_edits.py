"""Tells the kernels what has been edited in a mesh since its agents last followed it. Call it while reading."""

from operator import setitem

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.edits import Edits
from navmesh.crowd.records import ALONG_LINK, DESTINATION, LINK_START, STANDING
from navmesh.crowd.table import AgentTable
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.layout import FIXED
from navmesh.mesh.views import carried, in_world
from navmesh.support.arrays import Floats, Ints
from navmesh.support.interrupts import Call, atomically
from navmesh.world.states import Change

_Numberings = tuple[dict[int, int], dict[int, int]]  # the old and the new: keys, by number
_MOST_PAIRS = 10**6  # of an edit and a link's end, whose distance is worth measuring


def edits_since_last_look(table: AgentTable, agent_type: AgentType) -> Edits:
    """Returns a mesh's edits since the crowd last followed it, and renumbers the agents' surfaces and tiles."""
    world, seen = agent_type.world, agent_type.snapshot
    changes = world.changes_since(agent_type.stamp)
    is_afresh = world.live is not agent_type.live
    has_new_tiles = is_afresh or world.snapshot.numbering.tiles is not seen.numbering.tiles
    has_moved = has_new_tiles or world.snapshot.poses is not seen.poses
    found = agent_type.read_world(has_moved, has_new_tiles)
    surface_keys, tile_keys = (
        found.get(name, getattr(agent_type, name)) for name in ("surface_keys", "tile_keys")
    )
    moves = renumbering(
        table, agent_type, (agent_type.surface_keys, surface_keys), (agent_type.tile_keys, tile_keys)
    )
    atomically([*moves, (vars(agent_type).update, found)])
    agent_type.prepare_workers(1)
    has_new_costs = changes is None or any(change.has_new_costs for change in changes)
    if has_new_costs or has_new_tiles:
        table.update_costs()
    edits = Edits(
        base=world.base, has_new_slots=is_afresh, has_new_filter=has_new_costs, is_everywhere=has_new_costs
    )
    if changes and table.state.count:
        _list_places(agent_type, changes, edits)
    return edits


def renumbering(
    table: AgentTable, agent_type: AgentType, surfaces: _Numberings, tiles: _Numberings
) -> list[Call]:
    """Returns the calls that take a type's agents from old numbers of surfaces and tiles to new ones.

    A point whose surface has gone stays where it last was in the world.
    """
    agents = table.agents
    if surfaces[0] == surfaces[1] and tiles[0] == tiles[1]:
        return []
    rows = np.flatnonzero(agents["type"] == agent_type.number)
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
        points = carried(agent_type.poses[old[is_adrift]], place.of(agents, rows[is_adrift]))
        calls += [
            (setitem, surface, rows, new),
            (setitem, xy, rows[is_adrift], as_complex(points)),
            (setitem, height, rows[is_adrift], points[:, 2]),
        ]
    return calls


def _new_numbers(old_keys: dict[int, int], new_keys: dict[int, int], numbers: Ints) -> Ints:
    """Returns the new number that has the same key as each old one, or NONE if that key has gone."""
    of_key = {key: number for number, key in new_keys.items()}
    used, places = np.unique(numbers, return_inverse=True)
    return np.array([of_key.get(old_keys.get(number, NONE), NONE) for number in used.tolist()], int)[places]


def _list_places(agent_type: AgentType, changes: list[Change], edits: Edits) -> None:
    """Fills in the circles and the links that the changes have touched."""
    links = agent_type.world.live.links
    surfaces = []
    centers = []
    radii = []
    for change in changes:
        for surface, low, high in change.regions:
            surfaces.append(surface if surface in agent_type.surface_keys else NONE)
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
    edits.is_everywhere |= NONE in surfaces or bool(agent_type.frames["plane"][surfaces].any())
    edits.centers = as_complex(agent_type.in_world(np.array(surfaces), np.array(centers)))
    edits.radii = np.array(radii)
    edits.shortcuts, edits.to_shortcut = _shortcuts(agent_type), np.zeros(len(radii))
    if 0 < len(edits.shortcuts) * len(radii) <= _MOST_PAIRS:
        edits.to_shortcut = abs(edits.centers[:, None] - edits.shortcuts).min(axis=1)


def _shortcuts(agent_type: AgentType) -> Floats:
    """Returns the ends of the links that cost less than their length, in the world."""
    mesh, links = agent_type.world.mesh, np.asarray(agent_type.world.mesh.connections)
    if len(links) == 0:
        return np.zeros(0, complex)
    links = links[(links["cost_modifier"] >= 0) & (links["cost_modifier"] < 1) & (links["link"] != NONE)]
    entries = np.concatenate([links["first"], links["last"]])
    points = np.concatenate([entries, entries + np.tile(links["offset"], 2)])
    triangles = np.concatenate([np.tile(links["triangle"], 2), np.tile(links["landing"], 2)])
    rows = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    return np.unique(as_complex(in_world(mesh, triangles, rows)))
