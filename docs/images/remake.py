"""Remakes the pictures in this folder: `python docs/images/remake.py [NAME ...]`.

The name `study` stands for all the study's pictures, and for its figures in docs/pros-and-cons.md.
"""

import contextlib
import io
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import shapely
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from PIL import Image
from study_figures import write_figures

import navmesh as nm
from navmesh import levels
from navmesh.plot.mesh import plot_mesh
from navmesh.plot.style import INK, figure_bytes, new_figure
from navmesh.study import run_study
from navmesh.study.animation import draw_scene, legend_handles, plan_scenes
from navmesh.study.demo import run_demo

# A room with a wall, a doorway, a pillar, a hanging cupboard, and steps up to a platform.
LEVEL = levels.boxes(
    [
        ((0, -0.2, 0), (16, 0, 11)),
        ((5, 0, 0), (5.4, 2.6, 6.5)),
        ((5, 0, 9), (5.4, 2.6, 11)),
        ((8, 0, 4), (9.2, 2.6, 7)),
        ((0, 1.4, 9), (2, 2.6, 11)),
        ((12, 0, 0), (16, 1.2, 4)),
        *[((12, 0, 4), (16, 1.2 - 0.3 * step, 4 + 0.6 * step)) for step in (1, 2, 3)],
    ]
)
START, GOAL = (2, 0, 1.5), (14, 1.2, 1.5)


def pictures():
    """Yields each picture's name, with a function that draws it."""
    stages = nm.bake_stages(LEVEL, agent_radius=0.5, step_height=0.4)
    yield "level", draw_level
    for name in ("voxels", "cells", "outlines"):
        yield name, lambda name=name: stages.plot(name, new_axes(), height=1.2).figure
    yield "triangles", lambda: stages.mesh.plot(new_axes()).figure
    yield "search", lambda: draw_search(stages.mesh, "1.", lambda scenes: scenes[int(0.6 * len(scenes))])
    yield "corridor", lambda: draw_search(stages.mesh, "2.")
    yield "funnel", lambda: draw_search(stages.mesh, "3.", widest_funnel)
    yield "path", lambda: draw_search(stages.mesh, "4.")
    yield "demo", lambda: run_demo()[1]
    yield "hike", draw_hike


def draw_hike():
    example = Path(__file__).resolve().parents[2] / "examples" / "hiking_route.py"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return runpy.run_path(str(example))["plt"].gcf()


def new_axes():
    return new_figure(6.4, 4.9).add_subplot()


def draw_level():
    vertices, faces = LEVEL
    ax = new_figure(6.4, 4.4).add_subplot(projection="3d", computed_zorder=False)
    solids = np.split(vertices[:, [0, 2, 1]][faces[:, ::-1]], len(faces) // 12)
    floor, *standing = solids
    for solid in [floor, *sorted(standing, key=lambda solid: solid[..., 0].mean() - 3 * solid[..., 1].min())]:
        ax.add_collection3d(
            Poly3DCollection(solid, facecolors="#d9ecf8", edgecolors=INK, linewidths=0.2, shade=True)
        )
    ax.set(xlim=(0, 16), ylim=(0, 11), zlim=(0, 3), xlabel="x", ylabel="z", zlabel="y (up)", zticks=(0, 3))
    ax.set_box_aspect((16, 11, 3), zoom=1.1)
    ax.view_init(38, -70)
    return ax.figure


def widest_funnel(scenes):
    """Returns the scene with the largest funnel, of those in which the path has turned a corner."""
    turned = [scene for scene in scenes if len(scene.line) > 1]
    return max(turned, key=lambda scene: shapely.Polygon(scene.layers["funnel"][0]).area)


def draw_search(mesh, stage, choose=lambda scenes: scenes[0]):
    _, ends, scenes = plan_scenes(mesh, START, GOAL)
    scenes = [scene for scene in scenes if scene.title.startswith(stage)]
    scene = choose(scenes)
    ax = plot_mesh(mesh.calculate_triangulation(), up="y", ax=new_axes(), plain=True)
    draw_scene(ax, scene, ends)
    ax.set_title(scene.title.removeprefix(stage).strip())
    handles = [handle for handle in legend_handles() if handle.get_label() in scene.layers]
    ax.figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return ax.figure


def save(name, figure):
    picture = Image.open(io.BytesIO(figure_bytes(figure))).convert("RGB")
    small = picture.quantize(128, Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    wanted = sys.argv[1:]
    for name, draw in pictures():
        if name in wanted or not wanted:
            save(name, draw())
    if "study" in wanted or not wanted:
        report = run_study()
        for finding in report.findings:
            save(f"study-{finding.name}", finding.figure)
        write_figures(report)
