import os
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
