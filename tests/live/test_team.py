"""A round with real agents, under the permissions that taskwarden gives them by default."""

import json
import re
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.agents.openclaw.gateway import Gateway, tool
from tests.live.coders import CODERS
from tests.team.files import write_card

pytestmark = pytest.mark.live

DONE = 'taskwarden team done a --summary "wrote the report"'


def start_team(lab, agent, title):
    remote = lab.root / "tmp" / "remote.git"
    lab.run("git", "init", "-q", "--bare", "-b", "main", remote)
    lab.run("git", "init", "-q")
    lab.run("git", "checkout", "-q", "-B", "main")
    lab.run("git", "remote", "add", "origin", remote)
    lab.configure(f"[team]\nstart_gap = 0\n[team.agents.coder]\n{agent}\n")
    lab.taskwarden("team", "init")
    (lab.project / "agents/coder").mkdir(parents=True)
    (lab.project / "agents/coder/SOUL.md").write_text("I write short reports.")
    write_card(lab.project, "a", title=title, output_docs=["report.md"], payload={"product": "P1"})
    lab.run("git", "add", "-A")
    lab.run("git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit", "-qm", "Start")
    lab.run("git", "push", "-qu", "origin", "main")
    return remote


def assert_round_completes(lab, remote):
    summary = lab.taskwarden("team", "run")
    assert [row["status"] for row in summary["attempts"]] == ["completed"], summary
    log = lab.run("git", "--git-dir", remote, "log", "--format=%s", "--", "report.md").stdout
    assert log == "coder P1: wrote the report\n"
    lab.wait(lambda: lab.alerts, "the owner's notice")
    assert [alert["type"] for alert in lab.alerts] == ["team_completed"]


@pytest.mark.parametrize("kind", [pytest.param("claude-code", marks=pytest.mark.short), *list(CODERS)[1:]])
def test_a_coding_agent_does_a_task_and_reports_it(lab, kind):
    coder = CODERS[kind](lab)
    remote = start_team(lab, f'kind = "{kind}"', "Write the report @@job")
    lab.env["PWD"] = str(lab.project)  # as a shell leaves it

    def write():
        folder = re.search(r"The project is in (/[^ ]*)\.", json.dumps(lab.model.requests[-1]))[1]
        return coder.write(f"{folder}/report.md", "Findings")

    lab.model.scripts["job"] = [write, coder.shell(DONE)]
    assert_round_completes(lab, remote)
    assert lab.model.heard("I write short reports.")


def test_claude_codes_usage_limit_pauses_the_team(lab):
    lab.add_claude()
    del lab.env["ANTHROPIC_API_KEY"]
    lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"
    start_team(lab, 'kind = "claude-code"', "Write the report @@job")
    reset = int(time.time()) + 7200
    limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    error = {"type": "rate_limit_error", "message": "Rate limited"}
    lab.model.scripts["job"] = [{"status": 429, "error": error, "headers": headers}]
    summary = lab.taskwarden("team", "run")
    assert [row["status"] for row in summary["attempts"]] == ["retry"]
    assert 0 <= datetime.fromisoformat(summary["paused_until"]).timestamp() - reset <= 60


@pytest.mark.timeout(900)
def test_an_openclaw_coordinator_hands_a_round_to_the_daemon_whose_agents_report_or_refuse(lab):
    gateway = Gateway(lab, "work")
    lab.env["OPENCLAW_PROFILE"] = "work"
    remote = start_team(lab, 'kind = "openclaw"\nagent_id = "main"', "Write the report @@job")
    lab.taskwarden("team", "add", "Sign the contract @@refusal", "--id=b", "--assign=coder")
    lab.taskwarden("team", "add", "Meet a limit @@limited", "--id=c", "--assign=coder")
    lab.taskwarden("setup", "openclaw")
    gateway.start()

    class Script:
        """The turn has neither our folder nor our environment, so it does what its prompt says."""

        def __getitem__(self, calls):
            prompt = next(text for text in reversed(gateway.prompts) if "@@job" in text)
            report = re.search(r"(?m)^ +(.* done a) --summary", prompt)[1]
            folder = re.search(r"The project is in (.*)\.", prompt)[1]
            command = f'echo Findings > {folder}/report.md && {report} --summary "wrote the report"'
            return [tool("exec", command=command, yieldMs=60_000)][calls]

    gateway.scripts |= {"job": Script(), "refusal": [{"text": "我不能签合同。\n请找法务。"}]}
    gateway.scripts["limited"] = [{"status": 429}] * 20
    skill = json.loads(gateway.openclaw("skills", "info", "team-coordinator", "--json"))
    command = re.search(r"(?m)^\s*(\S.* team) .*\brun\b", Path(skill["filePath"]).read_text())[1]
    reply = lab.root / "tmp" / "reply.json"
    gateway.turn("agent:main:lead", [tool("exec", command=f"{command} run > {reply}", yieldMs=60_000)])

    def told():
        return {alert["task_id"]: alert for alert in lab.alerts if alert["type"].startswith("team_")}

    lab.wait(lambda: len(told()) == 2, lambda: f"both notices: {lab.alerts}", 400)
    assert json.loads(reply.read_text()).items() >= {"handed_over": True, "order": ["a", "b", "c"]}.items()
    log = lab.run("git", "--git-dir", remote, "log", "--format=%s", "--", "report.md").stdout
    assert log == "coder P1: wrote the report\n"
    assert lab.taskwarden("team", "show", "b")["error"].endswith("It said: 我不能签合同。 请找法务。")
    lab.wait(lambda: lab.taskwarden("team", "show", "c")["status"] == "retry", lambda: str(lab.alerts), 400)
    assert "rate limit" in lab.taskwarden("team", "show", "c")["error"]
    assert [alert["type"] for alert in lab.alerts] == ["team_completed", "team_escalation", "rate_limited"]
