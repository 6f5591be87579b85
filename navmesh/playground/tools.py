"""What a click or a drag in the scene does."""

import math
import time
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.playground.additions import SHAPES, Block, Cargo
from navmesh.playground.agents import nearest_ground
from navmesh.playground.levels import round_number
from navmesh.playground.picture import Picture
from navmesh.playground.space import SCENE_SPAN, Ray
from navmesh.support.arrays import Floats
from navmesh.world.ground import Surface

HINTS = {
    "Path": "click a start, then a goal.",
    "Obstacle": "click to drop one, and drag it about.",
    "Paint": "click to paint a patch, and slide its cost.",
    "Link": "click one end, then the other.",
    "Spawn": "click to add agents.",
    "Send": "click where the agents should go.",
    "Agent": "click one to see its path and its state.",
    "Remove": "click an obstacle, a link or a patch.",
}
_NEAR_MISS = math.radians(0.8)  # how far a click may be from a thin line or a small agent
_SAME_PLACE = math.radians(0.3)  # how far the pointer may slip during a double click
_DOUBLE_CLICK = 0.5  # seconds
_UP = np.array((0.0, 0.0, 1.0))


class Click(NamedTuple):
    """The ray under the pointer, and the time at which the server heard of the click."""

    ray: Ray
    time: float

    @staticmethod
    def now(ray: Ray) -> "Click":
        return Click(ray, time.monotonic())


@dataclass
class Options:
    """The tools' options. Sizes are in world units, and an `area` of None is the first that can be painted."""

    obstacle_size: float
    patch_size: float
    shape: str = SHAPES[0]
    area: int | None = None
    bidirectional: bool = True
    agent_count: int = 10


