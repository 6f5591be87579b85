"""What a click or a drag in the scene does."""

import math

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.playground.blocks import Block
from navmesh.playground.levels import round_number
from navmesh.playground.picture import Picture
from navmesh.playground.sandbox import SHAPES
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
PAINTED_AREAS = range(3, 8)
_NEAR_MISS = math.radians(0.8)  # a link is a thin line
_DOWN = np.array((0.0, 0.0, -1.0))


class Tools:
    """The chosen tool, and the options of each."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._sandbox, self._space = picture, picture.sandbox, picture.sandbox.space
        self.tool = "Path"
        self.shape = SHAPES[0]
        self.size = round_number(self._sandbox.level.span / 25)
        self.bidirectional = True
        self.count, self.area, self.cost = 10, PAINTED_AREAS[0], 4.0
        self.patch = round_number(self._sandbox.level.span / 6)
        self._grip = np.zeros(3)  # from the dragged block's foot to the point that is held

    @property
    def hint(self) -> str:
        """What the next click does."""
        if self.tool == "Path" and self._sandbox.start is not None and self._sandbox.goal is None:
            return "now click the goal."
        return "now click the other end." if self._picture.link_start is not None else HINTS[self.tool]

    def choose(self, tool: str) -> None:
        self.tool, self._picture.link_start = tool, None

    def set_cost(self, cost: float) -> None:
        self.cost = cost
        self._sandbox.mesh.set_area_cost(self.area, cost)

    def clear(self) -> None:
        self._picture.link_start = None
        self._sandbox.clear()

    def click(self, ray: Ray) -> None:
        """Use the tool where the ray lands. A click on the sky does nothing."""
        sandbox, picture = self._sandbox, self._picture
        if self.tool == "Remove" and picture.shows_mesh:
            self._remove(ray)
            return
        if self.tool == "Agent":
            self._choose_agent(ray)
            return
        if self.tool == "Obstacle" and picture.shows_mesh and self._block_at(ray):  # as in a double click
            return
        landing = self._landing(ray)
        if landing is None:
            return
        point = picture.focus = self._space.to_level(landing)
        if not picture.shows_mesh:
            return
        if self.tool == "Path" and sandbox.start is not None and sandbox.goal is None:
            sandbox.goal = self._on_mesh(point)
        elif self.tool == "Path":
            sandbox.start, sandbox.goal = self._on_mesh(point), None
        elif self.tool == "Obstacle":
            sandbox.drop(point, self.shape, self.size)
        elif self.tool == "Paint":
            sandbox.paint(point, self.patch, self.area)
            self.set_cost(self.cost)
        elif self.tool == "Link" and picture.link_start is None:
            picture.link_start = self._on_mesh(point)
        elif self.tool == "Link" and picture.link_start is not None:
            sandbox.add_link(picture.link_start, self._on_mesh(point), self.bidirectional)
            picture.link_start = None
        elif self.tool == "Spawn":
            sandbox.spawn(self._on_mesh(point), self.count)
        else:
            sandbox.send(point)

    def grab(self, thing: Block | Surface, point: Floats) -> None:
        """Take hold of a block or a surface, at a point of the scene."""
        self._grip = point - self._space.to_scene(thing.foot if isinstance(thing, Block) else thing.position)

    def drag(self, thing: Block | Surface, ray: Ray) -> None:
        """Keep the held point under the pointer. A block follows slopes and stairs, and stays on its floor."""
        handle, place = (thing.obstacle, thing.foot) if isinstance(thing, Block) else (thing, thing.position)
        held = ray.meet_height(self._space.to_scene(place)[2] + self._grip[2])
        if held is None or np.abs(held).max() > SCENE_SPAN or not handle._is_present:
            return
        foot = held - self._grip
        if isinstance(thing, Surface):
            thing.move_to(self._space.to_level(foot))
            return
        if self._sandbox.level.up is not None:
            head = foot - _DOWN * self._sandbox.mesh.agent_height * self._space.scale
            ground = Ray(head, _DOWN).meet(self._sandbox.ground)
            foot = foot if ground is None else ground
        thing.move(self._space.to_level(foot))

    def _landing(self, ray: Ray) -> Floats | None:
        return ray.meet_height(0) if self._sandbox.level.up is None else ray.meet(self._picture.clickable())

    def _on_mesh(self, point: Floats) -> Floats:
        mesh = self._sandbox.mesh
        if mesh.island_at(point) is None:
            place = ", ".join(f"{value:.6g}" for value in point.round(2) + 0.0)
            raise InvalidInputError(f"({place}) is off the mesh: click on the coloured ground")
        return point

    def _block_at(self, ray: Ray) -> Block | None:
        shown = self._picture.shown_blocks()
        distances = {
            block: ray.distance_to(figure.corners + figure.positions) for block, figure in shown.items()
        }
        return (
            min(distances, key=distances.__getitem__)
            if min(distances.values(), default=math.inf) < math.inf
            else None
        )

    def _remove(self, ray: Ray) -> None:
        links = {link: _least_angle(ray, line) for link, line in self._picture.shown_links().items()}
        if block := self._block_at(ray):
            block.obstacle.remove()
        elif min(links.values(), default=math.inf) < _NEAR_MISS:
            min(links, key=links.__getitem__).remove()
        elif (landing := self._landing(ray)) is not None:
            for patch in self._sandbox.mesh.painted_areas[::-1]:
                figure = self._picture.figure_of(self._sandbox.block_of(patch))
                if Ray(landing, -_DOWN).meet(figure.corners + figure.positions) is not None:
                    patch.remove()
                    return

    def _choose_agent(self, ray: Ray) -> None:
        """A click beside them all chooses none."""
        self._sandbox.read_agents()
        agents, self._sandbox.chosen = self._sandbox.agents, None
        feet, (radii, heights) = self._space.to_scene(agents.positions), agents.sizes.T * self._space.scale
        rises = np.linspace(0, heights * bool(self._sandbox.level.up), 5)[..., None] * -_DOWN
        misses = ray.angle_to(feet + rises).min(axis=0) - radii / np.linalg.norm(feet - ray.origin, axis=1)
        misses[feet[:, 2] > self._picture.cut] = math.inf
        if misses.min(initial=math.inf) < _NEAR_MISS:
            self._sandbox.chosen = int(agents.ids[misses.argmin()])


def _least_angle(ray: Ray, line: Floats) -> float:
    return float(ray.angle_to(np.linspace(line[:-1], line[1:], 16)).min())
