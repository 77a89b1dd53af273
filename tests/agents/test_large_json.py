import json
import random

import pytest

from taskwarden.agents import large_json
from taskwarden.agents.payload import parse
from taskwarden.agents.sessions.answering import requests
from taskwarden.text.clean import clean
from taskwarden.text.volatile import steady_hash

PARTS = ["word ", "\n", '"', "\\", "\\u", "日志", "🎉", "\x01"]


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_a_long_text_is_stored_as_if_it_had_been_read_whole(ensure_ascii):
    chance = random.Random(1)
    for size in range(12_000, 12_040):
        text = "".join(chance.choices(PARTS, k=20_000))
        data = json.dumps({"id": 7, "parts": [{"text": text}, None]}, ensure_ascii=ensure_ascii).encode()
        value = large_json.shortened(memoryview(b"\xef\xbb\xbf" + data), size)
        short = value["parts"][0].pop("text")
        assert value == {"id": 7, "parts": [{}, None]}
        assert len(short) < len(text) / 2
        assert clean(short, 500) == clean(text, 500)
        assert text[-200:] in short


def huge(**fields):
    return parse(json.dumps({"tool_name": "Bash"} | fields).encode())


def test_results_that_differ_in_the_middle_stay_different():
    half = "line\n" * 400_000
    assert len({steady_hash(huge(result=half + middle + half)["result"]) for middle in "aab"}) == 2


@pytest.mark.parametrize(
    "given", [{"command": "数" * 900_000}, {"items": list(range(900_000))}, dict.fromkeys(range(400_000))]
)
def test_a_shortened_request_never_passes_for_a_whole_one(given):
    assert requests.question_of(huge(tool_input=given), "t", 0).hides == "cut"


def test_a_long_list_keeps_its_first_items():
    calls = huge(calls=[{"id": n, "output": "x" * 9000} for n in range(500)])["calls"]
    assert [call["id"] for call in calls[:-1]] == list(range(200))


def test_what_only_the_slower_parser_takes_and_what_none_does():
    assert huge(result="x" * 4_000_000, name="half \ud83d")["name"] == "half \ud83d"
    assert parse(b'{"result": "' + b"x" * 4_000_000) == {}
    assert parse(b"[" * 4_000_000) == {}
