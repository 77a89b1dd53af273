import ast
import json
import re
from collections import Counter
from pathlib import Path
from string import Formatter

import click

from taskwarden.cli.chinese_help import PLACEHOLDER, paragraphs
from taskwarden.cli.main import COMMANDS
from taskwarden.core.errors import Refusal
from taskwarden.messages.catalog import chinese
from taskwarden.messages.words import Sentence, Words, joined, say, worded
from tests import manual
from tests.source import MODULES, PACKAGE

PAGES = "".join(path.read_text("utf-8") for path in PACKAGE.glob("web/templates/*.html"))


def templates():
    yield from re.findall(r'\bt\(\s*"([^"]+)"', PAGES)
    for tree in MODULES.values():
        for node in ast.walk(tree):
            is_ours = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Words", "say")
            if is_ours and node.args and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def help_texts():
    """What cli/chinese_help.py looks up."""
    yield from COMMANDS
    for context in manual.commands():
        command = context.command
        yield from (
            key
            for text in (command.help, command.short_help, command.epilog)
            for key in paragraphs(text or "")
        )
        terms = command.collect_usage_pieces(context)
        for param in command.params:
            if isinstance(param, click.Option) and (record := param.get_help_record(context)):
                terms.append(record[0])
                # One that is put together as it is shown is a sentence already.
                terms += [param.help] * isinstance(param.help, Sentence)
                yield from [param.help] * bool(param.help and not isinstance(param.help, Sentence))
        yield from set(re.findall(PLACEHOLDER, " ".join(terms))) - {"ID", "PID"}


def constants(trees):
    return {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}


def names(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def has_words(template):
    return re.search("[A-Za-z]{2}", "".join(text for text, *_ in Formatter().parse(template)))


def test_each_sentence_is_translated():
    found = set(templates())
    assert len(found) > 600
    assert sorted(filter(has_words, found - chinese().keys())) == []
    assert [key for key in found if re.search("[a-z]+ [a-z]+", key) and chinese().get(key) == key] == []


def test_each_help_text_is_translated():
    found = set(help_texts())
    assert len(found) > 200
    assert sorted(found - chinese().keys()) == []


def test_both_languages_take_the_same_values():
    assert [key for key in templates() if names(key) != names(chinese().get(key, key))] == []


def test_no_translation_is_left_over_or_given_twice():
    clicks = (ast.parse(path.read_bytes()) for path in Path(click.__file__).parent.glob("*.py"))
    written = constants([*MODULES.values(), *clicks]) | set(help_texts())
    assert [key for key in chinese() if key not in written and f'"{key}"' not in PAGES] == []
    files = (path.read_text("utf-8") for path in PACKAGE.rglob("zh.json"))
    keys = Counter(key for text in files for key, _ in json.loads(text, object_pairs_hook=list))
    assert [key for key, count in keys.items() if count > 1] == []


def test_a_value_is_never_read_as_a_template_or_translated():
    assert Words("Cause: {detail}").say("zh", detail="{0.__class__}") == "原因：{0.__class__}"
    assert worded(say("Cause: {detail}", detail="Task failed"), "zh") == "原因：Task failed"


def test_a_sentence_is_worded_again_with_all_its_parts():
    text = joined("; ", [say("Cause: {detail}", detail=say("Task failed")), "", "as typed"])
    assert text == "Cause: Task failed; as typed"
    assert worded(str(Refusal(text)), "zh") == "原因：任务失败；as typed"
    assert worded(worded(text, "zh"), "en") == text
