"""A playground with no page, and the levels that the tests use."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import shapely

from navmesh import levels
from navmesh.playground.downloads import download
from navmesh.playground.levels import as_level
from navmesh.playground.picture import Picture
from navmesh.playground.sandbox import Sandbox
from navmesh.playground.space import Ray
from navmesh.playground.tools import Click, Tools

ROOM = shapely.box(0, 0, 10, 10)
PILLAR = ROOM - shapely.box(4, 2, 6, 7)
HALVES = ROOM - shapely.box(0, 6, 10, 7)
PROJECT = Path(__file__).parents[2] / "examples" / "unity_project"
YARD = PROJECT / "Assets" / "Yard.unity"
OGRE, MUD = -7, 3  # an agent type and an area of that project. Mud costs 5


def vaulted_hall():
    """A floor of 12 × 8 with a tall wall on it, under a barrel vault that looks down and has no outer side."""
    vertices, faces = levels.boxes([((0, -0.5, 0), (12, 0, 8)), ((2, 0, 1), (10, 3.5, 1.3))])
    arch = [(3 + 2 * np.sin(angle), 4 - 4 * np.cos(angle)) for angle in np.linspace(0, np.pi, 9)]
    quads = [[(0, *a), (12, *a), (12, *b), (0, *b)] for a, b in itertools.pairwise(arch)]
    firsts = len(vertices) + 4 * np.arange(len(quads))[:, None, None]
    vault = (firsts + np.array([(0, 1, 2), (0, 2, 3)])).reshape(-1, 3)
    return np.vstack([vertices, *quads]), np.vstack([faces, vault])


def write_harbour(folder):
    """Writes a Unity scene of three decks, each 10 × 10 with its top at y = 0 and a surface of its own.

    The Quay is at x = 0, the Barge at x = 14 and the tilted Raft at x = 28. The Raft is Mud. A Guard and a Crate stand
    on the Barge, and a Troll on the Quay, which alone has a mesh for ogres. The link "<b>Plank" leads nowhere.
    """
    shutil.copytree(PROJECT / "ProjectSettings", folder / "ProjectSettings")
    ids, parts = itertools.count(100), ["%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"]

    def write(number, kind, **fields):
        key = next(ids)
        parts.append(f"--- !u!{number} &{key}\n{kind}:\n")
        parts.extend(f"  {name}: {value}\n" for name, value in fields.items())
        return f"{{fileID: {key}}}"

    def vector(*values):
        return "{" + ", ".join(f"{axis}: {value}" for axis, value in zip("xyzw", values, strict=False)) + "}"

    def node(name, position, scale=(1, 1, 1), rotation=(0, 0, 0, 1)):
        owner = write(1, "GameObject", m_Layer=0, m_Name=f"'{name}'", m_IsActive=1)
        pose = {"m_LocalRotation": rotation, "m_LocalPosition": position, "m_LocalScale": scale}
        pose = {field: vector(*values) for field, values in pose.items()}
        write(4, "Transform", m_GameObject=owner, m_Father="{fileID: 0}", **pose)
        return {"m_GameObject": owner, "m_Enabled": 1}

    def script(guid, **fields):
        write(114, "MonoBehaviour", m_Script=f"{{fileID: 11500000, guid: {guid}, type: 3}}", **fields)

    level, tilted = (0, 0, 0, 1), (0, 0, np.sin(0.05), np.cos(0.05))
    decks = [("Quay", 0, level, 0, (0, OGRE)), ("Barge", 14, level, 0, (0,)), ("Raft", 28, tilted, MUD, (0,))]
    for name, x, rotation, area, agent_types in decks:
        deck = node(name, (x, -1, 0), (10, 2, 10), rotation)
        write(
            33,
            "MeshFilter",
            m_Mesh="{fileID: 10202, guid: 0000000000000000e000000000000000, type: 3}",
            **deck,
        )
        write(23, "MeshRenderer", **deck)
        for each in agent_types:
            surface = {"m_AgentTypeID": each, "m_CollectObjects": 2, "m_DefaultArea": area}
            script("7a5ac11cc976e418e8d13136b07e1f52", **deck, **surface)
    write(195, "NavMeshAgent", **node("Guard", (17, 0, -3)))
    write(195, "NavMeshAgent", **node("Troll", (-3, 0, 3)), m_AgentTypeID=OGRE, m_Radius=1, m_Height=3)
    write(208, "NavMeshObstacle", **node("Crate", (17, 0.5, 3)), m_Carve=1)
    ends = {"m_StartPoint": vector(0, 0, 0), "m_EndPoint": vector(0, 0, 30), "m_AgentTypeID": 0}
    script("6eeb5dc026fdf4b488bc7ae0138ab719", **node("<b>Plank", (0, 0, 4)), **ends)
    (folder / "Assets").mkdir()
    (folder / "Assets" / "Harbour.unity").write_text("".join(parts))
    return folder / "Assets" / "Harbour.unity"


class Scene:
    """Uses the tools as the page would, with rays from straight above. Points are the level's."""

    def __init__(self, level=None, **options):
        self.sandbox = Sandbox(as_level(level, options))
        self.sandbox.rebuild({})
        self.picture = Picture(self.sandbox)
        self.tools, self.look = Tools(self.picture), self.picture.look
        self.options = self.tools.options

    @property
    def mesh(self):
        return self.sandbox.mesh

    @property
    def blocks(self):
        return self.sandbox.additions.blocks

    @property
    def agent_positions(self):
        self.sandbox.read_agents()
        return self.sandbox.agents.positions

    def pin(self, name):
        return self.sandbox.pins[name].position

    def ray(self, point):
        return Ray(self.sandbox.space.to_scene(point) + (0, 0, 30), np.array((0.0, 0, -1)))

    def click(self, tool, *points, pause=0):
        """`pause` is the seconds that pass between clicks."""
        self.tools.choose(tool)
        for count, point in enumerate(points):
            self.tools.click(Click(self.ray(point), count * pause))

    def drag(self, thing, *points):
        self.tools.grab(thing, self.sandbox.space.to_scene(points[0]))
        for point in points[1:]:
            self.tools.drag(thing, self.ray(point))

    def walk(self, seconds):
        for _ in range(10 * seconds):
            self.sandbox.page_crowd.step(0.1)
        self.sandbox.read_agents()

    def length(self):
        return self.sandbox.routes()["shortest"].path.length

    def figures(self, layer):
        self.sandbox.read_agents()
        return self.picture.layers()[layer].draw()

    def area(self, figure):
        """Returns a figure's area as seen from above, in square world units."""
        return shapely.area(shapely.polygons(figure.corners[..., :2])).sum() / self.sandbox.space.scale**2

    def reopened(self, suffix, folder):
        """Downloads the mesh, and opens that file in a new playground."""
        saved = download(self.mesh, "level", suffix)
        (folder / saved.name).write_bytes(saved.content)
        return Scene(folder / saved.name)
