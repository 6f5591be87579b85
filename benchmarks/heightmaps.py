"""Opening rough heightmaps: time, memory, and how both grow with the number of samples.

    python -m benchmarks.heightmaps

Method. Each figure comes from a process of its own, which first opens a small heightmap so that the kernels are
loaded. Time is the CPU time of `from_heightmap`, and memory is the peak of the whole process. The ground is
`fractal`, on which about one cell in thirty-five is too steep.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import navmesh as nm
from benchmarks.harness import peak_megabytes, print_figure, print_table, timed
from navmesh.support.arrays import Floats

MOST_SECONDS, MOST_GIGABYTES, MOST_GROWTH = 5, 1, 12


def fractal(side: int, seed: int = 0, slope: float = 0.5) -> Floats:
    """Hills at every scale from 2 to about 256 cells, for a `cell_size` of 1. `slope` is the root mean square."""
    waves = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    noise = np.fft.rfft2(np.random.default_rng(seed).standard_normal((side, side)))
    heights = np.fft.irfft2(noise / np.hypot(waves, 1 / 256) ** 2.2, (side, side))
    return heights * slope / np.sqrt(np.mean(np.diff(heights, axis=0) ** 2) + np.mean(np.diff(heights) ** 2))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--side", type=int, default=1024, help="samples along each side of the smaller map")
    parser.add_argument("--radii", type=float, nargs="+", default=[0, 0.5])
    parser.add_argument("--slope", type=float, default=0.5, help="the root mean square of the slopes")
    options = parser.parse_args(arguments)
    sides = options.side, round(options.side * 10**0.5)
    rows = []
    for radius in options.radii:
        for side in sides:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                rows.append((side, radius, *process.submit(_open, side, radius, options.slope).result()))
    print_table(("Side", "Radius", "Seconds", "GB", "Triangles"), rows)
    small, large = np.array(rows)[0::2, 2:4], np.array(rows)[1::2, 2:4]
    print_figure("slowest opening", small[:, 0].max(), "s", at_most=MOST_SECONDS)
    print_figure("most memory", small[:, 1].max(), "GB", at_most=MOST_GIGABYTES)
    for name, growth in zip(("time", "memory"), (large / small).max(axis=0), strict=True):
        print_figure(f"{name} for ten times the samples", growth, "×", at_most=MOST_GROWTH)


def _open(side: int, radius: float, slope: float) -> tuple[float, float, int]:
    nm.from_heightmap(fractal(64), agent_radius=radius)
    heights = fractal(side, slope=slope)
    seconds, mesh = timed(lambda: nm.from_heightmap(heights, agent_radius=radius))
    return seconds, peak_megabytes() / 1000, mesh.triangle_count


if __name__ == "__main__":
    main()
