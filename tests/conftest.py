import os
from collections import defaultdict
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data():
    """The folder of public maps and Unity bakes, which is not part of the repository."""
    folder = Path(os.environ.get("NAVMESH_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the public test data is absent: set NAVMESH_DATA to its folder")
    return folder


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, metavar="N", help="run each test on only its first N random seeds")


def pytest_collection_modifyitems(config, items):
    """Applies --seeds to the tests that have a parameter `seed`, or `first` for the first of a run of seeds."""
    if (most := config.getoption("--seeds")) is None:
        return
    seeds_by_test, kept, dropped = defaultdict(list), [], []
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        seed, seeds = parameters.get("seed", parameters.get("first")), seeds_by_test[item.function]
        if seed not in seeds:
            seeds.append(seed)
        (kept if seed in seeds[:most] else dropped).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=dropped)
