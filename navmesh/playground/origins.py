"""Refusing connections that other sites make from the user's browser.

A browser lets any page open a WebSocket to any server. It only tells the server where that page is from.
"""

import contextlib
import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

THIS_MACHINE = ("127.0.0.1", "localhost", "::1")
_starting = threading.Lock()


def is_own_page(origins: list[str], hosts: list[str], is_local: bool) -> bool:
    """Whether a request is from our own page, by its Origin and Host headers. Only browsers send an Origin."""
    try:
        if len(hosts) != 1 or any(urlsplit(origin).netloc.lower() != hosts[0].lower() for origin in origins):
            return False
        # Another site can point its own name at this machine, and then is its own origin.
        return not is_local or urlsplit(f"//{hosts[0]}").hostname in THIS_MACHINE
    except ValueError:
        return False


@contextlib.contextmanager
def refusing_other_sites(host: str) -> Iterator[list[object]]:
    """Guards the servers that start within the block, and lists them. viser has no hook for this."""
    from websockets.asyncio import server

    def guarded(*arguments: Any, process_request: Any = None, **options: Any) -> Any:
        def check(connection: Any, request: Any) -> Any:
            if not is_own_page(
                request.headers.get_all("Origin"), request.headers.get_all("Host"), host in THIS_MACHINE
            ):
                return connection.respond(
                    HTTPStatus.FORBIDDEN, "Only the playground's own page may connect.\n"
                )
            return process_request and process_request(connection, request)

        started.append(serve(*arguments, process_request=check, **options))
        return started[-1]

    started: list[object] = []
    with _starting:
        serve = server.serve
        server.serve = guarded  # type: ignore[assignment, misc]
        try:
            yield started
        finally:
            server.serve = serve  # type: ignore[misc]
