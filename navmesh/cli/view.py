"""`navmesh view`, which serves the playground until it is interrupted."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

from navmesh.cli.options import with_level_options
from navmesh.cli.output import notice
from navmesh.errors import InvalidInputError


@with_level_options
def view(
    level: Annotated[
        Path | None, typer.Argument(metavar="[LEVEL]", help="A level or a ready mesh. Default: a demo.")
    ] = None,
    demo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="two_floors (3D), rooms, maze, clutter, open_field or u_trap."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(help="Default: the first free port from 8080.")] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the page in the browser.")] = False,
    *,
    options: dict[str, Any],
) -> None:
    """Serve a page for trying paths, bakes, obstacles, links and agents on a level."""
    from navmesh.playground import Playground
    from navmesh.playground.levels import demo_level
    from navmesh.playground.origins import THIS_MACHINE
    from navmesh.support.progress import progress_bar

    if demo is not None and level is not None:
        raise InvalidInputError("give a LEVEL or --demo, not both")
    shown, options = (level, options) if demo is None else (demo_level(demo, options), {})
    with progress_bar("Baking") as progress:
        playground = Playground(shown, host=host, port=port, progress=progress, **options)
    with playground, contextlib.suppress(KeyboardInterrupt):
        if host not in THIS_MACHINE:
            notice(f"warning: whoever can reach {host} can use the page and download the mesh")
        print(f"The playground is at {playground.url} (Ctrl-C stops it)", flush=True)
        if open_browser:
            import webbrowser

            webbrowser.open(playground.url)
        playground.wait()
