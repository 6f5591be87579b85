"""What a user waits for: the install, the first script, the first demo, a large mesh, and one short query.

    python -m benchmarks.startup --data FOLDER [--environment FOLDER]

Method. pip installs this clone in a new virtual environment, with its cache off. That takes about two minutes;
--environment names one where it has been done already. The size is that of all the files that the install adds,
bytecode included. The script, the demo and the import of NumPy and shapely take turns in new processes, five
times, by the wall clock. Every run has a new home folder, so that none finds a cache, not even matplotlib's.
Aurora's time runs from `from_grid` to the first answer, and its memory is the whole process's peak. The short
query has three corners, takes tuples, and is the best of five rounds of 5,000 calls. Last, the wheel's kernels and
those that numba compiles for this processor take turns in one process, and each figure is the median of 15 ratios
of CPU time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import ROOT, add_data_option, print_figure, print_skipped, timed

_FIRST_SCRIPT = """
import shapely, navmesh as nm

mesh = nm.from_polygons(nm.levels.u_trap(), agent_radius=0.3)
mesh.add_obstacle(shapely.box(10, 10, 12, 12))
assert mesh.calculate_path((20, 31), (31, 20)).status == nm.PathStatus.COMPLETE
crowd = nm.Crowd(mesh)
crowd.add_agent((20, 31)).set_destination((31, 20))
crowd.step(1 / 30)
"""
_LARGE_MESH = """
import resource, sys, time
import navmesh
from navmesh.formats.maps.movingai import read_map, read_scenarios

passable, (starts, goals, _) = read_map(sys.argv[1]), read_scenarios(sys.argv[1] + ".scen")
from_grid = navmesh.from_grid
began = time.perf_counter()
path = from_grid(passable).calculate_path(starts[-1] + 0.5, goals[-1] + 0.5)
assert path.status == navmesh.PathStatus.COMPLETE
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, peak)
"""
_SHORT_QUERY = """
import timeit, navmesh as nm

mesh, start, goal = nm.from_polygons(nm.levels.u_trap()), (20.0, 31.0), (31.0, 20.0)
assert len(mesh.calculate_path(start, goal).corners) == 3
print(min(timeit.repeat(lambda: mesh.calculate_path(start, goal), number=5000, repeat=5)) / 5000)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_option(parser)
    parser.add_argument(
        "--environment", type=Path, metavar="FOLDER", help="where `pip install .` has been run"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        scripts = (options.environment or _install(Path(work))).resolve() / (
            "Scripts" if os.name == "nt" else "bin"
        )
        python = scripts / "python"
        _time_first_runs(python, scripts / "navmesh")
        if options.data is None:
            print_skipped("Aurora", "give --data or set NAVMESH_DATA")
        else:
            grid = (options.data / "grids" / "Aurora.map").resolve()
            seconds, peak = map(float, _as_new_user(python, "-c", _LARGE_MESH, grid)[1].split())
            print_figure("from_grid on Aurora, until the first answer", seconds, "s", at_most=3)
            print_figure("its peak memory", peak / 1e6, "MB", at_most=500)
        seconds = float(_as_new_user(python, "-c", _SHORT_QUERY)[1])
        print_figure("one short calculate_path", 1e6 * seconds, "µs", at_most=25)
        _compare_with_jit(_as_new_user(python, "-c", "import navmesh; print(navmesh.__path__[0])")[1].strip())


def _install(folder: Path) -> Path:
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    empty = _megabytes(folder)
    pip = [folder / ("Scripts" if os.name == "nt" else "bin") / "pip", "install", "--no-cache-dir", ROOT]
    seconds, _ = _run(pip, _plain_environment(), ROOT)
    print_figure(f"pip install . on {os.cpu_count()} cores", seconds, "s", at_most=100)
    print_figure("installed size, with all dependencies", _megabytes(folder) - empty, "MB", at_most=260)
    print_figure("the whole environment, with pip itself", _megabytes(folder), "MB")
    return folder


def _time_first_runs(python: Path, navmesh: Path) -> None:
    commands = [(python, "-c", "import numpy, shapely"), (python, "-c", _FIRST_SCRIPT), (navmesh, "demo")]
    imports, scripts, demos = zip(
        *([_as_new_user(*command)[0] for command in commands] for _ in range(5)), strict=True
    )
    unit = statistics.mean(imports)
    print_figure("import numpy, shapely", unit, "s")
    print_figure("import navmesh", _as_new_user(python, "-c", "import navmesh")[0], "s", at_most=1)
    for name, times, target in (("first script", scripts, 4), ("first navmesh demo", demos, 15)):
        mean, worst = statistics.mean(times), max(times)
        print_figure(f"{name}, mean", mean / unit, "×", at_most=target, note=f"{mean:.2f} s")
        print_figure(f"{name}, worst", worst / unit, "×", at_most=target, note=f"{worst:.2f} s")


def _compare_with_jit(installed_package: str) -> None:
    sys.path.append(str(Path(installed_package).parent))  # its library then serves this clone
    from navmesh.kernels import library
    from navmesh.kernels.build import jit
    from navmesh.kernels.build.wheel import find_kernels

    try:
        places = {
            kernel: (library.address(kernel), jit.address(kernel.__wrapped__, lambda: None))
            for kernel in find_kernels()
        }
    except library.Unusable as reason:
        print_skipped("The comparison with the JIT", reason)
        return

    def seconds(work: Callable[[], object], side: int) -> float:
        for kernel, addresses in places.items():
            kernel.bind(addresses[side])
        return timed(work)[0]

    for name, work in _workloads().items():
        ratio = statistics.median(seconds(work, 0) / seconds(work, 1) for _ in range(15))
        print_figure(f"{name}: the wheel's time over the JIT's", ratio, "×", at_most=1)


def _workloads() -> dict[str, Callable[[], object]]:
    import shapely

    import navmesh as nm

    mesh, building = nm.from_polygons(nm.levels.rooms(20), agent_radius=0.3), nm.levels.two_floors()
    starts, goals = mesh.random_points(1000, seed=1), mesh.random_points(1000, seed=2)

    def carve() -> None:
        for x, y in starts[:30]:
            mesh.add_obstacle(shapely.box(x, y, x + 2, y + 2)).remove()

    def walk() -> None:
        crowd = nm.Crowd(mesh)
        crowd.add_agents(starts)
        crowd.set_destinations(goals)
        for _ in range(30):
            crowd.step(1 / 30)

    return {
        "paths": lambda: mesh.calculate_paths(starts, goals),
        "shortest paths": lambda: mesh.calculate_paths(starts[:200], goals[:200], method="shortest"),
        "a field": lambda: mesh.distance_field(goals[0]),
        "a bake": lambda: nm.bake(building, agent_radius=0.1, voxel_size=0.016),
        "a crowd": walk,
        "carving": carve,
    }


def _as_new_user(*command: str | Path) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as home:
        folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "MPLCONFIGDIR", "NAVMESH_CACHE_DIR"), home)
        return _run(list(command), _plain_environment() | folders, Path(home))


def _plain_environment() -> dict[str, str]:
    ours = ("PYTHON", "NUMBA_", "NAVMESH_", "OPENBLAS_NUM", "OMP_NUM")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def _run(command: list[str | Path], environment: dict[str, str], folder: Path) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints."""
    seconds, outcome = timed(
        lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True),
        clock=time.perf_counter,
    )
    if outcome.returncode:
        sys.exit(outcome.stderr)
    return seconds, outcome.stdout


def _megabytes(folder: Path) -> float:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


if __name__ == "__main__":
    main()
