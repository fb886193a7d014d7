"""The state of whatever can change after it has crossed: containers, records and functions."""

import collections
import dataclasses
import types
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from autograder.execution.boundary import trust
from autograder.execution.boundary.proxies import Handle

ERROR_LINKS = ("args", "__cause__", "__context__", "__suppress_context__")
FILE_NAMES = ("filename", "filename2")  # an OSError shows these, but they are not in its `args`


class Kind(NamedTuple):
    """How to read and write an object's state as a flat list, whose items compare by identity."""

    read: Callable[[Any], list[Any]]
    write: Callable[[Any, list[Any]], None]


@dataclasses.dataclass(frozen=True, repr=False)
class Withheld:
    """Sent in place of a secret field. An answer cannot look inside, but it can hand it back."""

    value: object


def _flat(mapping: Any) -> list[Any]:
    return [*mapping.keys(), *mapping.values()]


def _pairs(state: list[Any]) -> dict[Any, Any]:
    half = len(state) // 2
    return dict(zip(state[:half], state[half:], strict=True))


def _write_items(container: Any, state: list[Any]) -> None:
    container.clear()
    (container.update if isinstance(container, set) else container.extend)(state)


def _write_mapping(mapping: Any, state: list[Any]) -> None:
    mapping.clear()
    for key, value in _pairs(state).items():
        mapping[key] = value


def _read_record(record: Any) -> list[Any]:
    fields = dict(getattr(record, "__dict__", {}))
    for name in slots(record.__class__):
        with suppress(AttributeError):
            value = object.__getattribute__(record, name)
            if value is not None or name not in FILE_NAMES:  # setting None would show "None"
                fields[name] = value
    for name in trust.withheld(record.__class__).intersection(fields):
        if not isinstance(fields[name], Handle):  # a handle is already a withheld value
            fields[name] = Withheld(fields[name])
    return _flat(fields)


def _write_record(record: Any, state: list[Any]) -> None:
    own, in_slots = getattr(record, "__dict__", {}), slots(record.__class__)
    own.clear()
    for name, sent in _pairs(state).items():
        value = sent.value if type(sent) is Withheld else sent
        if name in in_slots:
            object.__setattr__(record, name, value)
        elif not name.startswith("__") or name == "__notes__":
            own[name] = value


def unbound(function: Any) -> Any:
    return function.__func__ if isinstance(function, types.MethodType) else function


def _read_function(function: Any) -> list[Any]:
    function = unbound(function)
    state = [getattr(function, "__name__", "function"), function.__doc__]
    if isinstance(function, types.FunctionType) and vars(function):
        state += _flat({k: v for k, v in vars(function).items() if not k.startswith("_")})
    return state


def _write_function(function: Any, state: list[Any]) -> None:
    if not isinstance(function := unbound(function), types.FunctionType):
        raise TypeError("not a function")
    name, docstring, *attributes = state
    for each in (function, vars(function).get("__wrapped__", function)):
        each.__name__, each.__doc__ = name, docstring
    vars(function).update({k: v for k, v in _pairs(attributes).items() if not k.startswith("_")})


ITEMS = Kind(list, _write_items)
MAPPING = Kind(_flat, _write_mapping)
RECORD = Kind(_read_record, _write_record)
FUNCTION = Kind(_read_function, _write_function)

# A library's subclass crosses as the first matching type here, and loses its own behaviour.
CONTAINERS: dict[str, tuple[type, Kind]] = {
    "counter": (collections.Counter, MAPPING),
    "ordered": (collections.OrderedDict, MAPPING),
    "defaults": (collections.defaultdict, MAPPING),
    "dict": (dict, MAPPING),
    "list": (list, ITEMS),
    "set": (set, ITEMS),
    "deque": (collections.deque, ITEMS),
}
SETTINGS: dict[type, str] = {
    collections.defaultdict: "default_factory",
    collections.deque: "maxlen",
}
# By type: how to get the plain value out of an instance of a subclass.
SCALARS: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
}


def kind_of(cls: type) -> Kind:
    """The `Kind` for a record. A subclass of a container has items as well as attributes."""
    items = next((kind for base, kind in CONTAINERS.values() if base in cls.__mro__), None)
    if items is None:
        return RECORD

    def read(record: Any) -> list[Any]:
        attributes = RECORD.read(record)
        return [len(attributes), *attributes, *items.read(record)]

    def write(record: Any, state: list[Any]) -> None:
        count, *rest = state
        RECORD.write(record, rest[:count])
        items.write(record, rest[count:])

    return Kind(read, write)


def made_of(record: Any) -> tuple[object, ...]:
    """The part of a record that cannot be filled in later. It is passed to `blank`."""
    cls = type(record)
    if issubclass(cls, tuple | frozenset):
        return tuple(record)
    if issubclass(cls, BaseException):
        return tuple(record.args)
    return tuple(plain(record) for scalar, plain in SCALARS.items() if issubclass(cls, scalar))


def is_frozen(cls: type) -> bool:
    """Whether its instances refuse changes: a frozen dataclass, or a bound method."""
    options = getattr(cls, "__dataclass_params__", None)
    return cls is types.MethodType or getattr(options, "frozen", False)


def blank(cls: Any, arguments: tuple[object, ...]) -> Any:
    """An instance, made without running any of its class's own code."""
    base: Any = tuple if issubclass(cls, tuple) else trust.built_in_base(cls)
    if base in (tuple, frozenset):
        return base.__new__(cls, arguments)
    if base:
        return base.__new__(cls, *arguments)
    if not issubclass(cls, BaseException):
        return cls() if cls is types.SimpleNamespace else object.__new__(cls)
    built_in: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error = built_in.__new__(cls, *arguments)
    with suppress(TypeError):
        built_in.__init__(error, *arguments)
    return error


@lru_cache(maxsize=1024)
def slots(cls: Any) -> tuple[str, ...]:
    if issubclass(cls, BaseException):
        return ERROR_LINKS + (FILE_NAMES if issubclass(cls, OSError) else ())
    return tuple(
        name
        for ancestor in cls.__mro__
        for name, member in vars(ancestor).items()
        if isinstance(member, types.MemberDescriptorType) and name != "__dict__"
    )
