"""An edit that is interrupted at any line leaves the mesh as it was before or after, and a fork can use its mesh."""

import linecache
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh import levels

STARTS, GOALS = [(1, 1), (5, 18), (3, 3)], [(19, 19), (25, 5), (12, 4)]


def furnished():
    mesh = nm.from_polygons(box(0, 0, 20, 20) - box(8, 6, 10, 20), agent_radius=0.2)
    return mesh, mesh.add_obstacle(box(3, 8, 5, 9)), mesh.add_link((6, 18), (12, 18))


def several(mesh, crate, link):
    with mesh.editing():
        crate.move_to((9, 3))
        link.remove()
        mesh.set_area_cost(0, 2)


EDITS = {
    "add": lambda mesh, *_: mesh.add_obstacle(box(7, 1, 12, 5)),
    "move": lambda _, crate, __: crate.move_to((9, 4), yaw=30),
    "link": lambda mesh, *_: mesh.add_link((1, 2), (18, 18), cost_modifier=0),
    "tile": lambda mesh, *_: mesh.add_tile(PIECE, (19.6, 0)),
    "several": several,
}
PIECE = nm.from_polygons(box(0, 0, 10, 10), agent_radius=0.2)


def answers(mesh):
    costs = mesh.calculate_paths(STARTS, GOALS, method="shortest").costs
    return (
        costs.round(9).tolist(),
        round(mesh.to_shapely().area, 9),
        len(mesh.obstacles),
        len(mesh.links),
        mesh.version,
    )


def interrupted(edit, at, error):
    """Raise at the `at`-th line that the library runs, and return how many it ran."""
    lines, folder = 0, str(Path(nm.__file__).parent)

    def trace(frame, event, _):
        nonlocal lines
        # Python lets no signal in between a block's last line and its `__exit__`, or at `try:`, but a tracer could.
        text = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        is_line = event == "line" and "with " not in text and text.strip() != "try:"
        lines += is_line
        if is_line and lines == at:
            raise error
        return trace if frame.f_code.co_filename.startswith(folder) else None

    sys.settrace(trace)
    try:
        edit()
    except error:
        pass
    finally:
        sys.settrace(None)
    return lines


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("name", EDITS)
def test_an_interrupted_edit_is_all_or_nothing(name, error):
    edit, things = EDITS[name], furnished()
    before = answers(things[0])
    edit(*things)
    after, things = answers(things[0]), furnished()
    lines = interrupted(lambda: edit(*things), 0, error)
    for at in np.random.default_rng(len(error.__name__)).integers(1, lines, 40).tolist():
        things = furnished()
        interrupted(lambda things=things: edit(*things), at, error)
        assert answers(things[0]) in (before, after), at
        other = threading.Thread(target=things[0].add_obstacle, args=[box(15, 15, 16, 16)], daemon=True)
        other.start()
        other.join(30)
        assert not other.is_alive(), at


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_during_another_threads_edit_can_use_its_mesh():
    import signal

    (mesh, crate, _), is_done = furnished(), threading.Event()
    mesh.prepare()

    def edit():
        while not is_done.is_set():
            crate.move_to((4, 3))
            crate.move_to((4, 9))

    answers(mesh)
    editor = threading.Thread(target=edit)
    editor.start()
    try:
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                mesh.add_obstacle(box(15, 15, 16, 16))
                os._exit(0 if mesh.calculate_path((1, 1), (19, 19)) else 1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        is_done.set()
        editor.join()


@pytest.mark.parametrize(
    "call",
    [
        lambda mesh: mesh.random_points(10**12),
        lambda mesh: mesh.random_points(10**9),
        lambda mesh: mesh.to_grid(1e-9),
        lambda mesh: mesh.calculate_path((1, 1), (19, 19)).points(1e-12),
        lambda _: nm.bake(levels.two_floors(), voxel_size=1e-7),
    ],
)
def test_an_absurd_size_is_refused(call):
    with pytest.raises(nm.InvalidInputError):
        call(furnished()[0])
