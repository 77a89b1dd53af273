"""`team plan`, `team list`, a round and the dashboard give one reason for each held task."""

import html
import re
import time

import pytest

from taskwarden.system.processes import current
from taskwarden.team import planning
from taskwarden.team.attempts import pacing
from tests.web.conftest import site as site
from tests.web.conftest import stopping as stopping
from tests.web.conftest import web as web


@pytest.fixture
def warden(clone):
    """The dashboard's."""
    return clone.checkout().warden


def held(reply):
    return {row["task_id"]: row["reason"] for row in reply["held"]}


def test_all_agree_on_what_is_held_and_why(clone, web):
    clone.add("nobody", assigned_to=None)
    clone.add("stranger", assigned_to="coder+stranger")
    clone.add("edited")
    clone.add("gate", title="规模对齐", payload={"product": "P1"}, scheduled_at="2090-01-01")
    clone.add("aligned", title="规模对齐", payload={"product": "P2"})
    clone.add("behind", depends_on="nobody")
    clone.publish()
    clone.change("edited", title="Half typed")
    checkout = clone.checkout()

    def agreed():
        reasons = held(clone.team("plan"))
        assert {row["task_id"]: row["held"] for row in clone.team("list")["tasks"]} == reasons
        page = html.unescape(web.get("/team").text)
        assert dict(re.findall(r'(?s)<li id="task-(.+?)">.*?<p class="why">(.*?)</p>', page)) == reasons
        return reasons

    reasons = agreed()
    assert held(clone.team("run")) == reasons
    words = {"nobody": "nobody is assigned", "stranger": "not under [team.agents]", "edited": "uncommitted"}
    words |= {"gate": "scheduled", "aligned": "depends on gate", "behind": "depends on nobody"}
    assert [name for name, word in words.items() if word not in reasons[name]] == []

    clone.git("checkout", ".")
    pacing.pause(checkout, time.time() + 3600)
    assert "paused by a rate limit" in (reasons := agreed())["edited"]
    assert held(clone.team("run")) == reasons

    clone.git("checkout", "-qb", "idea")
    refusal = clone.team("run", code=1)["error"]
    assert {reason.endswith(refusal) for reason in agreed().values()} == {True}
    assert clone.starts() == []


def test_while_a_round_runs_the_plan_keeps_to_its_order(clone):
    clone.add("released", priority="P0")
    clone.add("queued")
    checkout = clone.checkout()
    planning.share_levels(checkout, current(), {"released": 1, "queued": 0})
    assert planning.plan_folder(clone.root, checkout.warden).as_json()["order"] == ["queued", "released"]
    planning.forget_levels(checkout)
    assert planning.plan_folder(clone.root, checkout.warden).as_json()["order"] == ["released", "queued"]
