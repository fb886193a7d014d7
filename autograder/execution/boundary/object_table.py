"""Encodes values for the other side: plain data by value, and everything else by handle.

An object crosses once and gets a number, so it is the same object each time that it comes back.
Each message also carries the changes to objects that have crossed, so a list that an answer appends
to grows on the referee's side too. Nothing that arrives is unpickled or evaluated.
"""

import collections
import enum
import functools
import inspect
import itertools
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

from autograder import sharing
from autograder.execution.boundary import classes, functions, libraries, proxies, records, trust
from autograder.execution.boundary.proxies import Ask, RemoteRef
from autograder.execution.boundary.records import Kind

SCALARS = (str, int, float, bool, types.NoneType)
FUNCTIONS = (
    *(types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial),
    *(types.MethodWrapperType, types.MethodDescriptorType, type),
)
_SAMPLE: dict[int, object] = {0: []}
ONE_HOLDER = sys.getrefcount(_SAMPLE[0])


class ExpiredReference(ReferenceError):
    """The object belonged to a trial that has ended."""


class ObjectTable:
    def __init__(self, ask: Ask, wait: Callable[[RemoteRef], object], is_referee: bool) -> None:
        self._ask, self._wait, self._is_referee = ask, wait, is_referee
        self._unused = itertools.count(is_referee, 2)  # the referee's numbers are the odd ones
        self._objects: dict[int, Any] = {}
        self._numbers: dict[object, int] = {}
        self._watched: dict[int, tuple[Kind, list[Any]]] = {}
        # Objects that only this table refers to. They cannot change until the other side mentions
        # them again, so they are not checked for changes.
        self._resting: dict[int, tuple[Kind, list[Any]]] = {}
        self._lent: set[int] = set()  # by id: what the other side may call or look into

    def pack(self, value: object) -> list[Any]:
        changed, unused = [], []
        objects = self._objects
        for number, (kind, before) in self._watched.items():
            if sys.getrefcount(objects[number]) == ONE_HOLDER:
                unused.append(number)
            now = kind.read(objects[number])
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                changed.append((number, kind, now))
        packed = self._encode(value)
        self._watched.update({number: (kind, now) for number, kind, now in changed})
        self._resting.update({number: self._watched.pop(number) for number in unused})
        return [packed, [[number, self._encode_all(now)] for number, _, now in changed]]

    def unpack(self, packed: Any) -> Any:
        encoded, changes = packed
        value = self._decode(encoded)
        for number, state in changes:
            self._wake(number)
            if number in self._watched:
                self._fill(number, self._watched[number][0], state)
            elif not self._is_ours(number) and callable(self._objects[number]):
                self._rename(self._objects[number], state)
        return value

    def has_lent(self, value: object) -> bool:
        return id(value) in self._lent or id(type(value)) in self._lent

    def forget(self) -> None:
        """Forget every object, at the end of a trial."""
        for value in self._objects.values():
            if type(value) is types.CoroutineType and not value.cr_suspended:
                value.close()  # or Python would warn that it was never awaited
        for table in (self._objects, self._numbers, self._watched, self._resting, self._lent):
            table.clear()

    def _encode_all(self, values: Any) -> list[Any]:
        return [each if type(each) in SCALARS else self._encode(each) for each in values]

    def _decode_all(self, values: Any) -> list[Any]:
        return [each if type(each) in SCALARS else self._decode(each) for each in values]

    def _encode(self, value: Any) -> Any:
        cls: Any = type(value)
        if cls in SCALARS:
            return value
        if cls is tuple:
            return ["tuple", self._encode_all(value)]
        if cls is RemoteRef:
            if value.number not in self._objects:
                raise ExpiredReference
            return ["again", value.number]
        if (number := self._numbers.get(_identity(value))) is not None:
            return ["again", number]
        if issubclass(cls, enum.Enum) and trust.is_library_record(cls):
            return ["member", self._encode(cls), value.name]
        if not self._is_referee and classes.extends_built_in(cls):
            return self._encode_record(value)
        for tag, (base, kind) in records.CONTAINERS.items():
            if issubclass(cls, base):
                setting = (
                    getattr(value, records.SETTINGS[base]) if base in records.SETTINGS else None
                )
                return [tag, *self._share(value, kind), self._encode(setting)]
        if (how := libraries.tag_for(cls)) and (self._is_referee or how not in sharing.CLIENTS):
            parts = self._encode_all(libraries.recipe(how).parts(value))
            return ["made", self._number(value), how, parts]
        if cls.__module__ == "numpy" and hasattr(value, "tolist"):
            return self._encode(value.tolist())
        for scalar, plain in records.SCALARS.items():
            if issubclass(cls, scalar):
                return plain(value)
        if issubclass(cls, type) and (value in trust.PLAIN_TYPES or self._has_records(value)):
            return self._encode_class(value)
        if self._is_referee and trust.is_library_function(value):
            return ["imported", self._number(value), value.__module__, value.__qualname__]
        if self._has_records(cls) and not _poses_as_function(value):
            return self._encode_record(value)
        return None if issubclass(cls, trust.NEVER_LENT) else self._lend(value)

    def _encode_record(self, value: Any) -> list[Any]:
        cls = type(value)
        made_of = self._encode_all(records.made_of(value))
        return ["record", self._encode(cls), made_of, *self._share(value, records.kind_of(cls))]

    def _has_records(self, cls: type) -> bool:
        return classes.has_records(cls, self._is_referee)

    def _encode_class(self, cls: type) -> list[Any]:
        if classes.is_shared(cls):
            return ["named", self._number(cls), *classes.name_of(cls)]
        bases, members, fields = classes.describe(cls, self._is_referee)
        described = [self._encode_all(bases), members, fields]
        self._lent.add(id(cls))
        return ["class", self._number(cls), cls.__name__, *described]

    def _lend(self, value: Any) -> list[Any]:
        cls = type(value)
        self._lent.add(id(value))
        if issubclass(cls, FUNCTIONS) or _poses_as_function(value):
            # Describe it first, since the other side needs its defaults to build the proxy.
            description = functions.describe(value, self._encode)
            return ["function", *self._share(value, records.FUNCTION), description]
        if inspect.isawaitable(value):
            return ["awaitable", self._number(value)]
        abilities = proxies.abilities(cls)
        return ["handle", self._number(value), cls.__module__, cls.__qualname__, abilities]

    def _number(self, value: object) -> int:
        number = next(self._unused)
        self._objects[number], self._numbers[_identity(value)] = value, number
        return number

    def _share(self, value: object, kind: Kind) -> tuple[int, list[Any]]:
        number, state = self._number(value), kind.read(value)
        if not records.is_frozen(type(value)):
            self._watched[number] = kind, state
        return number, self._encode_all(state)

    def _decode(self, encoded: Any) -> Any:
        match encoded:
            case ["again", int(number)]:
                self._wake(number)
                return self._objects[number]
            case ["tuple", list(items)]:
                return tuple(self._decode_all(items))
            case [str(tag), int(number), list(state), setting] if tag in records.CONTAINERS:
                cls, kind = records.CONTAINERS[tag]
                is_deque = cls is collections.deque  # a deque's `maxlen` cannot be set later
                container = self._keep(number, cls((), setting) if is_deque else cls())
                self._fill(number, kind, state)
                if cls is collections.defaultdict:
                    container.default_factory = self._decode(setting)
                return container
            case ["record", cls, list(made_of), int(number), list(state)]:
                arguments, cls = tuple(self._decode_all(made_of)), self._decode(cls)
                if not self._has_records(cls):
                    raise TypeError(f"{cls} is not a record")
                self._keep(number, records.blank(cls, arguments))
                return self._fill(number, records.kind_of(cls), state)
            case ["made", int(number), str(tag), list(parts)]:
                if self._is_referee and tag in sharing.CLIENTS:
                    raise TypeError("a kernel hands over no client")
                return self._keep(number, libraries.recipe(tag).make(*self._decode_all(parts)))
            case ["member", cls, str(name)]:
                return self._decode(cls).__members__[name]
            case [str(tag), int(number), *description]:
                return self._proxy(tag, RemoteRef(self._ask, number), description)
        if type(encoded) in SCALARS:
            return encoded
        raise TypeError("not a value")

    def _proxy(self, tag: str, remote: RemoteRef, description: list[Any]) -> Any:
        match tag, description:
            case "named", [str(module), str(name), str(ancestor)]:
                cls = classes.named(remote, module, name, ancestor, self._is_referee)
                return self._keep(remote.number, cls)
            case "class", [str(name), list(bases), list(members), fields]:
                parents = tuple(self._decode_all(bases))
                if not all(map(classes.can_be_base, parents)):
                    raise TypeError("not a base for a remote class")
                return self._keep(
                    remote.number, proxies.remote_class(remote, name, parents, members, fields)
                )
            case "imported", [str(module), str(name)] if not self._is_referee:
                return self._keep(remote.number, trust.look_up(module, name, may_import=True))
            case "function", [list(state), list(shape)]:
                function = functions.rebuild(remote, shape, self._decode, self._is_referee)
                self._keep(remote.number, function)
                self._rename(function, state)
                return function
            case "awaitable", []:
                return self._keep(remote.number, self._wait(remote))
            case "handle", [str(module), str(name), list(protocols)]:
                # The referee accepts the class that a kernel names only for generators, where that
                # is harmless.
                real: type | None = {each.__name__: each for each in trust.GENERATORS}.get(name)
                real = real or (None if self._is_referee else trust.find(module, name))
                short_name = name.rpartition(".")[2]
                return self._keep(
                    remote.number, proxies.handle(remote, short_name, protocols, real)
                )
        raise TypeError("not a value")

    def _wake(self, number: int) -> None:
        if number in self._resting:
            self._watched[number] = self._resting.pop(number)

    def _keep(self, number: int, value: Any) -> Any:
        if self._is_ours(number) or number in self._objects:
            raise TypeError("the number is taken")
        self._objects[number] = value
        self._numbers.setdefault(_identity(value), number)
        return value

    def _fill(self, number: int, kind: Kind, state: list[Any]) -> Any:
        value = self._objects[number]
        if kind is records.FUNCTION:  # only its owner renames a function
            return value
        kind.write(value, self._decode_all(state))
        if not records.is_frozen(type(value)):
            self._watched[number] = kind, kind.read(value)
        return value

    def _rename(self, proxy: Any, state: list[Any]) -> None:
        records.FUNCTION.write(proxy, self._decode_all(state))

    def _is_ours(self, number: int) -> bool:
        return number % 2 == self._is_referee


def _identity(value: object) -> object:
    """A key for an object. `id` won't do for a method, which is a new object on each lookup."""
    if type(value) is types.MethodType:
        return id(value.__self__), id(value.__func__)
    return id(value)


def _poses_as_function(value: object) -> bool:
    """Whether it is a callable with a `__name__`, such as `functools.update_wrapper` gives."""
    return callable(value) and "__name__" in getattr(value, "__dict__", ())
