import ast
import re
from string import Formatter

from taskwarden.messages.words import Words
from tests.source import MODULES


def written_out():
    for path, tree in MODULES.items():
        for node in ast.walk(tree):
            is_words = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Words"
            if is_words and all(isinstance(text, ast.Constant) for text in node.args):
                yield f"{path}:{node.lineno}", Words(*(text.value for text in node.args))


def names(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_both_languages_take_the_same_values():
    texts = dict(written_out())
    assert len(texts) > 200
    assert [place for place, words in texts.items() if names(words.en) != names(words.zh)] == []


def test_each_sentence_is_translated():
    sentences = {place: words for place, words in written_out() if re.search(r"[a-z]+ [a-z]+", words.en)}
    assert [place for place, words in sentences.items() if words.zh.isascii()] == []


def test_a_value_is_never_read_as_a_template():
    words = Words("Goal: {goal}", "目标: {goal}")
    assert words.in_each_language(goal="{0.__class__}") == {
        "en": "Goal: {0.__class__}",
        "zh": "目标: {0.__class__}",
    }
