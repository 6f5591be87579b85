"""Stopping a call at each place in turn where Ctrl-C can strike: as a function begins, and as one in C returns."""

import sys
from pathlib import Path

import navmesh as nm

_FOLDER = str(Path(nm.__file__).parent)


def interrupt(action, at, error=KeyboardInterrupt):
    """Raise at the place numbered `at`. Returns all places passed, and the error, which a notebook would keep."""
    places = []

    def watch(frame, event, function):
        # A generator that is being discarded swallows any error.
        is_ours = frame.f_code.co_filename.startswith(_FOLDER) and frame.f_code.co_name != "<genexpr>"
        if is_ours and event in ("call", "c_return"):
            places.append((frame.f_code, frame.f_lasti, frame.f_back.f_code, frame.f_back.f_lasti))
            if len(places) - 1 == at:
                raise error

    try:
        sys.setprofile(watch)
        action()
    except error as caught:
        return places, caught
    finally:
        sys.setprofile(None)
    return places, None


def distinct_places(action):
    """The number of the first visit to each place, from each caller."""
    places, _ = interrupt(action, None)
    return sorted({place: number for number, place in reversed(list(enumerate(places)))}.values())


def is_free(lock):
    return not lock._is_owned()
