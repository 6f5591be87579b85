"""What the scene shows of a sandbox, as layers of figures. A layer is drawn again only when its key changes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.shapes import Box
from navmesh.playground.additions import Block
from navmesh.playground.figures import Copies, Faces, Figure, Lines, arc, arrowhead, column, segments_of
from navmesh.playground.ground import corridor_corners, island_ranks
from navmesh.playground.levels import SolidLevel
from navmesh.playground.roofs import are_roofs
from navmesh.playground.sandbox import Sandbox
from navmesh.playground.space import SCENE_SPAN, below, segments_below
from navmesh.playground.stages import BAKE_STAGES, Stages, stage_figures
from navmesh.plot import style
from navmesh.support.arrays import Bools, Floats
from navmesh.world.gaps import Gap
from navmesh.world.handles import Link

MESH_STAGES = ("Triangles", "Navmesh")
COLOURINGS = ("Area", "Island")
METHOD_COLOURS = {"unity": style.VERMILION, "astar": style.BLUE, "shortest": style.INK}
CORRIDOR_COLOUR, GAP_COLOUR = "#ffe95c", "#e00000"
_METHOD_WIDTHS = {"unity": 9, "astar": 5.5, "shortest": 2}  # nested, so that all show where they agree
_PIN_COLOURS = {"start": style.GREEN, "goal": style.INK, "destination": style.BLUE, "link": style.LINK}
# These have the hues of the plots' areas, but are stronger, as lighting washes them out.
_GROUND_COLOURS = ("#6fc0f5", "#f0b040", "#4cc9a0", "#e08fc0", "#b5cc3a", "#4f86d0", "#e8804a", "#9a86d8")
_SOLID, _FLOOR, _WALL, _EDGE = "#b9b6b0", "#f4f2ee", "#6f777d", "#3579a8"
_LAYER_GAP = SCENE_SPAN / 5000  # between flat layers: the least that a depth buffer tells apart
_PIN_SIZE, _HANDLE_SIZE = SCENE_SPAN / 40, SCENE_SPAN / 90
_BOX_RING = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]


@dataclass
class Look:
    """How the scene is shown. Nothing above the height `cut`, in world units, is drawn or clicked."""

    stage: str = "Navmesh"
    colouring: str = "Area"
    corridor: str = "astar"
    cut: float = math.inf
    level: bool = True
    edges: bool = True
    links: bool = True
    tiles: bool = True
    roofs: bool = False


class Layer(NamedTuple):
    """Figures that need drawing again only when `key` changes."""

    key: Any
    draw: Callable[[], dict[str, Figure]]


class Picture:
    """Describes a sandbox as figures.

    Attributes:
        focus: The point of a large level round which the early stages are shown.
        legend: What each colour of the ground means, for the stage that was last drawn.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.look, self._space = sandbox, Look(), sandbox.space
        self.focus: Floats | None = None
        self.legend: dict[str, str] = {}
        self._is_flat = sandbox.level.up is None
        self._remembered: dict[str, tuple[Any, Any]] = {}

    @property
    def stage_names(self) -> tuple[str, ...]:
        """The stages that this level has, in the order of the bake."""
        if isinstance(self.sandbox.level, SolidLevel):
            return BAKE_STAGES + MESH_STAGES
        return MESH_STAGES[1:] if self._is_flat else MESH_STAGES

    @property
    def shows_mesh(self) -> bool:
        """Whether the stage is one of the finished mesh, on which the tools work."""
        return self.look.stage in MESH_STAGES

    @property
    def hides_roofs(self) -> bool:
        """Whether some of the level is left out because it is a roof."""
        return not self.look.roofs and bool(self._roofs().any())

    @property
    def cut(self) -> float:
        """The scene's z above which nothing shows."""
        return self._space.scene_height(self.look.cut)

    @property
    def window(self) -> Box | None:
        """The part of a large level that an early stage shows, or None if it shows all."""
        level = self.sandbox.level
        if self.shows_mesh or not isinstance(level, SolidLevel):
            return None
        try:
            return level.window(self.sandbox.values, self.focus)
        except InvalidInputError:  # The sandbox's `failure` says what is wrong with the settings.
            return None

    @property
    def gaps(self) -> list[Gap]:
        """The seams between tiles that did not join."""
        return self._remember("gaps", self.sandbox.mesh.tiles, self.sandbox.mesh.find_gaps)

    def layers(self) -> dict[str, Layer]:
        """Returns every layer, by name."""
        sandbox, look = self.sandbox, self.look
        placements = sandbox.build and sandbox.ground.placements
        layers = {"level": Layer((self._shows_level, look.cut, look.roofs, placements), self._level)}
        if not self.shows_mesh:
            key = look.stage, sandbox.values, self.window, look.cut, look.roofs
            layers["ground"] = Layer(key, self._stage)
        elif sandbox.build is not None:
            ground = sandbox.version, look.stage, look.cut
            pins = {name: tuple(pin.position) for name, pin in sandbox.pins.items()}
            agents = sandbox.agents.positions.tobytes(), sandbox.agents.chosen is None, sandbox.chosen_id
            layers |= {
                "ground": Layer((ground, look.colouring, look.edges), self._ground),
                "links": Layer((ground, look.links), self._links),
                "routes": Layer((ground, pins.get("start"), pins.get("goal"), look.corridor), self._routes),
                "blocks": Layer(ground, self._blocks),
                "tiles": Layer((ground, look.tiles), self._tiles),
                "agents": Layer((ground, agents), self._agents),
                "pins": Layer((pins, look.cut), self._pins),
            }
        return layers

    def clickable(self) -> Floats:
        """Returns the triangles that a click can land on."""
        ground = self.sandbox.ground.corners if self.sandbox.build else np.zeros((0, 3, 3))
        return below(np.concatenate([ground, self._geometry()] if self.look.level else [ground]), self.cut)

    def shown_blocks(self) -> dict[Block, Copies]:
        """Returns the figure of each obstacle that stands under the cut."""
        figures = {block: self.figure_of(block) for block in self.sandbox.additions.blocks}
        return {block: figure for block, figure in figures.items() if figure.positions[0, 2] <= self.cut}

    def figure_of(self, block: Block) -> Copies:
        solid = self._space.vectors(block.corners)
        if self._is_flat:
            solid[..., 2] = block.is_top * 12 * _LAYER_GAP
        return Copies(solid, style.ORANGE, self._space.to_scene([block.foot]), block)

    def shown_links(self) -> dict[Link, Floats]:
        """Returns the arc of each link that has an end under the cut."""
        arcs = {link: self._arc(link.start, link.end) for link in self.sandbox.mesh.links if self.look.links}
        return {link: line for link, line in arcs.items() if line[:, 2].min() <= self.cut}

    def _remember(self, name: str, key: Any, work_out: Callable[[], Any]) -> Any:
        """Returns what `work_out` gives, which is called again only when the key has changed."""
        if name not in self._remembered or self._remembered[name][0] != key:
            self._remembered[name] = key, work_out()
        return self._remembered[name][1]

    def _lift(self, layer: float) -> Floats:
        """Returns the offset that raises a flat layer over those before it, and over ground that the mesh dips into."""
        settings = self.sandbox.mesh.settings if self.sandbox.build else None
        dip = 0 if settings is None else settings.effective_voxel_size * self._space.scale
        return np.array((0, 0, dip + layer * _LAYER_GAP))

    # The level, and the early stages of its bake

    @property
    def _shows_level(self) -> bool:
        return self.look.level and self.look.stage != "Voxels"

    def _roofs(self) -> Bools:
        """Returns whether each triangle of the level is part of a roof."""
        level, mesh = self.sandbox.level, self.sandbox.mesh if self.sandbox.build else None

        def find() -> Bools:
            corners = level.geometry(mesh)
            if level.up is None:
                return np.zeros(len(corners), bool)
            return are_roofs(corners, level.up, mesh.agent_height if mesh else level.agent_height, mesh)

        return self._remember("roofs", mesh, find)

    def _unroofed(self) -> Floats:
        """Returns the level's triangles that are not hidden as roofs, in its own coordinates."""
        corners = self.sandbox.level.geometry(self.sandbox.mesh if self.sandbox.build else None)
        return corners[~self._roofs()] if self.hides_roofs else corners

    def _geometry(self) -> Floats:
        return self._space.to_scene(self._unroofed())

    def _level(self) -> dict[str, Figure]:
        if not self._shows_level or len(corners := self._geometry()) == 0:
            return {}
        if not self._is_flat:
            return {"solid": Faces(below(corners, self.cut), _SOLID)}
        size = self._space.extent + SCENE_SPAN / 100
        backdrop = column(0.5**0.5, 0, sides=4) * size - (0, 0, 2 * _LAYER_GAP)
        return {"walls": Faces(backdrop, _WALL), "floor": Faces(corners, _FLOOR)}

    def _stage(self) -> dict[str, Figure]:
        level, values, window = self.sandbox.level, self.sandbox.values, self.window
        assert isinstance(level, SolidLevel)
        self.legend = {}
        stages = Stages(self._remember("stages", (values, window), lambda: level.stages(values, window)))
        if self.hides_roofs and self.look.stage != "Outlines":
            roofless = self._remember(
                "roofless stages", (values, window), lambda: level.stages(values, window, self._unroofed())
            )
            stages = stages._replace(roofless=roofless)
        figures = stage_figures(stages, self.look.stage, self._space)
        self.legend = {words: figure.colour for words, figure in figures.items()}
        return {
            words: self._cut_off(figure, layer) for layer, (words, figure) in enumerate(figures.items(), 1)
        }

    def _cut_off(self, figure: Figure, layer: int) -> Figure:
        if isinstance(figure, Lines):
            return figure._replace(segments=segments_below(figure.segments, self.cut) + self._lift(4 * layer))
        return figure._replace(corners=below(figure.corners, self.cut) + self._lift(1))

    # The mesh

    def _ground(self) -> dict[str, Figure]:
        mesh, detail = self.sandbox.mesh, self.look.stage == "Navmesh"
        vertices, triangles, groups = mesh.calculate_triangulation(detail)
        if self.look.colouring == "Island":
            groups, self.legend = island_ranks(mesh, vertices[triangles], detail), {}
        else:
            self.legend = {
                f"{area_name(self.sandbox, area)}, cost {mesh.get_area_cost(area):g}": _colour(area)
                for area in np.unique(groups).tolist()
            }
        corners = self._space.to_scene(vertices)[triangles]
        shades = np.array([_shade(group) for group in range(groups.max(initial=0) + 1)])[groups]
        figures: dict[str, Figure] = {
            f"shade {shade}": Faces(below(corners[shades == shade], self.cut) + self._lift(1), _colour(shade))
            for shade in np.unique(shades).tolist()
        }
        if self.look.edges:
            figures["edges"] = Faces(below(corners, self.cut) + self._lift(3), _EDGE, wire=True)
        return figures

    def _arc(self, start: Floats, end: Floats) -> Floats:
        first, last = self._space.to_scene([start, end]) + self._lift(4)
        return arc(first, last, np.array((0, 0, 0.02 if self._is_flat else 0.25)))

    def _links(self) -> dict[str, Figure]:
        open_lines, closed_lines = list[Floats](), list[Floats]()
        for link, line in self.shown_links().items():
            lines = open_lines if link.is_open else closed_lines
            size = min(_PIN_SIZE / 2, math.dist(line[0], line[-1]) / 5)
            lines += [line, arrowhead(line[-1], line[-2], size)]
            if link.bidirectional:
                lines.append(arrowhead(line[0], line[1], size))
        return {
            "open": Lines(segments_of(open_lines), style.LINK, 2.5),
            "closed": Lines(segments_of(closed_lines), style.GREY, 1.5),
        }

    def _tiles(self) -> dict[str, Figure]:
        """Draws the box of each tile, the seams that did not join, and a handle on each surface that can move."""
        if not self.look.tiles:
            return {}
        mesh, space, lift = self.sandbox.mesh, self._space, self._lift(4)
        boxes = [np.sort(space.to_scene(tile.bounds), axis=0) for tile in mesh.tiles if len(mesh.tiles) > 1]
        rings = [np.array([(box[x, 0], box[y, 1], box[0, 2]) for x, y in _BOX_RING]) for box in boxes]
        seams = space.to_scene(
            np.reshape([(gap.start, gap.end) for gap in self.gaps], (-1, 2, mesh.dimensions))
        )
        figures: dict[str, Figure] = {
            "boxes": Lines(segments_below(segments_of(rings), self.cut) + lift, style.INK, 1.5),
            "gaps": Lines(segments_below(seams, self.cut) + 2 * lift, GAP_COLOUR, 6),
        }
        handle = column(_HANDLE_SIZE, _HANDLE_SIZE * (0.3 if self._is_flat else 2), sides=6)
        for surface in self.sandbox.ground.movable_surfaces:
            low, high = surface.bounds
            over_middle = np.where(space.upward, high, (low + high) / 2)
            place = space.to_scene([self.sandbox.ground.nearest(over_middle, surface).position])
            if place[0, 2] <= self.cut:
                figures[f"surface {surface._key}"] = Copies(handle, style.LINK, place + lift, surface)
        return figures

    # What has been put on the mesh

    def _line(self, points: Floats, layer: int) -> Floats:
        return segments_below(segments_of([self._space.to_scene(points)]), self.cut) + self._lift(layer)

    def _routes(self) -> dict[str, Figure]:
        routes = self.sandbox.routes()
        figures: dict[str, Figure] = {}
        for layer, (method, route) in enumerate(routes.items()):
            line = self._line(route.path.surface_points(), 8 + 3 * layer)
            figures[method] = Lines(line, METHOD_COLOURS[method], _METHOD_WIDTHS[method])
        if self.look.corridor in routes:
            corridor = routes[self.look.corridor].path.corridor
            corners = corridor_corners(self.sandbox.mesh, corridor, self.look.stage == "Navmesh")
            figures["corridor"] = Faces(
                below(self._space.to_scene(corners), self.cut) + self._lift(2), CORRIDOR_COLOUR
            )
        return figures

    def _blocks(self) -> dict[str, Figure]:
        return {str(id(block)): figure for block, figure in self.shown_blocks().items()}

    def _agents(self) -> dict[str, Figure]:
        agents, figures = self.sandbox.agents, dict[str, Figure]()
        positions, sizes = self._space.to_scene(agents.positions), agents.sizes * self._space.scale
        if self._is_flat:
            sizes[:, 1] = 16 * _LAYER_GAP
        # Agents of one colour, whose sizes are within a tenth of each other, share a figure.
        looks = np.column_stack([np.log(sizes).round(1), agents.is_elsewhere])
        _, firsts, kinds = np.unique(looks, return_index=True, return_inverse=True, axis=0)
        for kind, first in enumerate(firsts.tolist()):
            shown = positions[(kinds.ravel() == kind) & (positions[:, 2] <= self.cut)]
            colour = style.GREY if agents.is_elsewhere[first] else style.GREEN
            figures[f"bodies {kind}"] = Copies(column(*sizes[first], sides=12), colour, shown)
        if (chosen := agents.chosen) and positions[chosen.row, 2] <= self.cut:
            body = column(*1.15 * sizes[chosen.row], sides=12)
            figures["chosen"] = Copies(body, style.VERMILION, positions[[chosen.row]])
            figures["path"] = Lines(self._line(chosen.path, 18), style.VERMILION, 4)
        return figures

    def _pins(self) -> dict[str, Figure]:
        cone = column(_PIN_SIZE / 3, 20 * _LAYER_GAP if self._is_flat else 1.5 * _PIN_SIZE, foot=0)
        places = {name: self._space.to_scene([pin.position]) for name, pin in self.sandbox.pins.items()}
        return {
            name: Copies(cone, _PIN_COLOURS[name], place)
            for name, place in places.items()
            if place[0, 2] <= self.cut
        }


def area_name(sandbox: Sandbox, area: int) -> str:
    """Returns the name that the mesh has for an area, or else one made from its number."""
    return sandbox.mesh.area_names.get(area, f"Area {area}")


def _shade(group: int) -> int:
    """Returns the index of an area's or an island's colour. The first is kept for group 0, and the others repeat."""
    return group and 1 + (group - 1) % (len(_GROUND_COLOURS) - 1)


def _colour(group: int) -> str:
    return _GROUND_COLOURS[_shade(group)]
