"""From a Unity scene to walking agents: python unity_scene.py [Assets/Scenes/Level.unity]

With no argument it opens the small project beside this file.
"""

import sys
from pathlib import Path

import navmesh as nm

path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "unity_project/Assets/Yard.unity"
scene = nm.load_scene(path, bake_missing=True)
print(scene)

for seed, agent in enumerate(scene.agents):
    agent.set_destination(agent.mesh.random_points(1, seed=seed, near=agent.destination)[0])
    print(f"{agent.name} sets out on a path of {agent.remaining_distance:.1f}")

while not scene.crowd.arrived.all() and scene.crowd.time < 120:
    scene.crowd.step(1 / 30)
for agent in scene.agents:
    print(f"{agent.name} is at {agent.position.round(1)} after {scene.crowd.time:.1f} s. {agent.stop_reason}")
