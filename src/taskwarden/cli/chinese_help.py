"""Help and usage errors in Chinese, for any Click command.

A command needs nothing but entries in a zh.json: one for each paragraph of its docstring and epilog, with
the paragraph on one line; one for each option's help; and one for each placeholder, such as TASK_ID.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from inspect import cleandoc
from unicodedata import east_asian_width

import click

from taskwarden.messages.words import translated

PLACEHOLDER = r"(?a)\b[A-Z][A-Z_]+(?: RANGE)?\b"
_CLICK_MODULES = ("core", "exceptions", "formatting", "parser", "termui", "types")
_UNWRAPPED = "\b"  # Click's mark on a paragraph whose lines stay as they are
# What no line may break: a short note in brackets, a form such as command:名称, a Latin word or one wide
# character; each with the punctuation that clings to it.
_UNIT = r" *(?:\[[^]]{1,16}]|[（“\[]*(?:[!-~]+:[一-鿿]{1,4}[],]*|[!-~]+|\S))[，。；：、？！）”\]]*"


def paragraphs(text: str) -> list[str]:
    """A docstring's keys in the catalog."""
    parts = cleandoc(text).partition("\f")[0].split("\n\n")
    return [part if part.startswith(_UNWRAPPED) else part.replace("\n", " ") for part in parts if part]


def _width(text: str) -> int:
    """Not Rich's: every command passes through this module, and most need nothing else of Rich."""
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text)


def wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for unit in re.findall(_UNIT, text):
        if lines[-1] and _width(lines[-1] + unit) > width:
            lines.append("")
        lines[-1] += unit if lines[-1] else unit.lstrip()
    return lines


def _placeholders(text: str) -> str:
    return re.sub(PLACEHOLDER, lambda found: translated(found[0]), text)


def _option_help(text: str) -> str:
    """Click may have added a default or a range in brackets, which is in Chinese already."""
    ours, bracket, added = text.rpartition("  [")
    return translated(ours) + bracket + added if ours and translated(text) == text else translated(text)


class _Formatter(click.HelpFormatter):
    """Click measures in characters and breaks at spaces, but Chinese is twice as wide, and has none."""

    def _write_beside(self, head: str, text: str) -> None:
        indent = self.current_indent + _width(head)
        first, *rest = wrapped(text, max(self.width - indent, 20))
        self.write(f"{' ' * self.current_indent}{head}{first}".rstrip() + "\n")
        self.write("".join(f"{' ' * indent}{line}\n" for line in rest))

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        head, args = f"{prefix or translated('Usage:')}{prog} ", _placeholders(args)
        if _width(head) + max(map(_width, args.split()), default=0) > self.width:  # a long list of choices
            self._write_beside(head.rstrip(), "")
            head = " " * 6
        self._write_beside(head, args)

    def write_heading(self, heading: str) -> None:
        self._write_beside("", f"{translated(heading)}：")

    def write_text(self, text: str) -> None:
        for number, paragraph in enumerate(map(translated, paragraphs(text))):
            self.write("\n" * bool(number))
            if paragraph.startswith(_UNWRAPPED):
                for line in paragraph.splitlines()[1:]:
                    self._write_beside(line, "")
            else:
                self._write_beside("", paragraph)

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        shown = [(_placeholders(term), _placeholders(_option_help(text))) for term, text in rows]
        column = min(max(_width(term) for term, _ in shown), col_max)
        for term, text in shown:
            if _width(term) > column:
                self._write_beside(term, "")
                term = ""
            self._write_beside(term + " " * (column + col_spacing - _width(term)), text)


class _Template(str):
    """Click fills its sentences with some English of its own."""

    def format(self, *args: object, **values: object) -> str:
        if "number_type" in values:
            values["number_type"] = translated(str(values["number_type"]).removesuffix(" range"))
        if "message" in values:  # the full stop after the name of what is missing
            values["message"] = re.sub(r"'\.(?: |$)", "'。", str(values["message"]))
        return super().format(*args, **values)


def _gettext(english: str) -> str:
    return _Template(translated(english))


def _ngettext(one: str, many: str, count: int) -> str:
    return _gettext(one if count == 1 else many)


def _first_sentence(command: click.Command, limit: int = 0) -> str:
    text = translated("".join(paragraphs(command.short_help or command.help or "")[:1]))
    return "".join(text.partition("。")[:2])


def _error_hint(argument: click.Argument, ctx: click.Context) -> str:
    """An error names an argument as the usage line does."""
    return f"'{_placeholders(argument.make_metavar(ctx))}'"


@contextmanager
def speaking_chinese() -> Iterator[None]:
    """Click offers gettext alone, which would need compiled files and goes by the locale, not our setting."""
    changes: list[tuple[object, str, object]] = [
        (click.Context, "formatter_class", _Formatter),
        (click.Command, "get_short_help_str", _first_sentence),
        (click.Argument, "get_error_hint", _error_hint),
    ]
    for module in (import_module(f"click.{name}") for name in _CLICK_MODULES):
        changes += [(module, "_", _gettext), (module, "ngettext", _ngettext)]
    with ExitStack() as stack:
        for owner, name, new in changes:
            if hasattr(owner, name):
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, new)
        yield