class Tools:
    """Applies the chosen tool to a sandbox. It goes by the picture, so that only what is drawn can be clicked."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._sandbox, self._space = picture, picture.sandbox, picture.sandbox.space
        span = self._sandbox.level.span
        self.tool, self.options = "Path", Options(round_number(span / 25), round_number(span / 6))
        self._last_click: Click | None = None
        self._last_choices: Any = None  # the options and the view that the last click was made with
        self._grip = np.zeros(3)  # from the dragged thing's own point to the point that is held
        self._cargo: Cargo | None = None  # of the surface that is being dragged

    @property
    def hint(self) -> str:
        """What the next click does."""
        if self.tool == "Path" and self._awaits_goal:
            return "now click the goal."
        return "now click the other end." if "link" in self._sandbox.pins else HINTS[self.tool]

    @property
    def area(self) -> int:
        """The area that Paint paints."""
        areas = self._sandbox.additions.paintable_areas
        return self.options.area if self.options.area in areas else areas[0]

    def choose(self, tool: str) -> None:
        self.tool, self._last_click = tool, None
        self._sandbox.pins.pop("link", None)

    def clear(self) -> None:
        self._last_click = None
        self._sandbox.clear()

    def click(self, click: Click) -> None:
        """Uses the tool where the click lands. A click on the sky does nothing, and a double click counts once."""
        choices = astuple(self.options), astuple(self._picture.look)
        if choices == self._last_choices and self._repeats(click):
            return
        if not self._picture.shows_mesh:
            self._picture.focus = self._landing(click.ray)
        elif self.tool == "Remove":
            self._remove(click.ray)
        elif self.tool == "Agent":
            self._choose_agent(click.ray)
        elif self.tool == "Obstacle" and self._block_at(click.ray):
            pass  # The click was meant to drag it.
        elif (point := self._landing(click.ray)) is not None:
            self._picture.focus = point
            self._use_at(point)
        self._last_click, self._last_choices = click, choices

    def grab(self, thing: Block | Surface, point: Floats) -> None:
        """Takes hold of a block or a surface, at a point of the scene."""
        self._grip, self._last_click = point - self._place_of(thing), None
        if isinstance(thing, Surface) and thing._is_present:
            self._cargo = Cargo(thing, self._sandbox.ground, self._sandbox.additions)

    def drag(self, thing: Block | Surface, ray: Ray) -> None:
        """Keeps the held point under the pointer. A block follows slopes and stairs, and stays on its floor."""
        sandbox, handle = self._sandbox, thing.shape if isinstance(thing, Block) else thing
        held = ray.meet_height(self._place_of(thing)[2] + self._grip[2])
        if held is None or np.abs(held).max() > SCENE_SPAN or not handle._is_present:
            return
        place = held - self._grip
        if isinstance(thing, Block):
            if sandbox.level.up is not None:
                head = place + _UP * sandbox.mesh.agent_height * self._space.scale
                ground = Ray(head, -_UP).meet(sandbox.ground.corners)
                place = place if ground is None else ground
            sandbox.additions.move(thing, self._space.to_level(place))
        elif self._cargo is not None and self._cargo.surface is thing:
            self._cargo.move_surface(self._space.to_level(place))

    @property
    def _awaits_goal(self) -> bool:
        return "start" in self._sandbox.pins and "goal" not in self._sandbox.pins

    def _repeats(self, click: Click) -> bool:
        """Whether a click only repeats the last one. After a pause, Spawn and Remove may well be meant again."""
        last = self._last_click
        if last is None or click.ray.angle_to(last.ray.at(SCENE_SPAN)) > _SAME_PLACE:
            return False
        return self.tool not in ("Spawn", "Remove") or click.time - last.time < _DOUBLE_CLICK

    def _use_at(self, point: Floats) -> None:
        sandbox, options = self._sandbox, self.options
        match self.tool:
            case "Path" if self._awaits_goal:
                sandbox.pin("goal", self._on_mesh(point))
            case "Path":
                sandbox.pin("start", self._on_mesh(point))
                sandbox.pins.pop("goal", None)
            case "Obstacle":
                sandbox.additions.drop(point, options.shape, options.obstacle_size)
            case "Paint":
                sandbox.additions.paint(point, options.patch_size, self.area)
            case "Link" if "link" in sandbox.pins:
                self._finish_link(self._on_mesh(point))
            case "Link":
                sandbox.pin("link", self._on_mesh(point))
            case "Spawn":
                sandbox.spawn(self._on_mesh(point), options.agent_count)
            case "Send":
                sandbox.send(point)

    def _finish_link(self, end: Floats) -> None:
        start = self._sandbox.pins["link"].position
        if math.dist(start, end) < self._sandbox.level.span * 1e-6:
            raise InvalidInputError("a link needs two different ends: click somewhere else")
        self._sandbox.additions.add_link(start, end, self.options.bidirectional)
        del self._sandbox.pins["link"]

    def _place_of(self, thing: Block | Surface) -> Floats:
        return self._space.to_scene(thing.foot if isinstance(thing, Block) else thing.position)

    def _landing(self, ray: Ray) -> Floats | None:
        """Returns the point of the level where a ray meets what is drawn."""
        landing = (
            ray.meet_height(0) if self._sandbox.level.up is None else ray.meet(self._picture.clickable())
        )
        return None if landing is None else self._space.to_level(landing)

    def _on_mesh(self, point: Floats) -> Floats:
        """Returns the point of the mesh that a click on or just beside the mesh stands for."""
        if self._sandbox.mesh.island_at(point) is None:
            place = ", ".join(f"{value:.6g}" for value in point.round(2) + 0.0)
            raise InvalidInputError(f"({place}) is off the mesh: click on the coloured ground")
        return nearest_ground(self._sandbox.mesh, point)

    def _block_at(self, ray: Ray) -> Block | None:
        distances = {
            block: ray.distance_to(figure.corners + figure.positions)
            for block, figure in self._picture.shown_blocks().items()
        }
        met = [block for block, distance in distances.items() if distance < math.inf]
        return min(met, key=distances.__getitem__, default=None)

    def _remove(self, ray: Ray) -> None:
        misses = {link: _least_angle(ray, line) for link, line in self._picture.shown_links().items()}
        if block := self._block_at(ray):
            block.shape.remove()
        elif min(misses.values(), default=math.inf) < _NEAR_MISS:
            min(misses, key=misses.__getitem__).remove()
        elif (landing := self._landing(ray)) is not None:
            upward = Ray(self._space.to_scene(landing), _UP)
            for patch in reversed(self._sandbox.mesh.painted_areas):
                figure = self._picture.figure_of(self._sandbox.additions.block_of(patch))
                if upward.meet(figure.corners + figure.positions) is not None:
                    patch.remove()
                    return

    def _choose_agent(self, ray: Ray) -> None:
        """Chooses the agent under the pointer, or none if the click is beside them all."""
        self._sandbox.read_agents()
        agents, self._sandbox.chosen_id = self._sandbox.agents, None
        feet, (radii, heights) = self._space.to_scene(agents.positions), agents.sizes.T * self._space.scale
        rises = np.linspace(0, heights * bool(self._sandbox.level.up), 5)[..., None] * _UP
        misses = ray.angle_to(feet + rises).min(axis=0) - radii / np.linalg.norm(feet - ray.origin, axis=1)
        misses[feet[:, 2] > self._picture.cut] = math.inf
        if misses.min(initial=math.inf) < _NEAR_MISS:
            self._sandbox.chosen_id = int(agents.ids[misses.argmin()])


def _least_angle(ray: Ray, line: Floats) -> float:
    """Returns the angle in radians by which a ray misses a polyline."""
    return float(ray.angle_to(np.linspace(line[:-1], line[1:], 16)).min())
