"""Against the meshes that Unity baked."""

import dataclasses

import numpy as np
import pytest

from benchmarks.unity_levels import overlap, read_level

LEVELS = [
    "gates_r050",
    "gates_r100",
    "maze_r050",
    "pillars_r033",
    "ramps_jump_slope40",
    "ramps_jump_slope51",
    "stairs_two_floors",
    "trees_r025",
    "trees_r050",
]


@pytest.mark.parametrize("name", LEVELS)
def test_overlap_and_links(bake, data, name):
    level = read_level(data / "unity" / name)
    mesh = bake(level.sources, **dataclasses.asdict(level.settings))
    assert overlap(mesh.triangles, level.triangles, 5000) > 0.97
    jumps = mesh.links("jump")
    assert len(jumps) == len(level.links)
    for link in level.links:
        assert np.linalg.norm(jumps - link, axis=2).max(axis=1).min() < level.settings.agent_radius
