import pickle
import sys
import threading
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from navmesh.kernels import Bundle, column, compile_now, kernel, subkernel
from navmesh.kernels.modes import CHECKS_BOUNDS, RUNS_AS_PYTHON
from navmesh.kernels.vectors import LANES, widest_gap
from navmesh.query import probes
from navmesh.support.arrays import ArrayOf, Float64Rows, Float64s, Int64s, Ints, Records

pytest.importorskip("numba", reason="kernels outside the package need numba")
pytestmark = pytest.mark.skipif(RUNS_AS_PYTHON, reason="nothing is compiled")

NODE = np.dtype([("cost", np.float64), ("parent", np.int32)], align=True)


class Table(Bundle):
    gaps = column(np.int16, LANES)


class Other(Bundle):
    gaps = column(np.int16, LANES)


class Span(NamedTuple):
    low: float
    high: float


@kernel
def echo(whole: int, real: float, point: complex, flag: bool):
    return whole, (real, point), flag


@kernel
def last_of(table: Table, rows: Float64Rows, nodes: Annotated[Records, ArrayOf(NODE)]):
    nodes[1].cost = rows[len(rows) - 1, rows.shape[1] - 1] + widest_gap(table.gaps, 0, table.gaps, 1)


@subkernel
def divided(a, b=2j):
    return a / b


@kernel
def quotients(a: complex, b: complex):
    return divided(b=b, a=a), divided(a)


@kernel
def item(values: Float64s, index: int):
    return values[index]


@kernel
def shuffle(cube: Annotated[Ints, ArrayOf(np.int16, 3)], places: Annotated[Ints, ArrayOf(np.uint8)]):
    for i in range(cube.shape[0]):
        for j in range(cube.shape[1]):
            cube[i, j, places[j]] += cube[i][j, 1] - cube[1, places[i]][3]
            cube[i, :, 2][j] = cube[i, j, ::2][1] * 0.5


@kernel
def count_until_told(words: Int64s, signal: int, counter: int):
    while words[signal] == 0 and words[counter] < 10**10:
        words[counter] += 1


def good_arguments():
    return {
        "table": Table(gaps=[range(LANES), [20] * LANES]),
        "rows": np.arange(6.0).reshape(2, 3),
        "nodes": np.zeros(2, NODE),
    }


def test_numbers_go_in_and_come_out():
    assert echo(-1, -1.0, -1 - 1j, True) == (-1, (-1.0, -1 - 1j), True)
    whole, (real, point), flag = echo(np.int32(7), 2, 3.5, np.False_)
    assert [(type(value), value) for value in (whole, real, point, flag)] == [
        (int, 7),
        (float, 2),
        (complex, 3.5),
        (bool, False),
    ]


@pytest.mark.parametrize("arguments", [(1.5, 0, 0, 0), (0, "a", 0, 0), (0, 0, None, 0), (0, 0, 0), (0,) * 5])
def test_wrong_numbers_are_refused(arguments):
    with pytest.raises(TypeError):
        echo(*arguments)


def test_arrays_and_bundles_go_in_and_keep_their_reference_counts():
    arguments = good_arguments()
    before = [*map(sys.getrefcount, arguments.values())]
    assert last_of(*arguments.values()) is None
    assert arguments["nodes"]["cost"].tolist() == [0, 25]
    assert [*map(sys.getrefcount, arguments.values())] == before


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("table", Other(), "table must be a Table, not a Other"),
        ("table", None, "table must be a Table"),
        ("table", Table.__new__(Table), "never initialised"),
        ("rows", [[1.0]], "rows must be an array"),
        ("rows", np.ones((2, 3), np.float32), "dtype float64, not float32"),
        ("rows", np.ones((2, 3), np.int64), "dtype float64, not int64"),
        ("rows", np.ones((2, 3), np.dtype(np.float64).newbyteorder()), "dtype float64"),
        ("rows", np.ones(6), "rank 2, not 1"),
        ("rows", np.ones((2, 3), order="F"), "C-ordered"),
        ("rows", np.ones((2, 6))[:, ::2], "C-ordered"),
        ("rows", np.frombuffer(bytes(48)).reshape(2, 3), "writeable"),
        ("rows", np.frombuffer(bytearray(49), offset=1).reshape(2, 3), "aligned"),
        ("nodes", np.zeros(2, [("cost", np.float64), ("parent", np.int32)]), "nodes must have dtype"),
    ],
)
def test_a_wrong_array_or_bundle_is_refused_by_name(name, value, message):
    with pytest.raises(TypeError, match=message):
        last_of(*(good_arguments() | {name: value}).values())


def test_items_rows_and_strided_views_are_indexed_as_numpy_does():
    cube, places = np.arange(24, dtype=np.int16).reshape(2, 3, 4) ** 2, np.array([2, 0, 3], np.uint8)
    expected = cube.copy()
    shuffle.__wrapped__(expected, places)
    shuffle(cube, places)
    assert cube.tolist() == expected.tolist()


def test_subkernels_take_keywords_and_defaults():
    assert quotients(4j, 4) == (1j, 2)


def test_an_exception_in_a_subkernel_reaches_python():
    with pytest.raises(ZeroDivisionError):
        quotients(1, 0)


@pytest.mark.skipif(not CHECKS_BOUNDS, reason="NUMBA_BOUNDSCHECK is not set")
def test_bounds_are_checked_on_request():
    with pytest.raises(IndexError):
        item(np.zeros(3), 3)


def test_python_runs_while_a_kernel_does():
    words = np.zeros(2, np.int64)
    thread = threading.Thread(target=count_until_told, args=(words, 0, 1))
    thread.start()
    while words[1] == 0 and thread.is_alive():
        thread.join(0.001)
    words[0] = 1
    thread.join()
    assert 0 < words[1] < 10**10


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(probes.heights_at)) is probes.heights_at


@subkernel
def factorial(n):
    return n * factorial(n - 1) if n else 1


@subkernel
def positive(n):
    return n if n > 0 else None


def recurses(n: int):
    return factorial(n)


def allocates(n: int):
    return np.zeros(n)[0]


def may_get_none(n: int):
    return positive(n)


def returns_a_named_tuple(x: float):
    return Span(x, x)


def names_no_dtype(values: Ints):
    return values[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (recurses, "calls itself"),
        (allocates, "NRT required|Only accept returning of array"),
        (may_get_none, "on every path"),
        (returns_a_named_tuple, "plain tuples"),
        (names_no_dtype, "annotate values"),
    ],
)
def test_what_the_library_could_not_hold_does_not_compile(function, message):
    with pytest.raises(Exception, match=message):
        compile_now(kernel(function))
