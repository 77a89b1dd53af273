import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskwarden.config.settings import GeneralSettings, Settings
from taskwarden.core.errors import Refusal
from tests import manual
from tests.support import write_config

KEYS = list(GeneralSettings._fields) + [
    f"{name}.{key}" for top in manual.TABLES for name, values in manual.tables(top) for key in values
]
SCALARS = st.text(st.characters(max_codepoint=0xD7FF)).map(json.dumps) | st.sampled_from(
    [
        "0",
        "-1",
        "1.5",
        "nan",
        "inf",
        "1e308",
        "9" * 30,
        "true",
        "2027-01-01",
        "07:30:00",
        '""',
        '"+99"',
        '"\\u0000"',
    ]
)
VALUES = st.recursive(
    SCALARS, lambda inner: inner.map("[{}]".format) | inner.map("{{a = {}}}".format), max_leaves=3
)


@settings(max_examples=1500)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_for_any_key_is_read_or_refused_by_name(env, key, value):
    write_config(env, f"{key} = {value}")
    refusal = ""
    try:
        assert Settings(env).policy
    except Refusal as error:
        refusal = str(error)
    assert not refusal or key in refusal or "not valid TOML" in refusal


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("language = “zh”", "LEFT DOUBLE QUOTATION MARK"),
        ('autostart = true\r\nlanguage ＝ "zh"', "FULLWIDTH EQUALS SIGN"),
        ('language =\u00a0"zh"', "NO-BREAK SPACE"),
        ("【notify】", "LEFT BLACK LENTICULAR BRACKET"),
    ],
)
def test_a_character_that_only_looks_right_is_named(env, text, name):
    write_config(env, text)
    with pytest.raises(Refusal, match=name):
        Settings(env)
