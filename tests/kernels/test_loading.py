"""Where a new process gets its machine code: from the library, from the cache, or from numba."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.tags import platform_tags

from navmesh.kernels.build import NUMBA_SERIES
from navmesh.kernels.build.targets import TARGETS, system_linker
from navmesh.kernels.library import MANIFEST, PACKAGE, file_digest, library_name

pytest.importorskip("numba", reason="these tests compile a kernel")

LIBRARY = library_name()
HOST = next((name for name, target in TARGETS.items() if target.wheel_tag in set(platform_tags())), None)

SAMPLE = """
from navmesh.kernels import kernel, subkernel

FACTOR = 2

@subkernel
def scaled(x):
    return FACTOR * x

@kernel
def answer(x: int):
    return scaled(x)
"""
ASK = "import sys; from navmesh.sample import answer; print(answer(21), sys.modules.get('numba') is not None)"
WITHOUT_NUMBA = "import sys; sys.modules['numba'] = None; "
BUILD = """
import pathlib
from navmesh.kernels.build.targets import TARGETS
from navmesh.kernels.build.wheel import build_library
from navmesh.sample import answer
build_library([answer], pathlib.Path("navmesh/kernels"), TARGETS[{!r}], is_native=True)
"""


def python(code, folder, **variables):
    """The last line that the code prints, or of its error."""
    inherited = {name: value for name, value in os.environ.items() if not re.match("NUMBA_|NAVMESH_", name)}
    environment = inherited | {"NAVMESH_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": ""} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    return (done.stderr if done.returncode else done.stdout).strip().rpartition("\n")[2]


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def copy_package(folder):
    shutil.copytree(
        PACKAGE, folder / "navmesh", ignore=shutil.ignore_patterns("__pycache__", LIBRARY, MANIFEST)
    )
    (folder / "navmesh" / "sample.py").write_text(SAMPLE)
    with (folder / "navmesh" / "__init__.py").open("a") as file:
        file.write("# Changed, so that the library of an installed navmesh does not serve this copy.\n")
    return folder


@pytest.fixture
def clone(tmp_path):
    return copy_package(tmp_path / "clone")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not (HOST and (system_linker(TARGETS[HOST]) or find_spec("ziglang"))):
        pytest.skip("this platform has no library, or it needs the ziglang package to link one")
    folder = copy_package(tmp_path_factory.mktemp("built"))
    assert python(BUILD.format(HOST), folder) == ""
    return folder


@pytest.fixture
def installed(built, tmp_path):
    return shutil.copytree(built, tmp_path / "installed")


def test_cached_code_loads_without_numba_until_it_is_damaged(clone):
    assert python(ASK, clone) == "42 True"
    assert python(ASK, clone) == f"42 {sys.platform != 'linux'}"
    for file in (clone / "cache").iterdir():
        os.truncate(file, 100)
    assert python(ASK, clone) == "42 True"


def test_a_full_disk_only_loses_the_cache(clone):
    pytest.importorskip("resource")
    assert python("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (200, 200)); " + ASK, clone) == "42 True"
    assert not any((clone / "cache").iterdir())


def test_with_neither_library_nor_numba_the_error_says_what_to_install(clone):
    assert re.search('MissingDependencyError: .* pip install "numba', python(WITHOUT_NUMBA + ASK, clone))


def test_another_numba_is_refused(clone):
    assert "numba 0.99.0 cannot compile" in python(
        "import numba; numba.__version__ = '0.99.0'; " + ASK, clone
    )


def test_the_library_needs_no_numba(built):
    assert python(WITHOUT_NUMBA + ASK, built) == "42 False"


def test_the_library_checks_its_arguments(built):
    assert python("from navmesh.sample import answer; answer()", built).endswith("takes 1 arguments, not 0")


def test_a_stale_library_is_not_used(installed):
    edit(installed / "navmesh" / "sample.py", "FACTOR = 2", "FACTOR = 10")
    assert "sample.py has changed" in python(WITHOUT_NUMBA + ASK, installed)
    assert python(ASK, installed) == "210 True"


@pytest.mark.parametrize(("name", "message"), [(LIBRARY, "is damaged"), (MANIFEST, "cannot be loaded")])
def test_a_damaged_library_is_not_used(installed, name, message):
    file = installed / "navmesh" / "kernels" / name
    os.truncate(file, file.stat().st_size // 2)
    assert message in python(WITHOUT_NUMBA + ASK, installed)


def test_the_library_of_another_system_is_not_used(installed):
    edit(installed / "navmesh" / "kernels" / MANIFEST, LIBRARY, "compiled.other")
    assert "for another system" in python(WITHOUT_NUMBA + ASK, installed)


def test_the_jit_takes_over_from_a_library_that_the_system_refuses(installed):
    library = installed / "navmesh" / "kernels" / LIBRARY
    digest = file_digest(library)
    library.write_bytes(b"no machine code" * 100)
    edit(library.with_name(MANIFEST), digest, file_digest(library))
    assert "cannot be loaded" in python(WITHOUT_NUMBA + ASK, installed)
    assert python(ASK, installed) == "42 True"


def test_line_endings_do_not_make_a_library_stale(installed):
    sample = installed / "navmesh" / "sample.py"
    for ending in ("\n", "\r\n"):
        sample.write_text(SAMPLE, newline=ending)
        assert python(WITHOUT_NUMBA + ASK, installed) == "42 False"


def test_an_old_processor_does_not_get_the_library(built):
    old = "import numpy._core._multiarray_umath as m; m.__cpu_features__.update(SSE2=True, SSE42=False); "
    assert "processor is older" in python(old + WITHOUT_NUMBA + ASK, built)


def test_an_installed_library_serves_a_clone_with_the_same_sources(built, clone):
    assert python(WITHOUT_NUMBA + ASK, clone, PYTHONPATH=str(built)) == "42 False"
    edit(clone / "navmesh" / "sample.py", "FACTOR = 2", "FACTOR = 10")
    assert "sample.py has changed" in python(WITHOUT_NUMBA + ASK, clone, PYTHONPATH=str(built))


@pytest.mark.parametrize("variable", ["NUMBA_BOUNDSCHECK", "NAVMESH_JIT"])
def test_the_library_stands_aside_on_request(built, variable):
    assert f"{variable} is set" in python(WITHOUT_NUMBA + ASK, built, **{variable: "1"})


def test_kernels_run_as_python_without_numba(clone):
    assert python(WITHOUT_NUMBA + ASK, clone, NUMBA_DISABLE_JIT="1") == "42 False"


def test_the_build_finds_every_kernel_with_only_its_own_requirements(clone):
    absent = ["PIL", "chardet", "matplotlib", "networkx", "pythoncdt", "rich", "triangle", "trimesh", "yaml"]
    code = f"import sys; sys.modules |= dict.fromkeys({absent}); from navmesh.kernels.build import wheel; "
    written = sum(len(re.findall(rb"@(?:\w+\.)*kernel\s", file.read_bytes())) for file in clone.rglob("*.py"))
    assert python(code + "print(len(wheel.find_kernels()))", clone) == str(written)


def test_every_requirement_names_the_numba_that_the_compiler_takes():
    root = Path(__file__).parents[2]
    for file in (root / "pyproject.toml", root / "tools" / "build_backend.py"):
        assert set(re.findall(r"numba([<>=~]=\d+\.\d+)", file.read_text("utf-8"))) == {f"=={NUMBA_SERIES}"}
