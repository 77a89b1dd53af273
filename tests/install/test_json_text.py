import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.install.json_text import changed, without_comments
from tests.support import agent

QWEN = agent("qwen-code").installer()
LINES = (
    "\ufeff// 我的",
    "{",
    '\t"url": "http://a/*b*/", /* why */',
    '\t"hooks": {"Stop": [] // none',
    "\t}",
    "}",
)
KEPT = "\r\n".join(LINES).encode()
VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["//", "/*", '"', "\\", ","]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(VALUES, VALUES, st.sampled_from([None, 1]), st.sampled_from(["", " // , ]", " /* } */"]))
def test_any_change_gives_the_new_document(old, new, indent, comment):
    text = "".join(f"{line}{comment}\n" for line in json.dumps({"x": old}, indent=indent).splitlines())
    assert json.loads(without_comments(changed(text, {"x": new}, "  ", "\n"))) == {"x": new}


@pytest.fixture
def settings(env, tmp_path):
    return Settings(env | {"PATH": "", "QWEN_HOME": str(tmp_path)})


@pytest.mark.parametrize("raw", [KEPT, b"", b"// only a note", b"{}"])
def test_setup_only_adds_to_a_file_and_removal_brings_it_back(settings, tmp_path, raw):
    (file := tmp_path / "settings.json").write_bytes(raw)
    QWEN.install(settings, False)
    written = iter(file.read_bytes())
    assert all(byte in written for byte in raw)
    assert "Stop" in QWEN.hook_file(settings).commands()
    assert b"\r" not in raw or file.read_bytes().count(b"\n") == file.read_bytes().count(b"\r\n")
    QWEN.remove(settings, False)
    assert file.read_bytes() == raw


def test_a_comment_that_was_added_since_survives_removal(settings, tmp_path):
    (file := tmp_path / "settings.json").write_bytes(KEPT)
    QWEN.install(settings, False)
    file.write_bytes(file.read_bytes().replace(b"/* why */", b"/* why not */"))
    QWEN.remove(settings, False)
    left = file.read_text(encoding="utf-8-sig")
    assert ("why not" in left, "// none" in left, "taskwarden" in left) == (True, True, False)
    assert json.loads(without_comments(left)) == {"url": "http://a/*b*/", "hooks": {"Stop": []}}


def test_what_qwen_could_not_read_either_is_left_alone(settings, tmp_path):
    (file := tmp_path / "settings.json").write_text('{"a": 1,}')
    with pytest.raises(Refusal, match="not valid JSON"):
        QWEN.install(settings, False)
    assert file.read_text() == '{"a": 1,}'
