import json
import re

import jsonschema
import pytest

from taskwarden.core.errors import Refusal
from taskwarden.team.commands import edits
from taskwarden.team.layout import lay_out


def test_init_overwrites_nothing_and_what_we_write_fits_its_schema(clone):
    folder = clone.root / ".agent-coordination"
    (folder / "README.md").write_text("ours")
    assert lay_out(clone.checkout()) == []
    assert (folder / "README.md").read_text() == "ours"

    options = ("--assign", "coder", "--priority", "p0", "--deadline", "2090年3月1日", "--product", "P2")
    assert clone.team("add", "调研供应商", *options, "--notify", "dingtalk:42")["task_id"] == "001"
    clone.team("run")

    schema, card = json.loads((folder / "task.schema.json").read_text()), clone.shared_card("001")
    assert (card["status"], card["priority"], card["deadline"]) == (
        "completed",
        "P0",
        "2090-03-01T23:59:59+08:00",
    )
    jsonschema.validate(card, schema)
    jsonschema.validate(
        json.loads(re.search(r"(?s)```json(.*?)```", (folder / "SCHEMA.md").read_text())[1]), schema
    )


def test_bad_requests_are_refused_and_change_nothing(clone):
    clone.add("a")
    clone.add("b", depends_on="a")
    clone.add("old", folder="archive", status="completed")
    clone.publish()
    checkout, before = clone.checkout(), clone.git("rev-parse", "HEAD")
    for task_id, values, message in [
        ("x", {"deadline": "明天"}, '"明天"'),
        ("x", {"depends_on": ["nope"]}, "nope not found"),
        ("x", {"title": " "}, "needs a title"),
        ("x", {"description": "use sk-ant-" + "a1B2" * 8}, "holds a secret"),
        ("Task-A", {}, "already exists"),
        ("old", {}, "already exists"),
        ("../x", {}, "not a valid task id"),
    ]:
        with pytest.raises(Refusal, match=message):
            edits.add(checkout, task_id, {"title": "New"} | values)
    with pytest.raises(Refusal, match="dependency cycle: a -> b -> a"):
        edits.edit(checkout, "a", {"depends_on": ["b"]})
    assert (clone.git("rev-parse", "HEAD"), clone.git("status", "--porcelain")) == (before, "")


def test_a_split_rewires_dependents_to_every_part(clone):
    clone.add("first")
    clone.add("big", depends_on="first", priority="P0", output_docs=["all.md"], 备注="保留")
    clone.add("after", dependencies=["task-big", "first"])
    clone.publish()
    parts = clone.team("split", "big", "Collect", "Write up", "--assign", "coder", "--assign", "writer")[
        "parts"
    ]
    assert parts == ["big-1", "big-2"]
    assert clone.shared_card("after")["dependencies"] == ["first", *parts]
    assert clone.shared_card("big")["status"] == "cancelled"
    one, two = map(clone.shared_card, parts)
    assert (one["output_docs"], two["output_docs"]) == ([], ["all.md"])
    assert (two["assigned_to"], two["priority"], two["备注"]) == ("writer", "P0", "保留")
    assert clone.team("plan")["order"] == ["first", *parts, "after"]
