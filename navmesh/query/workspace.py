"""One thread's working memory, and the lock that it holds while it asks."""

import threading
from typing import Any, TypeVar

import numpy as np

from navmesh.mesh.mesh import Mesh
from navmesh.query.probes import ANSWER_COLUMNS
from navmesh.query.scratch import Scratch

_Extra = TypeVar("_Extra")


class Workspace:
    """A thread's scratch, its lock, and whatever further memory its queries have asked for."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.scratch = Scratch()
        self.probe_row, self.probe_answer = np.zeros((1, 6)), np.zeros((1, ANSWER_COLUMNS))
        self._extras: dict[type, Any] = {}
        self._fitted_version = -1
        self.was_interrupted = False  # so its arrays may be half grown, or hold half an answer

    def fit(self, mesh: Mesh) -> None:
        """Makes it ready for a query on `mesh`."""
        if self.was_interrupted:
            self.scratch, self._extras, self._fitted_version = Scratch(), {}, -1
            self.was_interrupted = False
        if mesh.version != self._fitted_version:
            self.scratch.fit(mesh)
            self._fitted_version = mesh.version

    def extra(self, kind: type[_Extra]) -> _Extra:
        """Returns this thread's one instance of a class of working memory, and makes it on first use."""
        if kind not in self._extras:
            self._extras[kind] = kind()
        return self._extras[kind]
