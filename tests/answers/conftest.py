import os

import pytest

from taskwarden.answers import giving
from taskwarden.core.questions.question import Answer
from taskwarden.store.questions import rows
from taskwarden.system import processes
from tests.agents.conftest import Agent
from tests.answers.hooked import Hooked


class Asker(Agent):
    """On the test's clock. This process stands for the hook that waits."""

    def ask(self, tool_input="touch x", tool="Bash", *, waits=True, **fields):
        tool_input = {"command": tool_input} if isinstance(tool_input, str) else tool_input
        self.send("PermissionRequest", tool_name=tool, tool_input=tool_input, **fields)
        question = rows.latest(self.warden.db, self.id)
        if waits:
            rows.save(self.warden.db, question := question._replace(waiter=processes.identify(os.getpid())))
        return question

    def answer(self, question, action, text="", *chosen):
        return giving.give(self.warden, question, Answer(action, text, chosen, "ada", "terminal"))

    def stored(self, question):
        return rows.get(self.warden.db, question.id)

    def work(self, seconds):
        """A turn that long, with no stall in it."""
        for n in range(seconds // 60):
            self.wait(60)
            self.call(f"step {self.clock()} {n}")


@pytest.fixture
def claude(warden, clock):
    return Asker(warden, clock, "claude-code", CLAUDE_CODE_ENTRYPOINT="cli")


@pytest.fixture
def hooked(env):
    made = []
    yield lambda *args, **more: made.append(Hooked(env, *args, **more)) or made[-1]
    for session in made:
        session.close()


def choice(*questions, several=False):
    """AskUserQuestion's input, from "question: label label" texts."""
    parts = (question.partition(": ") for question in questions)
    return {
        "questions": [
            {"question": text, "multiSelect": several, "options": [{"label": one} for one in labels.split()]}
            for text, _, labels in parts
        ]
    }
