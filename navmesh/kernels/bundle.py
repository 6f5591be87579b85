"""Named arrays and numbers that reach a kernel as one pointer.

A named tuple of twenty arrays costs 6 µs a call from Python, and is copied and reference-counted at each
call between kernels. A bundle keeps the address and length of each array in a small table instead, and
kernels read `bundle.name` through it.

    class Heap(Bundle):
        keys: Floats = column(np.float64)
        corners: Floats = column(np.float64, 3, 2)  # shape (n, 3, 2)
        size: int = scalar(int)

Kernels may write array elements and scalars. Only Python may replace an array, and not while a kernel
runs on that bundle. A kernel must not return a bundle's array, as it holds no reference to it.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from navmesh.kernels.modes import RUNS_AS_PYTHON


def column(dtype: Any, *row_shape: int) -> Any:
    """Declare a C-ordered array with any number of rows, each of `row_shape`. It starts empty."""
    return _Column(np.dtype(dtype), row_shape)


def scalar(kind: type[int] | type[float] | type[bool] | type[complex]) -> Any:
    """Declare a number. It starts at zero."""
    return _Scalar(kind)


def part(kind: type["Bundle"]) -> Any:
    """Declare a bundle inside this one. It starts as a new one, and may be shared with others."""
    return _Part(kind)


class Bundle:
    """Base class of a set of `column`, `scalar` and `part` fields. Keyword arguments set them."""

    __slots__ = (
        "__dict__",
        "__weakref__",
        "_address",
    )  # compiled code finds `_address` just after the header

    _fields: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls._fields = {
            name: field for name, field in vars(cls).items() if isinstance(field, _Column | _Scalar | _Part)
        }
        for place, (name, field) in enumerate(cls._fields.items()):
            field.name, field.slot = name, 2 * place
            if isinstance(field, _Scalar):
                setattr(cls, name, field.accessor())

    def __init__(self, **values: Any) -> None:
        self._table = np.zeros(2 * len(self._fields), np.int64)
        self._words = self._table.data
        self._reals = self._table.view(np.float64).data
        self._address = self._table.ctypes.data
        for name, field in self._fields.items():
            if name in values:
                setattr(self, name, values.pop(name))
            elif isinstance(field, _Column):
                self.__dict__[name], self._words[field.slot] = field.empty, field.empty_address
            elif isinstance(field, _Part):
                setattr(self, name, field.kind())
        if values:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(values))!r}")

    def resize(self, rows: int, *names: str, fill: Any = 0) -> None:
        """Give the named columns `rows` rows, keeping their content. New rows hold `fill`."""
        for name in names:
            old = getattr(self, name)
            new = np.zeros((rows, *old.shape[1:]), old.dtype)
            new[: len(old)] = old[:rows]
            if fill != 0:
                new[len(old) :] = fill
            setattr(self, name, new)

    def renew(self, rows: int, *names: str) -> None:
        """Give the named columns `rows` rows of zeros. Pages that are never touched cost nothing."""
        self.resize(0, *names)
        self.resize(rows, *names)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Bundle.__init__(self, **state)


class Rows(NamedTuple):
    """The kind of a column."""

    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]


def layout(bundle: type[Bundle]) -> list[tuple[str, int, Any]]:
    """Each field's name, its first word in the table, and its kind: `Rows`, or a class of number or bundle."""
    return [(name, field.slot, field.kind) for name, field in bundle._fields.items()]


class _Column:
    """Has no __get__, so Python reads the array straight from the instance."""

    name: str
    slot: int

    def __init__(self, dtype: np.dtype[Any], row_shape: tuple[int, ...]) -> None:
        self.kind = Rows(dtype, row_shape)
        self.dtype, self.row_shape = dtype, row_shape
        self.empty = np.zeros((0, *row_shape), dtype)  # shared, as it has nothing to write to
        self.empty_address = self.empty.ctypes.data

    def __set__(self, bundle: Bundle, value: Any) -> None:
        array = np.ascontiguousarray(value, self.dtype)
        if not (array.flags.writeable and array.flags.aligned):
            array = array.copy()
        if array.shape[1:] != self.row_shape:
            raise TypeError(f"{self.name} needs rows of shape {self.row_shape}, not {array.shape[1:]}")
        if RUNS_AS_PYTHON and self.dtype.names:
            array = array.view(np.recarray)  # kernels read fields as attributes
        bundle.__dict__[self.name] = array
        bundle._words[self.slot] = array.ctypes.data
        bundle._words[self.slot + 1] = len(array)


class _Part:
    name: str
    slot: int

    def __init__(self, kind: type[Bundle]) -> None:
        self.kind = kind

    def __set__(self, bundle: Bundle, value: Bundle) -> None:
        if type(value) is not self.kind:
            raise TypeError(f"{self.name} must be a {self.kind.__name__}, not a {type(value).__name__}")
        bundle.__dict__[self.name] = value
        bundle._words[self.slot] = value._address


class _Scalar:
    name: str
    slot: int

    def __init__(self, kind: type) -> None:
        self.kind = kind

    def accessor(self) -> property:
        """What stands for it on the class. It is on every query's path, so each kind has its own."""
        slot, kind = self.slot, self.kind

        def write_word(bundle: Bundle, value: Any) -> None:
            bundle._words[slot] = int(value)

        def write_real(bundle: Bundle, value: Any) -> None:
            bundle._reals[slot] = value

        def write_pair(bundle: Bundle, value: Any) -> None:
            bundle._reals[slot], bundle._reals[slot + 1] = value.real, value.imag

        if kind is complex:
            return property(lambda bundle: complex(bundle._reals[slot], bundle._reals[slot + 1]), write_pair)
        if kind is float:
            return property(lambda bundle: bundle._reals[slot], write_real)
        if kind is bool:
            return property(lambda bundle: bundle._words[slot] != 0, write_word)
        return property(lambda bundle: bundle._words[slot], write_word)
