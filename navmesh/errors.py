"""Everything navmesh raises or warns about."""


class NavMeshError(Exception):
    """Base of every error that navmesh raises."""


class InvalidInputError(NavMeshError, ValueError):
    """An argument has the wrong type, shape or value. The message names it."""


class EmptyMeshError(InvalidInputError):
    """Nothing in the level is walkable. The message gives the likely cause."""


class FileFormatError(NavMeshError, ValueError):
    """A file is damaged, ambiguous, too large or of a kind that cannot be decoded."""


class FileAccessError(NavMeshError, OSError):
    """A file could not be opened, read or written."""


class RemovedError(NavMeshError):
    """A handle was used after its agent, obstacle or link was removed."""


class MissingDependencyError(NavMeshError, ImportError):
    """An optional package is needed. The message says what to install."""


class NavMeshWarning(UserWarning):
    """The work went ahead, but the input or the settings look wrong."""
