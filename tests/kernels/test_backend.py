"""What an install from source does on each platform, and when the kernels cannot be compiled."""

import runpy
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging import tags

pytest.importorskip("hatchling")

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not (ROOT / "navmesh").is_dir(), reason="these tests build from the source")


@pytest.fixture
def pretend(monkeypatch):
    """Makes this Python seem to be on a platform, and gives the backend's functions."""
    for name in ("NAVMESH_JIT", "NAVMESH_TARGET", "UV"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(ROOT)

    def backend(platform, tag):
        monkeypatch.setattr("sysconfig.get_platform", lambda: platform)
        monkeypatch.setattr(tags, "platform_tags", lambda *_: iter([tag]))
        return runpy.run_path(str(ROOT / "tools" / "build_backend.py"))

    return backend


@pytest.mark.parametrize(
    ("platform", "tag"), [("win-amd64", "win_amd64"), ("macosx-10.13-universal2", "macosx_12_0_arm64")]
)
def test_windows_and_macos_fetch_a_compiler_and_a_linker(pretend, platform, tag):
    required = pretend(platform, tag)["get_requires_for_build_wheel"]()
    assert {"numba", "ziglang"} <= {each.partition("==")[0] for each in required}


@pytest.mark.parametrize(
    ("platform", "tag", "reason"),
    [
        ("macosx-10.13-universal2", "macosx_11_0_x86_64", "numba.* Intel Macs"),
        ("win-arm64", "win_arm64", "pythoncdt.* Windows on Arm"),
        ("win32", "win32", "numba.* 64-bit"),
        ("linux-x86_64", "musllinux_1_2_x86_64", "numba.* glibc"),
    ],
)
def test_an_install_that_lacks_a_wheel_stops_and_says_why(
    pretend, monkeypatch, tmp_path, platform, tag, reason
):
    backend = pretend(platform, tag)
    with pytest.raises(SystemExit, match=reason):
        backend["get_requires_for_build_wheel"]()
    with pytest.raises(SystemExit, match=reason):
        backend["build_editable"](str(tmp_path))
    monkeypatch.setenv("NAVMESH_JIT", "1")
    assert backend["get_requires_for_build_wheel"]() == []


def test_an_unknown_target_is_refused(pretend, monkeypatch):
    monkeypatch.setenv("NAVMESH_TARGET", "windows")
    with pytest.raises(SystemExit, match=r"one of .*windows-x86_64"):
        pretend("win-amd64", "win_amd64")["get_requires_for_build_wheel"]()


@pytest.fixture
def build_that_crashes(pretend, monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, -11))
    return pretend("win-amd64", "win_amd64")["build_wheel"]


def test_the_jit_takes_over_from_a_build_that_fails(build_that_crashes, tmp_path):
    name = build_that_crashes(str(tmp_path))
    with ZipFile(tmp_path / name) as wheel:
        (metadata,) = [wheel.read(path) for path in wheel.namelist() if path.endswith("METADATA")]
    assert name.endswith("-any.whl") and b"\nRequires-Dist: numba==0.68.*\n" in metadata


@pytest.mark.parametrize(("variable", "value"), [("NAVMESH_TARGET", "macos-arm64"), ("UV", "uv")])
def test_a_failed_build_stops_where_the_jit_would_not_come(
    build_that_crashes, monkeypatch, tmp_path, variable, value
):
    monkeypatch.setenv(variable, value)
    with pytest.raises(SystemExit, match="could not be compiled"):
        build_that_crashes(str(tmp_path))
