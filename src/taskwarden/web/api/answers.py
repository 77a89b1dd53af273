"""Questions, and what a person says about them and about being told."""

from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from taskwarden.answers import giving, insiders, presence, steering
from taskwarden.config.checker import Duration
from taskwarden.core.errors import Refusal, StoreTrouble, Unavailable, Unfit
from taskwarden.core.questions.question import Action, Answer, Question
from taskwarden.core.record import Record
from taskwarden.formats import question_replies
from taskwarden.messages import answers as messages
from taskwarden.messages.dashboard import NO_QUESTION
from taskwarden.messages.words import say
from taskwarden.text.clean import line
from taskwarden.text.dates import iso
from taskwarden.warden import Warden
from taskwarden.web.api.reports import Conflict
from taskwarden.web.incoming import Incoming
from taskwarden.web.sender import sender_of


class AllowBody(Record):
    pass


class DenyBody(Record):
    text: str = ""


class ChooseBody(Record):
    chosen: list[int | str]


class WriteBody(Record):
    text: str


class SpellBody(Record):
    duration: Duration | None = None


ACTIONS: dict[Action, type[Record]] = {
    "allow": AllowBody,
    "deny": DenyBody,
    "choose": ChooseBody,
    "write": WriteBody,
}


def questions(incoming: Incoming) -> Response:
    warden = incoming.warden
    with suppress(Unavailable):
        giving.look_at_the_desk(warden, giving.listed(warden))
    found = [question_replies.question(one, warden.settings) for one in giving.listed(warden)]
    return JSONResponse({"ok": True, "questions": found})


def answer(incoming: Incoming) -> Response:
    warden, names = incoming.warden, incoming.request.path_params
    if (action := names["verb"]) not in ACTIONS:
        raise HTTPException(404, say("A question takes {verbs}", verbs=", ".join(ACTIONS)))
    body, by = vars(incoming.read(ACTIONS[action])), person(incoming)
    question = _find(warden, names["question_id"])
    chosen = [str(word) for word in body.get("chosen", ())]
    given = Answer(action, body.get("text", ""), chosen, by, "web")
    try:
        return JSONResponse(question_replies.answered(giving.give(warden, question, given)))
    except (StoreTrouble, Unfit):
        raise
    except Refusal as error:
        raise Conflict(error) from None


def person(incoming: Incoming) -> str:
    """The sender's name. They are refused if their process is part of a watched task."""
    sender = sender_of(incoming.request)
    try:
        if sender.pid:
            insiders.require_person(incoming.warden, sender.pid)
    except StoreTrouble:
        raise
    except Refusal as error:
        raise HTTPException(403, str(error)) from None
    return sender.name


def _find(warden: Warden, typed: str) -> Question:
    """Never by its task: a request that is sent again would answer whatever that asks next."""
    found, language = giving.by_id(warden, typed), warden.settings.language
    if not found:
        raise HTTPException(404, NO_QUESTION.say(language, id=line(typed, 80)))
    if len(found) > 1:
        raise Refusal(messages.SEVERAL.say(language, id=typed, ids=", ".join(one.id for one in found)))
    return found[0]


def mute(incoming: Incoming) -> Response:
    return _mute(incoming, incoming.read(SpellBody).duration)


def unmute(incoming: Incoming) -> Response:
    return _mute(incoming, 0)


def _mute(incoming: Incoming, seconds: float | None) -> Response:
    warden = incoming.warden
    task = steering.mute(warden, incoming.whole_task_id(), seconds, sender_of(incoming.request).name)
    until = iso(task.muted_until, warden.settings.zone) if seconds else None
    return JSONResponse({"ok": True, "task_id": task.id, "muted": seconds != 0, "until": until})


def away(incoming: Incoming) -> Response:
    warden, seconds = incoming.warden, incoming.read(SpellBody).duration
    until = presence.away(warden, seconds).away_until
    shown = iso(until, warden.settings.zone) if seconds else None
    return JSONResponse({"ok": True, "away": until > warden.now(), "until": shown})


def back(incoming: Incoming) -> Response:
    presence.back(incoming.warden)
    return JSONResponse({"ok": True, "away": False})
