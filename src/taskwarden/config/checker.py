"""Checking a TOML table against the class that describes it."""

from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from taskwarden.core.errors import Refusal
from taskwarden.core.record import Record
from taskwarden.messages.words import Words, joined, say
from taskwarden.registry import Registry
from taskwarden.text.durations import parse_duration

T = TypeVar("T", bound=Record)

# Annotated[type, function]: the function reads the value, and raises Refusal if it cannot.
Duration = Annotated[float, parse_duration]

_MUST_BE = {
    str: Words("{path} must be text in quotes"),
    int: Words("{path} must be a whole number"),
    float: Words("{path} must be a number"),
    bool: Words("{path} must be true or false"),
    list: Words("{path} must be a list, as in [a, b]"),
    dict: Words("{path} must be a table"),
}


class Table(Record):
    """Describes one table of config.toml: `class Mine(Table, table="mine")`. A field is a key."""

    _table: ClassVar[str]

    def __init_subclass__(cls, table: str = "") -> None:
        super().__init_subclass__()
        cls._table = table

    def _check(self, registry: Registry) -> None:
        """Raise Refusal if a value names something that is not registered."""

    def _wanted(self) -> frozenset[str]:
        """The optional alert types that it asks for."""
        return frozenset()


def positive_duration(value: object) -> float:
    if (seconds := parse_duration(value)) <= 0:
        raise Refusal(say("it must be more than 0"))
    return seconds


def fold(key: str) -> str:
    return key.lower().replace("-", "_")


def build(cls: type[T], table: Any, where: str = "", inner: Iterable[str] = ()) -> T:
    """An instance of `cls`. A Refusal names the key, but never a value that may be secret.

    `inner` are the tables that it could hold too, for the hint at a misspelt key.
    """
    _expect(isinstance(table, dict), where, dict)
    values: dict[str, Any] = {}
    for key, value in table.items():
        name, path = fold(key), f"{where}.{key}".lstrip(".")
        if name not in cls._fields:
            raise Refusal(_unknown_key(path, name, [*cls._fields, *inner]))
        if name in values:
            raise Refusal(say("{name!r} is set twice", name=path))
        values[name] = _read(_hint(cls, name), value, path)
    for name in cls._fields:
        if name not in values and name in cls._required:
            raise Refusal(say("{where}.{name} is missing", where=where, name=name))
    return cls(**values)


def _hint(cls: type[Record], name: str) -> Any:
    """Resolving all the hints of a class is slow, and needed only where they were written as text."""
    hint = next(hints[name] for base in cls.__mro__ if name in (hints := base.__annotations__))
    return get_type_hints(cls, include_extras=True)[name] if isinstance(hint, str) else hint


def _read(hint: Any, value: Any, path: str) -> Any:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        try:
            return args[1](value)
        except Refusal as error:
            raise Refusal(joined(": ", [path, str(error)])) from None
    if origin in (Union, UnionType):
        *first, last = [arg for arg in args if arg is not NoneType]
        fitting = (arg for arg in first if type(value) is (get_origin(arg) or arg))
        return _read(next(fitting, last), value, path)
    if origin is Literal:
        choices = {fold(str(choice)): choice for choice in args}
        if fold(str(value)) not in choices:
            raise Refusal(
                say("{path} must be one of {choices}", path=path, choices=", ".join(map(str, args)))
            )
        return choices[fold(str(value))]
    if origin in (list, tuple):
        _expect(isinstance(value, list), path, list)
        return origin(_read(args[0], item, f"{path}[{index}]") for index, item in enumerate(value))
    if origin is dict:
        _expect(isinstance(value, dict), path, dict)
        return {key: _read(args[1], item, f"{path}.{key}") for key, item in value.items()}
    if isinstance(hint, type) and issubclass(hint, Record):
        return build(hint, value, path)
    if hint is not Any:
        _expect(type(value) is hint or (hint is float and type(value) is int), path, hint)
    return value


def _expect(ok: bool, path: str, kind: type) -> None:
    if not ok:
        raise Refusal(_MUST_BE[kind].say(path=path))


def _unknown_key(path: str, name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(name, known, n=1):
        return say("unknown key {path!r}; did you mean {close!r}?", path=path, close=close[0])
    return say("unknown key {path!r}; known keys: {known}", path=path, known=", ".join(known))
