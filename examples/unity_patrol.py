"""A Unity patrol script in Python. It ports unity_project/Assets/Sentry.cs, with a generator for the coroutine.

The posts and the rest are those that the designer set in Unity's Inspector.
"""

import itertools
from pathlib import Path

import navmesh as nm

scene = nm.load_scene(
    Path(__file__).parent / "unity_project/Assets/Yard.unity", bake_missing=True, strict=True
)
crowd, agents = scene.crowd, {agent.name: agent for agent in scene.agents}


def sentry(guard):
    agent, fields = agents[guard.name], guard.fields("Sentry")
    for post in itertools.cycle(fields["posts"]):
        agent.set_destination(post.position)
        while not agent.arrived:
            yield
        print(f"{crowd.time:5.1f} s: {guard.name} is at {post.name}")
        leaves = crowd.time + fields["restSeconds"]
        while crowd.time < leaves:
            yield


scripts = [sentry(guard) for guard in scene.find(component="Sentry")]
while crowd.time < 40:
    for script in scripts:
        next(script, None)
    crowd.step(1 / 30)
