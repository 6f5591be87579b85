"""`explain`, and the animation that it writes: the open and closed lists, then the corridor, then the funnel."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from navmesh.api.navmesh import NavMesh
from navmesh.errors import InvalidInputError
from navmesh.formats.writing import check_target, write_atomically
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.plot.mesh import ground_view, plot_mesh, zoom_to
from navmesh.plot.style import BLUE, GREEN, INK, LINK, ORANGE, VERMILION, YELLOW, new_figure
from navmesh.study.funnel import portals_of, tighten
from navmesh.study.searches.results import TrianglePath, polyline_length
from navmesh.study.searches.triangles import TriangleSearch
from navmesh.study.steps import steps_page
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.support.words import counted

SUFFIXES = (".gif", ".html", ".htm")
_LAYERS = {"closed": BLUE, "open": ORANGE, "corridor": YELLOW, "funnel": GREEN}
_MOST_FRAMES = 36  # of the search, and again of the funnel
_STEP_MS, _PAUSE_MS = 140, 1600


class Explanation(NamedTuple):
    """What `explain` showed. It is true if a path was found.

    Attributes:
        search: The search over the triangles, with its trace.
        corners: The funnel's path seen from above, as rows of two numbers. It has no rows if there is no path.
        length: The length of that path in world units, or inf.
        frames: How many pictures the animation has, or how many steps the page has.
    """

    search: TrianglePath
    corners: Floats
    length: float
    frames: int

    def __bool__(self) -> bool:
        return self.search.found


class Scene(NamedTuple):
    """One frame of the animation. Shapes are in the ground plane."""

    title: str
    layers: dict[str, Any]  # polygons, by the names of _LAYERS
    line: Any = ()
    portals: Any = ()
    pause: bool = False


def explain(
    mesh: NavMesh,
    start: PointLike,
    goal: PointLike,
    output: Any,
    *,
    algorithm: str = "astar",
    heuristic: str = "euclidean",
    y_down: bool = False,
) -> Explanation:
    """Shows a `TriangleSearch` and the funnel that straightens it, seen from above.

    `output` names the file to write. A .gif plays by itself. An .html page steps forward and back, lists each
    triangle's g, h and f, and explains the corridor, its portals and the funnel.

    That search ignores links and area costs. `y_down` draws y running down, even if `mesh.y_down` is off.
    """
    output, y_down = check_target(output, SUFFIXES), checks.flag(y_down, "y_down")
    search, ends, scenes = plan_scenes(mesh, start, goal, algorithm, heuristic)
    corners = np.reshape(scenes[-1].line, (-1, 2))
    if output.suffix.lower() != ".gif":
        page, steps = steps_page(
            mesh,
            search,
            ends,
            mesh.calculate_path(goal, goal).corridor[0],
            algorithm,
            heuristic,
            y_down or mesh.y_down,
        )
        write_atomically(output, [page.encode()])
        return Explanation(search, corners, polyline_length(corners), steps)
    frames = list(_frames(mesh, ends, scenes, y_down or mesh.y_down))
    durations = [_PAUSE_MS if scene.pause else _STEP_MS for scene in scenes]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    write_atomically(output, [file.getvalue()])
    return Explanation(search, corners, polyline_length(corners), len(frames))


def plan_scenes(
    mesh: NavMesh, start: PointLike, goal: PointLike, algorithm: str = "astar", heuristic: str = "euclidean"
) -> tuple[TrianglePath, Floats, list[Scene]]:
    """Runs the search, and returns it, its two ends seen from above, and the scenes of its animation."""
    search = TriangleSearch(mesh).find_path(
        start, goal, algorithm=algorithm, heuristic=heuristic, record=True
    )
    if search.trace is None:
        low, high = (", ".join(f"{value:.10g}" for value in row) for row in mesh.bounds.round(3) + 0.0)
        raise InvalidInputError(
            f"there is no search to show: {search.reason}, whose bounds are ({low}) to ({high})"
        )
    vertices, triangles, _ = mesh.calculate_triangulation()
    shapes = ground_view(vertices, mesh.up)[triangles]
    ends = ground_view(np.array([mesh.calculate_path(end, end).corners[0] for end in (start, goal)]), mesh.up)

    scenes = []
    for number in _spread(len(search.trace)):
        step = search.trace[number]
        title = f"1. Search ({algorithm}): {number + 1:,} expanded, {len(step.open):,} open"
        scenes.append(Scene(title, {"closed": shapes[step.closed], "open": shapes[step.open]}))
    if not search.found:
        return search, ends, [*scenes, scenes[-1]._replace(title=f"No path: {search.reason}", pause=True)]
    scenes[-1] = scenes[-1]._replace(pause=True)
    return search, ends, scenes + _funnel_scenes(shapes[search.triangles], ends)


def draw_scene(ax: Any, scene: Scene, ends: Floats) -> list[Any]:
    """Draws a scene over a mesh, and returns the artists that this adds."""
    artists = [
        ax.add_collection(PolyCollection(shapes, facecolors=_LAYERS[name], linewidths=0, alpha=0.55), False)
        for name, shapes in scene.layers.items()
    ]
    artists.append(ax.add_collection(LineCollection(scene.portals, colors=INK, linewidths=0.5), False))
    artists += ax.plot(*np.reshape(scene.line, (-1, 2)).T, color=VERMILION, linewidth=2.2)
    for end, marker, size in zip(ends, "o*", (8, 14), strict=True):
        artists += ax.plot(*end, marker, color=INK, markersize=size, markeredgecolor="white")
    return artists


def legend_handles() -> list[Patch]:
    """Returns a patch for each layer that a scene may have."""
    return [Patch(color=colour, alpha=0.55, label=name) for name, colour in _LAYERS.items()]


def _funnel_scenes(corridor: Floats, ends: Floats) -> list[Scene]:
    portals = portals_of(as_complex(corridor))
    edges = as_rows(np.array(portals, complex).reshape(-1, 2))
    chain = np.concatenate([ends[:1], corridor.mean(axis=1), ends[1:]])
    title = f"2. Corridor: {counted(len(corridor), 'triangle')}, {polyline_length(chain):.4g} long by their centres"
    scenes = [Scene(title, {"corridor": corridor}, chain, edges, pause=True)]
    start, goal = as_complex(ends).tolist()
    *funnels, last = tighten(start, portals, goal)
    for corners, left, right in (funnels[number] for number in _spread(len(funnels))):
        layers = {"corridor": corridor, "funnel": as_rows(np.array([[corners[-1], left, right]]))}
        scenes.append(Scene("3. Funnel: tightening", layers, as_rows(np.array(corners)), edges))
    path = as_rows(np.array(last.corners))
    title = f"4. Path: {counted(len(path), 'corner')}, {polyline_length(path):.4g} long"
    return [*scenes, Scene(title, {"corridor": corridor}, path, pause=True)]


def _frames(mesh: NavMesh, ends: Floats, scenes: list[Scene], y_down: bool) -> Iterator[Image.Image]:
    """Yields a picture of each scene. The mesh is drawn once, and each scene over a copy of that."""
    figure = new_figure(6.4, 6.4)
    links = [(link.start, link.end) for link in mesh.links if link.active]
    ax = plot_mesh(
        mesh.calculate_triangulation(), up=mesh.up, ax=figure.add_subplot(), links=links, plain=True
    )
    shown = [shapes.reshape(-1, 2) for scene in scenes for shapes in scene.layers.values()]
    zoom_to(ax, np.concatenate([ends, *shown]))
    ax.yaxis.set_inverted(y_down)
    ignored = [Line2D([], [], color=LINK, linestyle="--", label="link (ignored)")] * bool(links)
    figure.legend(
        handles=[*legend_handles(), Line2D([], [], color=INK, linewidth=0.5, label="portal"), *ignored],
        loc="outside lower center",
        ncols=6,
        columnspacing=1,
        frameon=False,
        fontsize=9,
    )
    # On the figure, since the axes of a tall level leave a title no room. Unseen, it keeps its place.
    title = figure.suptitle("Search", x=0.02, ha="left", fontsize=11, alpha=0)
    canvas: Any = figure.canvas
    canvas.draw()
    backdrop = canvas.copy_from_bbox(figure.bbox)
    for scene in scenes:
        canvas.restore_region(backdrop)
        for artist in draw_scene(ax, scene, ends):
            ax.draw_artist(artist)
            artist.remove()
        title.set(text=scene.title, alpha=1)
        figure.draw_artist(title)
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        yield picture.quantize(128, Image.Quantize.FASTOCTREE)


def _spread(count: int) -> list[int]:
    """Picks evenly from `count` steps, as many as the animation has room for."""
    return np.linspace(0, count - 1, min(count, _MOST_FRAMES)).round().astype(int).tolist()
