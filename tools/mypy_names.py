"""A mypy plugin that rejects a comparison with a misspelt name.

To mypy a StrEnum is a str, so it accepts `task.state == "stael"` and `"sesion_id" in task.links`. It also
accepts `in ("waiting", "wating")` for a Literal, as long as one of the words fits.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from mypy import errorcodes, nodes, types
from mypy.plugin import MethodContext, Plugin


class Names(Plugin):
    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], types.Type] | None:
        return _check if fullname.endswith((".__eq__", ".__ne__", ".__contains__")) else None


def _check(call: MethodContext) -> types.Type:
    for pair in pairwise(call.context.operands) if isinstance(call.context, nodes.ComparisonExpr) else ():
        for one, other in (pair, pair[::-1]):
            if words := list(_words(one)):
                allowed = list(_options(call.api.get_expression_type(other)))
                for word in words:
                    if complaint := _complaint(word.value, allowed):
                        _report(call.api, complaint, word)
    return call.default_return_type


def _words(expression: nodes.Expression) -> Iterator[nodes.StrExpr]:
    several = isinstance(expression, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr)
    items: Any = getattr(expression, "items", ()) if several else [expression]
    return (item for item in items if isinstance(item, nodes.StrExpr))


def _options(given: types.Type) -> Iterator[types.ProperType]:
    """What a value of this type may be; for a container, what it may hold."""
    proper = types.get_proper_type(given)
    if isinstance(proper, types.UnionType | types.TupleType):
        for item in proper.items:
            yield from _options(item)
    elif isinstance(proper, types.Instance) and proper.args and proper.type.has_base("typing.Container"):
        yield from _options(proper.args[0])
    elif not isinstance(proper, types.NoneType):
        yield proper


def _complaint(word: str, allowed: list[types.ProperType]) -> str:
    for option in allowed:
        plain = option.fallback if isinstance(option, types.LiteralType) else option
        if isinstance(plain, types.Instance) and plain.type.has_base("enum.StrEnum"):
            return f'Compare with a member of "{plain.type.name}", not with the text "{word}"'
    values = [option.value for option in allowed if isinstance(option, types.LiteralType)]
    closed = len(values) == len(allowed) > 1
    return f'"{word}" is none of {", ".join(map(repr, values))}' if closed and word not in values else ""


def _report(checker: Any, message: str, place: nodes.Context) -> None:
    # While it tries an operator's methods, mypy holds errors back, and drops them if another method fits.
    errors = checker.msg.errors
    watchers, errors._watchers = errors._watchers, []
    checker.fail(message, place, code=errorcodes.COMPARISON_OVERLAP)
    errors._watchers = watchers


def plugin(version: str) -> type[Plugin]:
    return Names
