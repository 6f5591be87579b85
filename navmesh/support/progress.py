"""The `progress` argument of slow calls, and the one progress bar."""

import reprlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.support.arrays import Progress


def check_progress(progress: Any) -> None:
    """Raises an error unless `progress_bar` takes this value."""
    if not (callable(progress) or isinstance(progress, bool | np.bool_ | None)):
        raise InvalidInputError(
            f"progress must be a function of (done, total), True, False or None, not {reprlib.repr(progress)}"
        )


@contextmanager
def progress_bar(label: str, progress: Progress | bool | None = None) -> Iterator[Progress]:
    """Yields the function of `(done, total)` that a slow call reports to.

    If `progress` is a function, it is that one. Otherwise it draws a bar on stderr from its first call: always
    for True, never for False, and for None only on a terminal.
    """
    check_progress(progress)
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    if callable(progress):
        yield progress
    elif progress:
        yield from _draw_bar(label)
    else:
        yield lambda done, total: None


def _draw_bar(label: str) -> Iterator[Progress]:
    """Yields a function that moves a bar, and takes the bar down afterwards."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
    # A terminal is left as it was. A log cannot show movement, so it gets the finished bar.
    bar = rich.progress.Progress(
        *columns, console=console, transient=console.is_terminal, redirect_stdout=False
    )
    task = bar.add_task(label)

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
