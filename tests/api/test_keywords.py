"""The typed keywords are the ones that calls take, and a wrong one is reported under a public name."""

import dataclasses
import inspect
import pickle

import pytest

import navmesh as nm
from navmesh.api import files
from navmesh.api.options import BakeOverrides, LoadOptions
from navmesh.crowd import settings
from navmesh.crowd.settings import AgentSettings


def test_every_keyword_is_typed():
    assert BakeOverrides.__optional_keys__ == {field.name for field in dataclasses.fields(nm.BakeSettings)}
    assert LoadOptions.__optional_keys__ == {
        name for each in files._OPENERS.values() for name in each.options
    }
    assert AgentSettings.__optional_keys__ == {*settings.CHECKS, *settings._FILTER_SETTINGS}
    assert settings.GroupSettings.__optional_keys__ == AgentSettings.__optional_keys__


@pytest.mark.parametrize("name", [name for name in nm.__all__ if inspect.isclass(getattr(nm, name))])
def test_no_method_bears_the_name_of_an_internal_class(name):
    methods = inspect.getmembers(getattr(nm, name), inspect.isfunction)
    ours = [each for key, each in methods if key[0] != "_" and each.__module__.startswith("navmesh")]
    assert [each.__qualname__ for each in ours if each.__qualname__.split(".")[0] not in nm.__all__] == []


def test_a_wrong_keyword_names_the_mesh():
    with pytest.raises(TypeError, match=r"^NavMesh\.calculate_path\(\)"):
        nm.from_grid([[1]]).calculate_path((0, 0), (1, 1), radius=1)
    assert pickle.loads(pickle.dumps(nm.NavMesh.calculate_path)) is nm.NavMesh.calculate_path
