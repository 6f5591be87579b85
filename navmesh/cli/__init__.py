"""The `navmesh` command. Each subcommand is a function in the module of the same name.

`options` has the flags that they share, and `output` what they print with. All of these modules import NumPy and the
rest of navmesh inside their functions, which keeps --help quick.
"""

import functools
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from navmesh import __version__
from navmesh.cli.options import refuse_spaced_points
from navmesh.cli.output import notice
from navmesh.errors import NavMeshError, NavMeshWarning

_SUBCOMMANDS = ("bake", "check", "convert", "demo", "explain", "info", "path", "study", "view")
_FAILED = 1
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status. Bad input gives one line on stderr, never a traceback."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a name from a file may not fit the terminal's encoding
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", NavMeshWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        return _run(arguments or ["--help"])


def _run(arguments: list[str]) -> int:
    """Runs a subcommand, and turns each expected error into a message and an exit status."""
    try:
        refuse_spaced_points(arguments)
        status = _build_app()(arguments, prog_name="navmesh", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except BrokenPipeError:  # piped into `head`; Python would complain again as it flushes on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        notice("error: there is not enough memory for this")
    except (NavMeshError, OSError) as error:
        notice(f"error: {error}")
    except Exception as error:
        # Typer's usage errors are click's or its own, depending on its version.
        if not hasattr(error, "format_message"):
            raise
        notice(f"error: {error.format_message().rstrip('.')} (see --help)")
        return getattr(error, "exit_code", _FAILED)
    return _FAILED


def _build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_navmesh)
    for name in _SUBCOMMANDS:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        app.command(name)(_announcing_compiles(command))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"navmesh {__version__}")
        raise typer.Exit


def _navmesh(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Bake navigation meshes and find paths on them, as Unity does."""


def _announcing_compiles(command: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a subcommand so that it says so on stderr if it has to wait for kernels to compile."""

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        _announce_compiles()
        return command(**arguments)

    return run


@functools.cache
def _announce_compiles() -> None:
    from navmesh.kernels import on_first_compile

    on_first_compile(lambda: notice("compiling kernels for the first time; later runs start at once"))
