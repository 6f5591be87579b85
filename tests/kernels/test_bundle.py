import pickle

import numpy as np
import pytest

from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel

pytest.importorskip("numba", reason="kernels outside the package need numba")

NODE = np.dtype([("cost", np.float64), ("parent", np.int32)], align=True)


class Sample(Bundle):
    rows = column(np.float64, 2)
    nodes = column(NODE)
    count = scalar(int)
    total = scalar(float)
    done = scalar(bool)


@subkernel
def row_sum(sample, row):
    return sample.rows[row, 0] + sample.rows[row, 1]


@kernel
def add_up(sample: Sample):
    for row in range(len(sample.rows)):
        sample.total += row_sum(sample, row)
        sample.count += 1
    node = sample.nodes[0]
    node.cost = row_sum(sample, 0)
    sample.done = True


def test_kernels_read_and_write_fields():
    sample = Sample(rows=[[1, 2], [3, 4]], nodes=np.zeros(1, NODE))
    add_up(sample)
    assert (sample.total, sample.count, sample.done, sample.nodes["cost"][0]) == (10, 2, True, 3)


def test_kernels_see_resized_and_unpickled_arrays():
    sample = pickle.loads(pickle.dumps(Sample(rows=[[1, 2]], nodes=np.zeros(1, NODE), total=0.5)))
    sample.resize(3, "rows", fill=1)
    add_up(sample)
    assert sample.total == 7.5


class Pair(Bundle):
    first = part(Sample)
    second = part(Sample)


@kernel
def add_both(pair: Pair):
    pair.first.total = row_sum(pair.first, 0) + row_sum(pair.second, 0)


def test_kernels_reach_the_parts_of_a_bundle():
    pair = Pair(first=Sample(rows=[[1, 2]]))
    pair.second.rows = [[10, 20]]
    add_both(pair)
    assert pair.first.total == 33


def test_rows_of_the_wrong_shape_are_refused():
    with pytest.raises(TypeError, match="rows"):
        Sample(rows=np.zeros((2, 3)))


def test_subkernels_run_as_python():
    assert row_sum(Sample(rows=[[1, 2]]), 0) == 3
