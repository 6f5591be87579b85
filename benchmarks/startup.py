"""What a user waits for: importing, the demo, a large mesh, and one short query.

    python -m benchmarks.startup --data FOLDER

Method. Importing and the demo run in new processes, by the wall clock; the demo's first run starts from an
empty kernel cache, with Python's bytecode in place as pip leaves it.
Aurora is built in a new process with kernels cached: the time runs from `from_grid` to the
first answer and includes loading them, and the memory is the whole process's peak. The short query has three
corners, takes tuples, and is the best of five rounds of 5,000 calls.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import navmesh
from benchmarks.harness import ROOT, add_data_option, print_figure, print_skipped, timed
from navmesh import levels

_DEMO = "import sys; from navmesh.cli import main; sys.exit(main(['demo']))"
_WRITE_BYTECODE = "import navmesh.cli, navmesh.study.demo, numba; numba.njit(lambda: 0)()"
_BUILD = """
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
_CALLS = 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_option(parser)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _python(folder, _WRITE_BYTECODE)
        print_figure("import navmesh", _python(folder, "import navmesh", repeats=3)[0], "s", at_most=1)
        print_figure(
            "the same, and its first use", _python(folder, "from navmesh import NavMesh", repeats=3)[0], "s"
        )
        print_figure("navmesh demo, first run", _python(folder, _DEMO)[0], "s", at_most=45)
        print_figure("navmesh demo, later runs", _python(folder, _DEMO, repeats=3)[0], "s", at_most=4)
        if data is None:
            print_skipped("Aurora", "give --data or set NAVMESH_DATA")
        else:
            _, printed = _python(folder, _BUILD, str((data / "grids" / "Aurora.map").resolve()), repeats=2)
            seconds, peak = map(float, printed.split())
            print_figure("from_grid on Aurora, until the first answer", seconds, "s", at_most=3)
            print_figure("its peak memory", peak / 1e6, "MB", at_most=500)
    print_figure("one short calculate_path", 1e6 * _short_query_seconds(), "µs", at_most=25)


def _python(folder: Path, code: str, *arguments: str, repeats: int = 1) -> tuple[float, str]:
    """Run code in a new process that works, and caches its kernels, in `folder`."""
    environment = os.environ | {
        "NAVMESH_CACHE_DIR": str(folder / "kernels"),
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPATH": str(ROOT),
    }

    def run() -> str:
        command = [sys.executable, "-c", code, *arguments]
        outcome = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if outcome.returncode:
            sys.exit(outcome.stderr)
        return outcome.stdout

    return timed(run, repeats=repeats, clock=time.perf_counter)


def _short_query_seconds() -> float:
    mesh, start, goal = navmesh.from_polygons(levels.u_trap()), (20.0, 31.0), (31.0, 20.0)
    assert len(mesh.calculate_path(start, goal).corners) == 3
    return min(timeit.repeat(lambda: mesh.calculate_path(start, goal), number=_CALLS, repeat=5)) / _CALLS


if __name__ == "__main__":
    main()
