"""Classes that declare their fields as a dataclass does.

Importing `dataclasses`, and the code that it compiles for each class, would cost every command twice as much
as starting Python.
"""

from typing import Any, ClassVar, dataclass_transform


@dataclass_transform()
class SparseRecord:
    """`vars()` holds only the fields that were given. The class supplies the rest."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}
    _required: ClassVar[frozenset[str]] = frozenset()
    _known: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        hints = cls.__annotations__
        own = (name for name in hints if getattr(hints[name], "__origin__", None) is not ClassVar)
        cls._fields = tuple(dict.fromkeys((*cls._fields, *own)))
        cls._defaults = {name: getattr(cls, name) for name in cls._fields if hasattr(cls, name)}
        cls._known = frozenset(cls._fields)
        cls._required = cls._known.difference(cls._defaults)

    def __init__(self, *values: Any, **named: Any) -> None:
        given = vars(self)
        given.update(zip(self._fields, values, strict=False), **named)
        if len(values) > len(self._fields) or not self._required <= given.keys() <= self._known:
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")


class Record(SparseRecord):
    """`vars()` holds every field, and a default list or dict is copied. It has no repr, to show no secret."""

    _mutable: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._mutable = tuple(name for name, value in cls._defaults.items() if isinstance(value, list | dict))

    def __init__(self, *values: Any, **named: Any) -> None:
        vars(self).update(self._defaults, **{name: self._defaults[name].copy() for name in self._mutable})
        super().__init__(*values, **named)
        self._verify()

    def _verify(self) -> None:
        """Raise Refusal if the values do not fit together."""
