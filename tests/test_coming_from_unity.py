"""The page that maps Unity's members to ours must name only members that exist, and all of an agent's."""

import dataclasses
import re
from pathlib import Path

import navmesh as nm
from navmesh import levels
from navmesh.crowd import CrowdObstacle

PAGE = (Path(__file__).parents[1] / "docs" / "coming-from-unity.md").read_text(encoding="utf-8")
OWNERS = {
    "nm": nm,
    "levels": levels,
    "mesh": nm.NavMesh,
    "path": nm.Path,
    "hit": nm.Hit,
    "filter": nm.QueryFilter,
    "link": nm.Link,
    "crowd": nm.Crowd,
    "agent": nm.Agent,
    "obstacle": CrowdObstacle,
    "settings": nm.BakeSettings,
    "source": nm.Source,
}
NAMED = set(re.findall(rf"\b({'|'.join(OWNERS)})\.(\w+)", " ".join(re.findall(r"`([^`\n]+)`", PAGE))))


def members(owner):
    return {
        name for name in [*dir(owner), *getattr(owner, "__annotations__", ())] if not name.startswith("_")
    }


def test_every_member_that_it_names_exists():
    assert len(NAMED) > 100
    assert {(owner, name) for owner, name in NAMED if name not in members(OWNERS[owner])} == set()


def test_it_names_every_member_of_an_agent_and_every_bake_setting():
    wanted = {("agent", name) for name in members(nm.Agent)}
    wanted |= {("settings", field.name) for field in dataclasses.fields(nm.BakeSettings)}
    assert wanted - NAMED == set()
