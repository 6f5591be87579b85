"""Draws a crowd's run as an animated GIF."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba_array
from PIL import Image

from navmesh.plot.mesh import ground_view, plot_mesh
from navmesh.plot.relief import Relief
from navmesh.plot.style import PATH_COLOURS, new_figure
from navmesh.support.arrays import Floats, Ints

_MOST_FRAMES = 400
_SHORTEST_FRAME = 0.05  # seconds; browsers slow shorter ones down
_LONGEST_FRAME = 60.0
_COLOURS = 64


def gif_bytes(
    triangulation: Any,
    up: str | None,
    y_down: bool,
    frames: Sequence[tuple[float, Ints, Floats, Floats]],
    seconds: Floats,
    relief: Relief | None,
) -> bytes:
    """Returns the bytes of a GIF of agents as discs on a mesh.

    Each frame is (time, ids, positions, radii), and `seconds` tells when each is to be shown.
    """
    interval = max((seconds[-1] - seconds[0]) / (_MOST_FRAMES - 1), _SHORTEST_FRAME)
    shown = np.unique(np.floor((seconds - seconds[0]) / interval + 1e-6), return_index=True)[1]
    figure = new_figure(6.4, 4.8)
    canvas: Any = figure.canvas
    ax = plot_mesh(triangulation, up=up, ax=figure.add_subplot(), y_down=y_down, relief=relief)
    clock, colours = ax.set_title(" "), to_rgba_array(PATH_COLOURS)
    canvas.draw()
    background, images = canvas.copy_from_bbox(figure.bbox), []
    for index in shown.tolist():
        time, ids, positions, radii = frames[index]
        discs = EllipseCollection(
            2 * radii,
            2 * radii,
            0,
            units="xy",
            offsets=ground_view(positions, up),
            offset_transform=ax.transData,
            facecolors=colours[ids % len(colours)],
        )
        canvas.restore_region(background)
        clock.set_text(f"{time:.1f} s, {len(ids):,} agents")
        ax.draw_artist(ax.add_collection(discs, autolim=False))
        ax.draw_artist(clock)
        discs.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(_COLOURS, Image.Quantize.FASTOCTREE))
    durations = 1000 * np.clip(np.append(np.diff(seconds[shown]), 1.0), _SHORTEST_FRAME, _LONGEST_FRAME)
    file = io.BytesIO()
    images[0].save(
        file, "GIF", save_all=True, append_images=images[1:], duration=durations.round().tolist(), loop=0
    )
    return file.getvalue()
