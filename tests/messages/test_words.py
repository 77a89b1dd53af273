import ast
import json
import re
from collections import Counter
from string import Formatter

from taskwarden.core.errors import Refusal
from taskwarden.messages.catalog import chinese
from taskwarden.messages.words import Words, joined, say, worded
from tests.source import MODULES, PACKAGE

PAGES = "".join(path.read_text("utf-8") for path in PACKAGE.glob("web/templates/*.html"))


def templates():
    yield from re.findall(r'\bt\(\s*"([^"]+)"', PAGES)
    for tree in MODULES.values():
        for node in ast.walk(tree):
            is_ours = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Words", "say")
            if is_ours and node.args and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def names(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def has_words(template):
    return re.search("[A-Za-z]{2}", "".join(text for text, *_ in Formatter().parse(template)))


def test_each_sentence_is_translated():
    found = set(templates())
    assert len(found) > 600
    assert sorted(filter(has_words, found - chinese().keys())) == []
    assert [key for key in found if re.search("[a-z]+ [a-z]+", key) and chinese().get(key) == key] == []


def test_both_languages_take_the_same_values():
    assert [key for key in templates() if names(key) != names(chinese().get(key, key))] == []


def test_no_translation_is_left_over_or_given_twice():
    constants = (node for tree in MODULES.values() for node in ast.walk(tree))
    written = {node.value for node in constants if isinstance(node, ast.Constant)}
    assert [key for key in chinese() if key not in written and f'"{key}"' not in PAGES] == []
    files = (path.read_text("utf-8") for path in PACKAGE.rglob("zh.json"))
    keys = Counter(key for text in files for key, _ in json.loads(text, object_pairs_hook=list))
    assert [key for key, count in keys.items() if count > 1] == []


def test_a_value_is_never_read_as_a_template_or_translated():
    assert Words("Cause: {detail}").in_each_language(detail="{0.__class__}") == {
        "en": "Cause: {0.__class__}",
        "zh": "原因：{0.__class__}",
    }
    assert worded(say("Cause: {detail}", detail="Task failed"), "zh") == "原因：Task failed"


def test_a_sentence_is_worded_again_with_all_its_parts():
    text = joined("; ", [say("Cause: {detail}", detail=say("Task failed")), "", "as typed"])
    assert text == "Cause: Task failed; as typed"
    assert worded(str(Refusal(text)), "zh") == "原因：任务失败；as typed"
    assert worded(worded(text, "zh"), "en") == text
