"""With NUMBA_DISABLE_JIT the kernels run as plain Python, and must give the answers that they give compiled."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from navmesh.kernels import column

PROGRAM = """
import json
from shapely import box
import navmesh as nm

mesh = nm.from_polygons(box(0, 0, 10, 10), box(4, 0, 5, 7), agent_radius=0.2)
ends = (1, 1), (9, 1)
mesh.prepare()
answers = [mesh.calculate_path(*ends, method="shortest").cost]
mesh.add_obstacle(box(6, 3, 8, 4)).move_to((7, 4))
answers += [mesh.calculate_path(*ends, method=method).cost for method in ("astar", "shortest", "unity")]
answers.append(mesh.calculate_path(*ends, filter=nm.QueryFilter(clearance=0.4)).cost)
mesh.add_link((3, 1), (6, 1))
mesh.add_area(box(0, 0, 2, 3), 3)
mesh.set_area_cost(3, 2)
answers.append(mesh.calculate_path(*ends).cost)

crowd = nm.Crowd(mesh)
crowd.add_agents([(1, 8), (3, 8)])
crowd.set_destinations([(3, 8), (1, 8)])
for _ in range(10):
    crowd.step(0.05)
answers += crowd.positions.ravel().tolist()

hall = nm.from_polygons(box(0, 0, 4, 4))
hall.add_tile(nm.from_polygons(box(0, 0, 4, 4), box(1, 0, 2, 3)), (4, 0))
answers.append(hall.calculate_path((1, 1), (7, 1)).cost)
baked = nm.bake(nm.levels.boxes([((0, -1, 0), (5, 0, 5)), ((2, 0, 0), (3, 3, 2))]), voxel_size=0.25)
answers.append(baked.calculate_path((1, 0, 1), (4, 0, 1)).cost)
print(json.dumps(answers))
"""


def test_a_small_game_gives_the_same_answers(capsys):
    exec(PROGRAM, {})
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == pytest.approx(json.loads(capsys.readouterr().out))


def test_a_field_that_a_record_would_hide_is_refused():
    with pytest.raises(TypeError, match="flags"):
        column(np.dtype([("flags", np.uint8)]))
