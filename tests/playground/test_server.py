import errno
import socket
import sys
import urllib.request

import pytest

import navmesh as nm
from navmesh.cli import main
from navmesh.playground import Playground
from tests.playground.scenes import ROOM


@pytest.fixture
def viser():
    return pytest.importorskip("viser", reason="viser is not installed: pip install viser")


def test_the_command_serves_on_this_machine_alone_until_ctrl_c(viser, monkeypatch, capsys):
    seen = {}

    def visit_and_interrupt(playground):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(playground.url) as reply:
            seen.update(url=playground.url, host=playground._server.get_host(), status=reply.status)
        seen["radius"] = playground.mesh.agent_radius
        raise KeyboardInterrupt

    monkeypatch.setattr(Playground, "wait", visit_and_interrupt)
    assert main(["view", "--demo", "u_trap", "--port", "0", "--radius", "1"]) == 0
    assert (seen["host"], seen["status"], seen["radius"]) == ("127.0.0.1", 200, 1)
    assert capsys.readouterr().out == f"The playground is at {seen['url']} (Ctrl-C stops it)\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.obj"], "cannot read absent.obj"),
        (["absent.obj", "--demo", "maze"], "not both"),
        (["--demo", "castle"], "two_floors"),
        (["--radius", "-1"], "agent_radius"),
        (["--host", ""], "host must be an address"),
    ],
)
def test_the_command_refuses_bad_input(viser, capsys, arguments, words):
    assert main(["view", "--port", "0", *arguments]) == 1
    assert words in capsys.readouterr().err


def test_a_port_that_is_taken_is_refused(viser):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(nm.InvalidInputError, match="cannot listen"),
    ):
        Playground(ROOM, port=taken.getsockname()[1])


def test_a_host_that_cannot_be_listened_on_is_refused(viser, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(nm.InvalidInputError, match=r"cannot listen on 127\.0\.0\.1: Cannot assign"):
        Playground(ROOM, port=0)


def test_the_server_is_never_shared_through_a_relay(viser, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_, **__: pytest.fail("a tunnel was made"))
    with Playground(ROOM, port=0) as playground:
        assert playground._server.request_share_url() is None


def test_a_level_with_no_ground_opens_and_says_why(viser):
    with Playground(ROOM, port=0, agent_radius=6) as playground:
        assert "radius" in playground._panel._texts["alerts"].content
        with pytest.raises(nm.EmptyMeshError, match="no mesh yet"):
            _ = playground.mesh


def test_without_viser_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    with pytest.raises(nm.MissingDependencyError, match="pip install viser"):
        Playground(ROOM, port=0)
