"""A file with a right checksum and wrong contents is refused, or loads soundly."""

from pathlib import Path

import numpy as np
import pytest

import navmesh as nm
from navmesh.formats.native.container import packed, unpacked
from tests.crowd import altering


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return list(altering.originals(tmp_path_factory.mktemp("originals")))


def test_random_alterations(files, tmp_path):
    assert {altering.outcome(tmp_path, files, seed) for seed in range(60)} == {"loaded", "refused"}


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (("entries/waypoint", lambda column: column == -1), 0, "waypoint"),
        (("agents/xy", 0), 1e300, "out of range"),
        (("agents/xy", 0), 500, "not on the ground"),
        (("agents/has_goal", 0), False, "no goal"),
        (("agents/end_surface", 0), 9, "surface"),
        (("fields", 0, 0), 1, "field|missing"),
        (("types", 0, "surfaces", 0, 0), 5, "surface"),
    ],
)
def test_what_kernels_would_trust_is_checked(place, value, words, files, tmp_path):
    content, arrays = unpacked(files[0][1], Path("original"))
    *parents, last = place
    target = content | arrays
    for key in parents:
        target = target[key]
    target[np.flatnonzero(last(target)) if callable(last) else last] = value
    (tmp_path / "altered.crowd").write_bytes(b"".join(packed(content, arrays)))
    with pytest.raises(nm.FileFormatError, match=words):
        nm.load_crowd(tmp_path / "altered.crowd")
