"""Files and pickles that a release wrote still open, and answer as they did."""

import json
import lzma
import pickle
from pathlib import Path

import pytest

import navmesh as nm
from tests.released.answers import ASTAR, ROUGH, answers

SLACK = {ROUGH: (0.02, 0.02), ASTAR: (0.1, 0.02)}  # the share below and above what is expected
FIXTURES = [
    pytest.param(listing.parent / name, expected, id=f"{listing.parent.name}/{name}")
    for listing in sorted(Path(__file__).parent.glob("*/expected.json"))
    for name, expected in json.loads(listing.read_text(encoding="utf-8")).items()
]


def opened(file):
    if file.suffix == ".xz":
        return pickle.loads(lzma.decompress(file.read_bytes()))
    return nm.load_crowd(file) if file.suffix == ".crowd" else nm.load(file)


def assert_alike(found, expected, where, slack=(1e-9, 1e-9)):
    if isinstance(expected, dict):
        assert isinstance(found, dict) and found.keys() == expected.keys(), where
        for key, value in expected.items():
            assert_alike(found[key], value, f"{where}.{key}", SLACK.get(key, slack))
    elif isinstance(expected, list):
        assert isinstance(found, list) and len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_alike(found[index], value, f"{where}[{index}]", slack)
    elif isinstance(expected, float):
        below, above = (share * abs(expected) + 1e-9 for share in slack)
        assert expected - below <= found <= expected + above, where
    else:
        assert found == expected, where


@pytest.mark.parametrize(("file", "expected"), FIXTURES)
def test_it_opens_and_answers_as_it_did(file, expected):
    assert_alike(answers(opened(file)), expected, file.name)


@pytest.mark.parametrize(("file", "expected"), FIXTURES)
def test_it_can_be_stored_again(file, expected, tmp_path):
    if file.suffix != ".xz":
        opened(file).save(tmp_path / file.name)
        again = opened(tmp_path / file.name)
    else:
        again = pickle.loads(pickle.dumps(opened(file)))
    assert_alike(answers(again), expected, file.name)
