"""Handing a person's answer to our plugin, which posts it to OpenCode as it is."""

import json
from contextlib import suppress

from taskwarden.agents.payload import table, tables
from taskwarden.agents.sessions import messages
from taskwarden.agents.sessions.answering import requests
from taskwarden.agents.sessions.answering.hook import AnswerHook
from taskwarden.core.questions.question import Answer, QuestionKind
from taskwarden.text.clean import Json


class OpenCodeAnswerHook(AnswerHook):
    def hand_over(self, answer: Answer) -> None:
        with suppress(OSError):
            print(json.dumps(reply(self._request, answer)), flush=True)


def reply(request: Json, answer: Answer) -> Json:
    """A refusal with no words would end the turn, as Esc does."""
    reason = answer.text or messages.DENIED.say()
    if requests.kind_of(request) != QuestionKind.CHOICE:
        return {"reply": "once"} if answer.action == "allow" else {"reply": "reject", "message": reason}
    if answer.action == "deny":
        return {"answers": [[reason] for _ in tables(table(request, "tool_input"), "questions")]}
    return {"answers": requests.picked(request, answer)}
