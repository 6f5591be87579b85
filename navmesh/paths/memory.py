"""One thread's working memory for path queries."""

import numpy as np

from navmesh.paths.batch import PathBatch


class PathMemory:
    def __init__(self) -> None:
        self.single = PathBatch.of(np.zeros((1, 6)), 0.0)
