"""The released names, signatures and command flags stay. Additions are free."""

import pytest

import navmesh as nm
from tests.released.interface import breaks, interface, read_listing


def test_nothing_that_was_released_is_broken():
    assert list(breaks(read_listing(), interface())) == []


@pytest.mark.parametrize(
    ("changed", "is_break"),
    [
        (lambda size=64, *, rocks=12, seed=0: None, False),
        (lambda size=64, *, new=None, seed=0, rocks=12: None, False),
        (lambda size=64, *, new, rocks=12, seed=0: None, True),
        (lambda new=None, size=64, *, rocks=12, seed=0: None, True),
        (lambda *, size=64, rocks=12, seed=0: None, True),
        (lambda size=32, *, rocks=12, seed=0: None, True),
        (lambda size=64, *, stones=12, seed=0: None, True),
    ],
    ids=["same", "optional", "required", "shifted", "keyword", "default", "renamed"],
)
def test_breaks_are_told_from_additions(changed, is_break, monkeypatch):
    monkeypatch.setattr(nm.levels, "open_field", lambda size=64, *, rocks=12, seed=0: None)
    before = interface()
    monkeypatch.setattr(nm.levels, "open_field", changed)
    assert any(breaks(before, interface())) == is_break
