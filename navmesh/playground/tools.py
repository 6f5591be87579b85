"""What a click or a drag in the scene does."""

import math

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.playground.levels import round_number
from navmesh.playground.picture import Picture
from navmesh.playground.sandbox import SHAPES, Block
from navmesh.playground.space import SCENE_SPAN, Ray
from navmesh.support.arrays import Floats

HINTS = {
    "Path": "click a start, then a goal.",
    "Obstacle": "click to drop one, and drag it about.",
    "Link": "click one end, then the other.",
    "Spawn": "click to add agents.",
    "Send": "click where the agents should go.",
    "Remove": "click an obstacle or a link.",
}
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
        self.count = 10
        self._grip = np.zeros(3)  # from the dragged block's foot to the point that is held

    @property
    def hint(self) -> str:
        """What the next click does."""
        if self.tool == "Path" and self._sandbox.start is not None and self._sandbox.goal is None:
            return "now click the goal."
        return "now click the other end." if self._picture.link_start is not None else HINTS[self.tool]

    def choose(self, tool: str) -> None:
        self.tool, self._picture.link_start = tool, None

    def clear(self) -> None:
        self._picture.link_start = None
        self._sandbox.clear()

    def click(self, ray: Ray) -> None:
        """Use the tool where the ray lands. A click on the sky does nothing."""
        sandbox, picture = self._sandbox, self._picture
        if self.tool == "Remove" and picture.shows_mesh:
            self._remove(ray)
            return
        landing = ray.meet_height(0) if sandbox.level.up is None else ray.meet(picture.clickable())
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
        elif self.tool == "Link" and picture.link_start is None:
            picture.link_start = self._on_mesh(point)
        elif self.tool == "Link" and picture.link_start is not None:
            sandbox.add_link(picture.link_start, self._on_mesh(point), self.bidirectional)
            picture.link_start = None
        elif self.tool == "Spawn":
            sandbox.spawn(self._on_mesh(point), self.count)
        else:
            sandbox.send(point)

    def grab(self, block: Block, point: Floats) -> None:
        """Take hold of a block, at a point of the scene."""
        self._grip = point - self._space.to_scene(block.foot)

    def drag(self, block: Block, ray: Ray) -> None:
        """Keep the held point under the pointer. The block follows slopes and stairs, and stays on its floor."""
        held = ray.meet_height(self._space.to_scene(block.foot)[2] + self._grip[2])
        if held is None or np.abs(held).max() > SCENE_SPAN or block not in self._sandbox.blocks:
            return
        foot = held - self._grip
        if self._sandbox.level.up is not None:
            head = foot - _DOWN * self._sandbox.mesh.agent_height * self._space.scale
            ground = Ray(head, _DOWN).meet(self._sandbox.ground)
            foot = foot if ground is None else ground
        self._sandbox.move(block, self._space.to_level(foot))

    def _on_mesh(self, point: Floats) -> Floats:
        mesh = self._sandbox.mesh
        if mesh.island_at(point) is None:
            place = ", ".join(f"{value:.6g}" for value in point.round(2) + 0.0)
            raise InvalidInputError(f"({place}) is off the mesh: click on the coloured ground")
        return point

    def _remove(self, ray: Ray) -> None:
        blocks = {
            block: ray.distance_to(figure.corners + figure.positions)
            for block, figure in self._picture.shown_blocks().items()
        }
        links = {link: _least_angle(ray, line) for link, line in self._picture.shown_links().items()}
        if min(blocks.values(), default=math.inf) < math.inf:
            self._sandbox.remove(min(blocks, key=blocks.__getitem__))
        elif min(links.values(), default=math.inf) < _NEAR_MISS:
            self._sandbox.remove(min(links, key=links.__getitem__))


def _least_angle(ray: Ray, line: Floats) -> float:
    return float(ray.angle_to(np.linspace(line[:-1], line[1:], 16)).min())
