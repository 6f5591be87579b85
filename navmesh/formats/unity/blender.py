"""Reads a .blend file as Unity does, by having Blender export it as FBX."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from navmesh.errors import MissingDependencyError
from navmesh.formats.models.fbx import read_fbx_model
from navmesh.formats.models.parts import Model
from navmesh.formats.reading import fault, read_bytes

_PROGRAM_VARIABLE = "NAVMESH_BLENDER"
_MAX_SECONDS = 300
_EXPORT = (
    "import bpy, sys; "
    "bpy.ops.export_scene.fbx(filepath=sys.argv[-1], apply_scale_options='FBX_SCALE_ALL', bake_anim=False)"
)


def read_blend(path: Path) -> Model:
    """Returns the model in a .blend file. Raises MissingDependencyError if Blender is not found."""
    read_bytes(path)  # Blender would not say that it is empty, or a Git LFS pointer
    program = shutil.which(os.environ.get(_PROGRAM_VARIABLE) or "blender")
    if program is None:
        raise MissingDependencyError(
            f"{path} is read through Blender, as in Unity, and Blender was not found: install it, and put it on "
            f"the PATH or name the program in {_PROGRAM_VARIABLE}"
        )
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "model.fbx")
        # A .blend file can carry scripts. Blender obeys its options in order, so these come before the file.
        options = ["--background", "--factory-startup", "--disable-autoexec"]
        command = [program, *options, str(path.absolute()), "--python-expr", _EXPORT, "--", str(exported)]
        try:
            run = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=_own_environment(program),
                timeout=_MAX_SECONDS,
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            cause = getattr(error, "strerror", None) or f"it took over {_MAX_SECONDS} seconds"
            raise fault(path, f"Blender could not export it: {cause}") from None
        if not exported.is_file():
            errors = [line for line in run.stdout.decode(errors="replace").splitlines() if "Error" in line]
            cause = errors[-1][:200] if errors else f"it ended with the status {run.returncode}"
            raise fault(path, f"Blender could not export it: {cause}")
        return read_fbx_model(path, read_bytes(exported))


def _own_environment(program: str) -> dict[str, str]:
    """Returns the environment to run Blender in. It has its own Python, which must not find ours."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return kept | {"PATH": os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", "")])}
