"""Playground: the web server, and the thread that does what its pages ask."""

import contextlib
import io
import json
import logging
import socket
import threading
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.crowd import Crowd
from navmesh.errors import (
    EmptyMeshError,
    InvalidInputError,
    MissingDependencyError,
    NavMeshError,
    NavMeshWarning,
)
from navmesh.playground.canvas import Canvas
from navmesh.playground.jobs import Job, Jobs
from navmesh.playground.levels import as_level
from navmesh.playground.origins import refusing_other_sites
from navmesh.playground.panel import Panel
from navmesh.playground.picture import Picture
from navmesh.playground.sandbox import Sandbox
from navmesh.playground.space import Ray
from navmesh.playground.tools import Click, Tools
from navmesh.support import checks
from navmesh.support.arrays import Progress

_FIRST_PORT = 8080
_FRAME = 1 / 30  # seconds between steps of the crowd
_LONGEST_STEP = 0.1  # seconds; a crowd that cannot keep up slows down
_IDLE = 0.2  # seconds between looks for edits that the caller made
_ACTION = "action"


class Playground:
    """Serves a page that shows a level and its navmesh, from a thread of its own, until it is closed.

    Args:
        level: Any file that `load` opens, shapely ground, anything that `bake` takes, or a `NavMesh`. The page
            follows your edits of a `NavMesh`, and edits it too. None is a small building.
        crowd: A crowd on that `NavMesh`, which your code steps. The page shows it, and does not change it.
        host: The address to listen on. There is no password: whoever can reach it can use the page, though no
            other site in their browser can.
        port: None takes the first free port from 8080, and 0 any free port.
        progress: Called with `(done, total)` tiles during the first bake.
        **options: Those of `load` or `bake`, in world units.

    Raises:
        MissingDependencyError: viser is not installed.
        NavMeshError: The level cannot be read, or the address cannot be listened on. A level with no walkable
            ground does open, and the page says why it has none.
    """

    def __init__(
        self,
        level: Any = None,
        *,
        crowd: Crowd | None = None,
        host: str = "127.0.0.1",
        port: int | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> None:
        server_class = _server_class()
        port = None if port is None else checks.integer(port, "port", minimum=0, maximum=65535)
        _check_address(host, port or 0)
        if crowd is not None:
            level = _mesh_to_show(crowd, level)
            crowd._simulation.catch_up()
        self._sandbox, self._host = Sandbox(as_level(level, options), crowd), host
        self._sandbox.rebuild({}, progress)
        if not isinstance(self._sandbox.failure, EmptyMeshError | None):
            raise self._sandbox.failure
        for message in self._sandbox.warnings:
            warnings.warn(message, NavMeshWarning, stacklevel=2)
        self._picture, self._jobs = Picture(self._sandbox), Jobs()
        self._tools, self._closed = Tools(self._picture), threading.Event()
        self._drawn: dict[str, Any] = {}  # the key of each layer on the page
        self._errors: dict[str, Exception] = {}  # by the layer that failed, or under _ACTION
        self._server = _start(server_class, host, _FIRST_PORT if port is None else port)
        self._server.set_title(f"{self._sandbox.level.name} – navmesh playground")
        self._panel = Panel(self._server.gui, self._picture, self._tools, self._jobs)
        self._canvas = Canvas(
            self._server, self._sandbox.space, self._sandbox.level.up is None, self._on_drag
        )
        self._server.scene.on_click()(self._on_click)
        self._refresh()
        self._thread = threading.Thread(target=self._work, name="navmesh playground", daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        """The page's address."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self._host, self._host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self._server.get_port()}"

    @property
    def mesh(self) -> NavMesh:
        """The mesh on the page, with its obstacles and links. Each rebake makes a new one."""
        return self._sandbox.mesh

    def wait(self) -> None:
        """Blocks until the playground is closed, or Ctrl-C is pressed."""
        while not self._closed.wait(0.5):  # on Windows, an endless wait ignores Ctrl-C
            pass

    def close(self) -> None:
        """Stops serving. Closing again does nothing."""
        if not self._closed.is_set():
            self._closed.set()
            self._thread.join(timeout=2)  # a bake cannot be interrupted
            with contextlib.redirect_stdout(io.StringIO()):
                self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Playground {'closed' if self._closed.is_set() else f'at {self.url}'}>"

    async def _on_click(self, event: Any) -> None:
        ray = Ray(np.array(event.ray_origin), np.array(event.ray_direction))
        self._jobs.put(Job(partial(self._tools.click, Click.now(ray)), "Working"))

    def _on_drag(self, thing: Any, event: Any) -> None:
        if event.phase == "start":
            self._jobs.put(Job(partial(self._tools.grab, thing, np.array(event.start_position))))
        else:
            eye = np.array(event.client.camera.position)
            self._jobs.put(
                Job(partial(self._tools.drag, thing, Ray(eye, event.end_position - eye)), topic="drag")
            )

    def _work(self) -> None:
        """Runs jobs, steps the agents and redraws the page, until the playground is closed."""
        stepped = time.monotonic()
        while not self._closed.is_set():
            is_running = self._sandbox.crowd is not None and bool(self._server.get_clients())
            job = self._jobs.take(stepped + _FRAME - time.monotonic() if is_running else _IDLE)
            if job is not None:
                self._panel.show_work(job.work)
                self._errors.pop(_ACTION, None)
                self._sandbox.notice = ""
                with self._reporting():
                    job.run()
            if is_running and (elapsed := time.monotonic() - stepped) >= _FRAME:
                stepped += elapsed
                with self._reporting():
                    self._sandbox.page_crowd.step(min(elapsed, _LONGEST_STEP))
            self._refresh(job is not None)

    def _refresh(self, changed: bool = True) -> None:
        """Draws the layers that are out of date. One that fails stays empty, with its error, until it changes."""
        with self._reporting():
            self._sandbox.read_agents()
        layers = self._picture.layers()
        for name in self._drawn.keys() - layers.keys():
            self._canvas.show(name, {})
            self._errors.pop(name, None)
            del self._drawn[name]
        for name, (key, draw) in layers.items():
            if name not in self._drawn or self._drawn[name] != key:
                self._drawn[name], changed = key, changed or name != "agents"
                figures = {}
                self._errors.pop(name, None)
                with self._reporting(name):
                    figures = draw()
                self._canvas.show(name, figures)
        with self._reporting():
            self._panel.show_agents()
            if changed:
                self._panel.show_state()
        self._panel.show_alerts(self._errors.values())
        if changed:
            self._panel.show_work(None)

    @contextlib.contextmanager
    def _reporting(self, source: str = _ACTION) -> Iterator[None]:
        """Keeps any error of the block for the page to show, and carries on."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, NavMeshError):
                logging.getLogger("navmesh").exception("the playground met a fault")
            self._errors[source] = error


def _mesh_to_show(crowd: Any, level: Any) -> NavMesh:
    """Checks that a caller's crowd walks on the level, and returns that mesh."""
    for mesh in crowd.meshes if isinstance(crowd, Crowd) else ():
        if level is None or mesh is level:
            return mesh
    raise InvalidInputError("crowd must be a Crowd, and the level one of the meshes that it walks on")


def _start(server_class: type, host: str, port: int) -> Any:
    """Starts a server that refuses other sites, and keeps viser's banner off the terminal."""
    with contextlib.redirect_stdout(io.StringIO()), refusing_other_sites(host) as guarded:
        server = server_class(host, port, verbose=False)
        if not guarded:
            server.stop()
            raise MissingDependencyError(
                "this viser cannot be kept from other sites: pip install 'viser==1.1.*'"
            )
    return server


def _server_class() -> type:
    """Imports viser, and returns its server with our changes."""
    try:
        import viser
    except ImportError:
        raise MissingDependencyError("the playground needs viser: pip install viser") from None

    class LocalServer(viser.ViserServer):
        def request_share_url(self, verbose: bool = True) -> None:
            """Does nothing. Any page could otherwise ask viser to publish this server through a relay."""

        def set_title(self, title: str) -> None:
            """Sets the title of the browser's tab, for which viser has no call."""
            script = f"document.title = {json.dumps(title)}"
            self._websock_server.queue_message(viser._messages.RunJavascriptMessage(script))

    return LocalServer


def _check_address(host: Any, port: int) -> None:
    """Raises unless the address can be listened on.

    viser hangs on a host that it cannot listen on, and quietly passes over a port that is taken.
    """
    if not isinstance(host, str) or not host:
        raise InvalidInputError(f"host must be an address such as '127.0.0.1', not {host!r}")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InvalidInputError(
            f"cannot listen on {host}{f', port {port}' if port else ''}: {cause}"
        ) from None
