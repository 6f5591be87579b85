"""What the scene shows of a sandbox, as layers of figures."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from navmesh.api.baking import BakeStages
from navmesh.errors import InvalidInputError
from navmesh.geometry.shapes import Box
from navmesh.playground.blocks import Block
from navmesh.playground.figures import Copies, Faces, Figure, Lines, arc, arrowhead, column, segments_of
from navmesh.playground.ground import corridor_corners, island_ranks
from navmesh.playground.layout import are_roofs, layout_figures
from navmesh.playground.levels import SolidLevel
from navmesh.playground.sandbox import Sandbox
from navmesh.playground.space import SCENE_SPAN, below, segments_below
from navmesh.playground.stages import BAKE_STAGES, stage_figures
from navmesh.plot import style
from navmesh.support.arrays import Floats
from navmesh.world.gaps import Gap
from navmesh.world.handles import Link

MESH_STAGES = ("Triangles", "Navmesh")
COLOURINGS = ("Area", "Island")
METHOD_COLOURS = {"unity": style.VERMILION, "astar": style.BLUE, "shortest": style.INK}
_METHOD_WIDTHS = {"unity": 9, "astar": 5.5, "shortest": 2}  # nested, so that all show where they agree
# The hues of the plots' areas, but stronger, as lighting washes them out.
_GROUND_COLOURS = ("#6fc0f5", "#f0b040", "#4cc9a0", "#e08fc0", "#b5cc3a", "#4f86d0", "#e8804a", "#9a86d8")
_SOLID, _FLOOR, _WALL, _EDGE, _CORRIDOR = "#b9b6b0", "#f4f2ee", "#6f777d", "#3579a8", "#ffe95c"
_GAP = SCENE_SPAN / 5000  # between flat layers: the least that a depth buffer tells apart
_PIN = SCENE_SPAN / 40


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
    """Draws a sandbox.

    Attributes:
        focus: The point that the stages of a large level are shown round.
        link_start: The first end of a link that is being added.
        legend: Words to colour, for the stage that was last drawn.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.look, self._space = sandbox, Look(), sandbox.space
        self.focus: Floats | None = None
        self.link_start: Floats | None = None
        self.legend: dict[str, str] = {}
        self._is_flat = sandbox.level.up is None
        self._solids: tuple[Any, Floats] = None, np.zeros((0, 3, 3))
        self._gaps: tuple[Any, list[Gap]] = None, []
        self._stages: tuple[Any, BakeStages] | None = None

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
    def cut(self) -> float:
        """The scene's z above which nothing shows."""
        return self._space.scene_height(self.look.cut)

    @property
    def window(self) -> Box | None:
        """The part of a large level that the stage shows."""
        level = self.sandbox.level
        if isinstance(level, SolidLevel) and self.look.stage in BAKE_STAGES:
            return level.window(self.sandbox.values, self.focus)
        return None

    @property
    def gaps(self) -> list[Gap]:
        """The seams that did not join."""
        if (tiles := self.sandbox.mesh.tiles) != self._gaps[0]:
            self._gaps = tiles, self.sandbox.mesh.find_gaps()
        return self._gaps[1]

    def layers(self) -> dict[str, Layer]:
        """Every layer, by name."""
        box, look = self.sandbox, self.look
        layers = {"level": Layer((self._shows_level, look.cut, look.roofs, box.built), self._level)}
        if look.stage in BAKE_STAGES:
            layers["ground"] = Layer((look.stage, box.values, self._window_key(), look.cut), self._stage)
        elif box.built is not None:
            ends = [None if end is None else tuple(end) for end in (box.start, box.goal)]
            ground = (box.edition, look.stage, look.cut)
            layers |= {
                "ground": Layer((ground, look.colouring, look.edges), self._ground),
                "links": Layer((ground, look.links), self._links),
                "routes": Layer((ground, ends, look.corridor), self._routes),
                "blocks": Layer(ground, self._blocks),
                "layout": Layer((ground, look.tiles), self._layout),
                "agents": Layer(
                    (ground, box.agents.positions.tobytes(), box.agents.chosen is None, box.chosen),
                    self._agents,
                ),
                "pins": Layer([(name, tuple(point)) for name, point, _ in self._pinned()], self._pins),
            }
        return layers

    def clickable(self) -> Floats:
        """The triangles that a click can land on."""
        parts = [self.sandbox.ground, self._geometry] if self.look.level else [self.sandbox.ground]
        return below(np.concatenate(parts), self.cut)

    def shown_blocks(self) -> dict[Block, Copies]:
        """The figure of each block under the cut."""
        figures = {block: self.figure_of(block) for block in self.sandbox.blocks}
        return {block: figure for block, figure in figures.items() if figure.positions[0, 2] <= self.cut}

    def figure_of(self, block: Block) -> Copies:
        level = self.sandbox.mesh._world.frame.outward(block.solid.reshape(-1, 3) * (1, 1, 0))
        solid = self._space.vectors(level).reshape(-1, 3, 3)
        solid[..., 2] = block.solid[..., 2] * (
            12 * _GAP if self._is_flat else block.height * self._space.scale
        )
        return Copies(solid, style.ORANGE, self._space.to_scene([block.foot]), block)

    def shown_links(self) -> dict[Link, Floats]:
        """The arc of each link that has an end under the cut."""
        arcs = {link: self._arc(link.start, link.end) for link in self.sandbox.mesh.links if self.look.links}
        return {link: line for link, line in arcs.items() if line[:, 2].min() <= self.cut}

    @property
    def _shows_level(self) -> bool:
        return self.look.level and self.look.stage != "Voxels"

    @property
    def _geometry(self) -> Floats:
        box = self.sandbox
        mesh = None if self._is_flat or self.look.roofs else box.built
        if self._solids[0] != [mesh]:
            corners = box.level.corners
            shown = (
                corners[~are_roofs(corners, mesh, self._space.upward)] if mesh and len(corners) else corners
            )
            self._solids = [mesh], self._space.to_scene(shown)
        return self._solids[1]

    def _window_key(self) -> Box | None:
        try:
            return self.window
        except InvalidInputError:  # drawing the stage will say what is wrong with the settings
            return None

    def _lift(self, layer: float) -> Floats:
        """Raises a flat layer over the ones before it, and over ground that a baked mesh dips into."""
        settings = None if self.sandbox.built is None else self.sandbox.built.settings
        dip = 0 if settings is None else settings.effective_voxel_size * self._space.scale
        return np.array((0, 0, dip + layer * _GAP))

    def _level(self) -> dict[str, Figure]:
        if not self._shows_level or len(self._geometry) == 0:
            return {}
        if not self._is_flat:
            return {"solid": Faces(below(self._geometry, self.cut), _SOLID)}
        rim = self._space.extent + SCENE_SPAN / 100
        backdrop = column(0.5**0.5, 0, sides=4) * rim - (0, 0, 2 * _GAP)
        return {"walls": Faces(backdrop, _WALL), "floor": Faces(self._geometry, _FLOOR)}

    def _stage(self) -> dict[str, Figure]:
        level, key = self.sandbox.level, (self.sandbox.values, self.window)
        assert isinstance(level, SolidLevel)
        if self._stages is None or self._stages[0] != key:
            self._stages = key, level.stages(*key)
        figures = stage_figures(self._stages[1], self.look.stage, self._space)
        self.legend = {words: figure.colour for words, figure in figures.items()}
        return {
            words: self._cut_off(figure, layer) for layer, (words, figure) in enumerate(figures.items(), 1)
        }

    def _cut_off(self, figure: Figure, layer: int) -> Figure:
        if isinstance(figure, Lines):
            kept = figure.segments[figure.segments[..., 2].min(axis=1) <= self.cut]
            return figure._replace(segments=kept + self._lift(4 * layer))
        return figure._replace(corners=below(figure.corners, self.cut) + (0, 0, _GAP))

    def _ground(self) -> dict[str, Figure]:
        mesh = self.sandbox.mesh
        vertices, triangles, groups = mesh.calculate_triangulation(detail=self.look.stage == "Navmesh")
        if self.look.colouring == "Island":
            groups, self.legend = island_ranks(mesh, vertices[triangles], self.look.stage == "Navmesh"), {}
        else:
            self.legend = {
                f"{mesh.area_names.get(area, f'Area {area}')} ×{mesh.get_area_cost(area):g}": _colour(area)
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
        lines: dict[bool, list[Floats]] = {True: [], False: []}
        for link, line in self.shown_links().items():
            size = min(_PIN / 2, math.dist(line[0], line[-1]) / 5)
            is_open = link.is_open
            lines[is_open] += [line, arrowhead(line[-1], line[-2], size)]
            if link.bidirectional:
                lines[is_open].append(arrowhead(line[0], line[1], size))
        return {
            "open": Lines(segments_of(lines[True]), style.LINK, 2.5),
            "closed": Lines(segments_of(lines[False]), style.GREY, 1.5),
        }

    def _routes(self) -> dict[str, Figure]:
        routes = self.sandbox.routes()
        figures: dict[str, Figure] = {}
        for layer, (method, (path, _)) in enumerate(routes.items()):
            line = self._line(path.surface_points(), 8 + 3 * layer)
            figures[method] = Lines(line, METHOD_COLOURS[method], _METHOD_WIDTHS[method])
        if self.look.corridor in routes:
            corridor = routes[self.look.corridor].path.corridor
            corners = corridor_corners(self.sandbox.mesh, corridor, self.look.stage == "Navmesh")
            figures["corridor"] = Faces(
                below(self._space.to_scene(corners), self.cut) + self._lift(2), _CORRIDOR
            )
        return figures

    def _blocks(self) -> dict[str, Figure]:
        return {str(id(block)): figure for block, figure in self.shown_blocks().items()}

    def _line(self, points: Floats, layer: int) -> Floats:
        return segments_below(segments_of([self._space.to_scene(points)]), self.cut) + self._lift(layer)

    def _layout(self) -> dict[str, Figure]:
        return (
            layout_figures(self.sandbox.mesh, self.gaps, self._space, self._lift(4), self.cut)
            if self.look.tiles
            else {}
        )

    def _agents(self) -> dict[str, Figure]:
        agents, figures = self.sandbox.agents, dict[str, Figure]()
        positions, sizes = self._space.to_scene(agents.positions), agents.sizes * self._space.scale
        if self._is_flat:
            sizes[:, 1] = 16 * _GAP
        # Sizes within a tenth share a figure.
        _, firsts, kinds = np.unique(np.log(sizes).round(1), return_index=True, return_inverse=True, axis=0)
        for kind, first in enumerate(firsts.tolist()):
            shown = positions[(kinds.ravel() == kind) & (positions[:, 2] <= self.cut)]
            figures["bodies" + f" {kind}" * bool(kind)] = Copies(
                column(*sizes[first], sides=12), style.GREEN, shown
            )
        if (chosen := agents.chosen) and positions[chosen.row, 2] <= self.cut:
            figures["chosen"] = Copies(
                column(*1.15 * sizes[chosen.row], sides=12), style.VERMILION, positions[[chosen.row]]
            )
            figures["path"] = Lines(self._line(chosen.path, 18), style.VERMILION, 4)
        return figures

    def _pinned(self) -> Iterator[tuple[str, Floats, str]]:
        box = self.sandbox
        pins = (
            ("start", box.start, style.GREEN),
            ("goal", box.goal, style.INK),
            ("destination", box.destination, style.BLUE),
            ("link", self.link_start, style.LINK),
        )
        placed = ((name, point, colour) for name, point, colour in pins if point is not None)
        return (pin for pin in placed if self._space.to_scene(pin[1])[2] <= self.cut)

    def _pins(self) -> dict[str, Figure]:
        pin = column(_PIN / 3, 20 * _GAP if self._is_flat else 1.5 * _PIN, foot=0)
        return {
            name: Copies(pin, colour, self._space.to_scene([point])) for name, point, colour in self._pinned()
        }


def _shade(group: int) -> int:
    """The first colour is kept for group 0, and the others repeat."""
    return group and 1 + (group - 1) % (len(_GROUND_COLOURS) - 1)


def _colour(group: int) -> str:
    return _GROUND_COLOURS[_shade(group)]
