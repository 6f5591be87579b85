from types import ModuleType

import pytest

from navmesh.kernels.build.fingerprints import describe, fingerprint

HELPERS = """
from typing import NamedTuple
import numpy as np
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel

SCALE, UNUSED, STEPS = 2, 5, np.array([3, 4])

class Span(NamedTuple):
    low: float
    high: float

class Inner(Bundle):
    rows = column(np.float64, 3)

class Outer(Bundle):
    inner = part(Inner)
    count = scalar(int)

@subkernel
def leaf(x, offset=7):
    "Its purpose."
    return x * SCALE + offset + STEPS[0]

@subkernel
def branch(x):
    return Span(leaf(x), 1.5).low
"""


def digests(source):
    helpers = ModuleType("helpers")
    exec(source, vars(helpers))
    scope = {"helpers": helpers}
    exec("def entry(x): return helpers.branch(x)", scope)
    return fingerprint(scope["entry"]), describe(helpers.Outer)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2,", "= 3,"),
        ("= 2,", "= 2.0,"),
        ("[3, 4]", "[3, 5]"),
        ("x * SCALE", "x - SCALE"),
        ("1.5", "2.5"),
        ("offset=7", "offset=8"),
        ("@subkernel\ndef leaf", "@hot_subkernel\ndef leaf"),
        ("low: float\n    high", "high: float\n    low"),
        ("float64, 3", "float64, 2"),
        ("float64, 3", "float32, 3"),
        ("scalar(int)", "scalar(float)"),
    ],
)
def test_whatever_changes_the_code_changes_a_digest(old, new):
    assert digests(HELPERS.replace(old, new)) != digests(HELPERS)


@pytest.mark.parametrize(
    ("old", "new"), [(", 5,", ", 6,"), ("Its purpose", "Other words"), ("\n@sub", "\n# A comment.\n@sub")]
)
def test_other_edits_do_not(old, new):
    assert old in HELPERS
    assert digests(HELPERS.replace(old, new)) == digests(HELPERS)
