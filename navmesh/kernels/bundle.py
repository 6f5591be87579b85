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

An array and its place in the table change in one statement with no call in it, which Ctrl-C cannot split.
"""

from ctypes import c_void_p
from operator import setitem
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from navmesh.kernels.modes import RUNS_AS_PYTHON
from navmesh.support.interrupts import Call

_DATA_OFFSET = object.__basicsize__  # an array's first field is the address of its data


def _address_of(array: Any) -> int:
    """Returns the address of the array's data, in a fifth of the time that `array.ctypes.data` takes."""
    return c_void_p.from_address(id(array) + _DATA_OFFSET).value or 0


def column(dtype: Any, *row_shape: int) -> Any:
    """Declares a C-ordered array with any number of rows, each of `row_shape`. It starts empty."""
    return _Column(np.dtype(dtype), row_shape)


def scalar(kind: type[int] | type[float] | type[bool] | type[complex]) -> Any:
    """Declares a number. It starts at zero."""
    return _Scalar(kind)


def part(kind: type["Bundle"]) -> Any:
    """Declares a bundle inside this one. It starts as a new one, and may be shared with others."""
    return _Part(kind)


class Bundle:
    """Base class of a set of `column`, `scalar` and `part` fields. Keyword arguments set them."""

    # Compiled code finds `_address` just after the header.
    __slots__ = ("__dict__", "__weakref__", "_address")

    _fields: ClassVar[dict[str, Any]]
    _empty_columns: ClassVar[dict[str, Any]]
    _empty_table: ClassVar[Any]
    _parts: ClassVar[list[Any]]
    _words: Any  # the table, as whole numbers and as floats
    _reals: Any

    def __init_subclass__(cls) -> None:
        cls._fields = {
            name: field for name, field in vars(cls).items() if isinstance(field, _Column | _Scalar | _Part)
        }
        cls._empty_columns, cls._empty_table, cls._parts = {}, np.zeros(2 * len(cls._fields), np.int64), []
        for place, (name, field) in enumerate(cls._fields.items()):
            field.name, field.slot = name, 2 * place
            if isinstance(field, _Scalar):
                setattr(cls, name, field.accessor())
            elif isinstance(field, _Column):
                cls._empty_columns[name], cls._empty_table[field.slot] = field.empty, _address_of(field.empty)
            else:
                cls._parts.append(field)

    def __init__(self, **values: Any) -> None:
        self._set_up(self._empty_columns, self._empty_table)
        for name, value in values.items():
            if name not in self._fields:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            setattr(self, name, value)
        for field in self._parts:
            if field.name not in values:
                field.__set__(self, field.kind())

    def shallow_copy(self) -> Self:
        """Returns a bundle that shares every array and part, until it is given others."""
        copy = object.__new__(type(self))
        copy._set_up(self.__dict__, self._words.obj)
        return copy

    def _set_up(self, attributes: dict[str, Any], table: Any) -> None:
        table = table.copy()
        self.__dict__.update(attributes, _words=table.data, _reals=table.view(np.float64).data)
        self._address = _address_of(table)

    def resize(self, rows: int, *names: str, fill: Any = 0) -> None:
        """Gives the named columns `rows` rows, keeping their content. New rows hold `fill`."""
        for name in names:
            old = getattr(self, name)
            new = np.zeros((rows, *old.shape[1:]), old.dtype)
            new[: len(old)] = old[:rows]
            if fill != 0:
                new[len(old) :] = fill
            self._fields[name].bind(self, new)

    def renew(self, rows: int, *names: str) -> None:
        """Gives the named columns `rows` rows of zeros. Pages that are never touched cost nothing."""
        for name in names:
            field = self._fields[name]
            field.bind(self, np.zeros((rows, *field.row_shape), field.dtype))

    def at_least(self, rows: int, *names: str) -> None:
        """Gives the named columns, which grow together, at least `rows` rows of any content."""
        if len(self.__dict__[names[-1]]) < rows:  # the last to grow, should that be interrupted
            self.renew(rows + rows // 2, *names)

    def assignments(self, **values: Any) -> list[Call]:
        """Returns the calls that would set these fields, for `atomically` to make.

        A value is a whole number, or an array that already has its column's dtype and layout.
        """
        calls: list[Call] = []
        for name, value in values.items():
            slot = self._fields[name].slot
            if isinstance(value, np.ndarray):
                value = value.view(np.recarray) if RUNS_AS_PYTHON and value.dtype.names else value
                calls += [(setitem, self.__dict__, name, value), (setitem, self._words, slot + 1, len(value))]
                value = _address_of(value)
            calls.append((setitem, self._words, slot, int(value)))
        return calls

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Bundle.__init__(self, **state)


class Rows(NamedTuple):
    """The type of a column: its dtype, and the shape of each row."""

    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]


def layout(bundle: type[Bundle]) -> list[tuple[str, int, Any]]:
    """Returns each field's name, its first word in the table, and its kind: `Rows`, or a class of number or bundle."""
    return [(name, field.slot, field.kind) for name, field in bundle._fields.items()]


class _Column:
    """The descriptor of an array field. It has no __get__, so Python reads the array straight from the instance."""

    name: str
    slot: int

    def __init__(self, dtype: np.dtype[Any], row_shape: tuple[int, ...]) -> None:
        if hidden := [name for name in dtype.names or () if hasattr(np.record, name)]:
            raise TypeError(f"rename {hidden}: run as Python, a record's own attributes would hide them")
        self.kind = Rows(dtype, row_shape)
        self.dtype, self.row_shape = dtype, row_shape
        self.empty = np.zeros((0, *row_shape), dtype)  # shared, as it has nothing to write to

    def __set__(self, bundle: Bundle, value: Any) -> None:
        array = np.ascontiguousarray(value, self.dtype)
        if not array.flags.behaved:  # aligned and writeable
            array = array.copy()
        if array.shape[1:] != self.row_shape:
            raise TypeError(f"{self.name} needs rows of shape {self.row_shape}, not {array.shape[1:]}")
        self.bind(bundle, array)

    def bind(self, bundle: Bundle, array: Any) -> None:
        """Sets the column to an array that is known to suit it."""
        if RUNS_AS_PYTHON and self.dtype.names:
            array = array.view(np.recarray)  # kernels read fields as attributes
        words, slot = bundle._words, self.slot
        words[slot], words[slot + 1], bundle.__dict__[self.name] = _address_of(array), len(array), array


class _Part:
    """The descriptor of a field that holds another bundle."""

    name: str
    slot: int

    def __init__(self, kind: type[Bundle]) -> None:
        self.kind = kind

    def __set__(self, bundle: Bundle, value: Bundle) -> None:
        if type(value) is not self.kind:
            raise TypeError(f"{self.name} must be a {self.kind.__name__}, not a {type(value).__name__}")
        bundle._words[self.slot], bundle.__dict__[self.name] = value._address, value


class _Scalar:
    """The declaration of a number field, whose value lives in the bundle's table."""

    name: str
    slot: int

    def __init__(self, kind: type) -> None:
        self.kind = kind

    def accessor(self) -> property:
        """Returns the property that reads and writes the number. Every query uses some, so each kind has its own."""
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
