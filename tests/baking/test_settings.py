import numpy as np
import pytest

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.errors import InvalidInputError


def test_the_voxel_size_follows_the_radius_unless_it_is_given():
    assert BakeSettings(agent_radius=0.75).effective_voxel_size == 0.25
    assert BakeSettings(agent_radius=0.75, voxel_size=0.1).effective_voxel_size == 0.1


@pytest.mark.parametrize(
    "wrong",
    [
        {"agent_radius": -1},
        {"agent_radius": 0},
        {"agent_height": 0},
        {"max_slope": 90},
        {"step_height": float("nan")},
        {"voxel_size": 0},
        {"tile_size": 8},
        {"tile_size": 64.5},
        {"min_region_area": "2"},
        {"height_mesh": "no"},
        {"grid_origin": (0, 0)},
        {"up": "x"},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InvalidInputError, match=next(iter(wrong))):
        BakeSettings(**wrong)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"step_height": 3}, "above agent_height"),
        ({"max_slope": 61}, "limit of 60"),
        ({"step_height": 0.25}, "raise it to 0.333"),
        ({"agent_height": 30}, "250 voxels"),
        ({"voxel_size": 0.05}, "is 10 voxels"),
        ({"voxel_size": 0.6, "step_height": 1.2}, "is 0.833 voxels"),
        ({"agent_radius": 0.04, "agent_height": 1}, "under 0.05"),
    ],
)
def test_each_of_unitys_rules_is_reported(settings, words):
    (report,) = BakeSettings(**settings).validation_report()
    assert words in report


def test_usual_settings_break_no_rule():
    assert BakeSettings().validation_report() == BakeSettings(step_height=0.26).validation_report() == []


@pytest.mark.parametrize(
    "wrong",
    [{"area": 32}, {"generate_links": "yes"}, {"transform": np.eye(3)}, {"transform": np.ones((4, 4))}],
)
def test_a_wrong_source_is_named(wrong):
    with pytest.raises(InvalidInputError, match=next(iter(wrong))):
        Source(None, **wrong)
