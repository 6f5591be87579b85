"""Evacuate a building of two floors, and write it as evacuation.gif."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import navmesh as nm
from navmesh import levels

EXIT = (23, 0, 2)
UPSTAIRS = 1.5  # the height from which things are drawn on the upper plan

mesh = nm.bake(levels.two_floors(), agent_radius=0.3, step_height=0.3)
crowd = nm.Crowd(mesh)
starts = mesh.random_points(120, seed=0, near=EXIT)
speeds = np.random.default_rng(0).uniform(1.1, 1.7, len(starts))
crowd.add_agents(starts, speed=speeds, stopping_distance=1)
crowd.set_destinations(EXIT)

figure = Figure((9, 3.4), dpi=80, layout="constrained")
canvas = FigureCanvasAgg(figure)
vertices, triangles, _ = mesh.calculate_triangulation()
dots = []
for is_upper, ax in enumerate(figure.subplots(1, 2)):
    for corners in vertices[triangles]:
        if is_upper in (corners[:, 1] > UPSTAIRS):  # the stairs are on both plans
            ax.fill(corners[:, 0], corners[:, 2], color="#d9ecf8")
    if not is_upper:
        ax.plot(EXIT[0], EXIT[2], "*", color="#009e73", markersize=16)
    ax.set(title="Upper floor" if is_upper else "Ground floor", aspect="equal", xlim=(0, 24), ylim=(0, 16))
    dots += ax.plot([], [], "o", color="#d55e00", markersize=6, animated=True)
canvas.draw()
plans = canvas.copy_from_bbox(figure.bbox)

frames = []
while len(crowd) and crowd.time < 180:
    positions = crowd.positions
    canvas.restore_region(plans)
    for is_upper, floor_dots in enumerate(dots):
        here = positions[(positions[:, 1] > UPSTAIRS) == is_upper]
        floor_dots.set_data(here[:, 0], here[:, 2])
        figure.draw_artist(floor_dots)
    frames.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    for _ in range(15):
        crowd.step(1 / 30)
        for agent, has_arrived in zip(crowd.agents, crowd.arrived, strict=True):
            if has_arrived:
                agent.remove()

frames = [frame.quantize(32, Image.Quantize.FASTOCTREE) for frame in frames]
frames[0].save("evacuation.gif", save_all=True, append_images=frames[1:], duration=100, loop=0)
print(f"{len(starts) - len(crowd)} of {len(starts)} were out after {crowd.time:.0f} s; see evacuation.gif")
