"""What one text or press leads to. Nothing but a pairing code counts unless its sender is paired."""

import re
from typing import cast, get_args

from taskwarden.answers import giving, presence, steering
from taskwarden.core.change import alert_about
from taskwarden.core.effects import OWN_ID, Alert
from taskwarden.core.errors import Refusal, StoreTrouble
from taskwarden.core.questions.question import (
    DIALOGS,
    HANDLE,
    Action,
    Answer,
    Fate,
    Question,
    QuestionKind,
    fate_in_words,
    pick,
)
from taskwarden.core.states import AlertType
from taskwarden.core.task import handle
from taskwarden.messages import answers as messages
from taskwarden.messages.words import joined
from taskwarden.notify import dispatch
from taskwarden.notify.addressing import Addresser, Destination
from taskwarden.notify.chat import pairing, sharing
from taskwarden.notify.chat.base import Chat, Heard
from taskwarden.notify.delivery import Delivery
from taskwarden.store.outbox import new_id
from taskwarden.store.questions import chat_messages, rows
from taskwarden.store.questions.chat_messages import ChatMessage
from taskwarden.store.search import short_ids
from taskwarden.text import chat_orders
from taskwarden.text.chat_orders import Order
from taskwarden.text.clean import clean, line
from taskwarden.text.durations import parse_duration, span
from taskwarden.text.recipients import Recipient
from taskwarden.text.since import start_of_day
from taskwarden.usage.budgets import limits
from taskwarden.warden import Warden

# A service may hold a text for hours, as while the laptop sleeps, and by then it may no longer be meant.
OLDEST = 900
_ACTIONS: tuple[Action, ...] = get_args(Action)
_VERBS: tuple[steering.Verb, ...] = get_args(steering.Verb)
_YES_OR_NO = (QuestionKind.PERMISSION, QuestionKind.PLAN)
_MOST_SHOWN = 5


def code_in(heard: Heard) -> str:
    order = chat_orders.read(heard.text)
    return order.after_verb if order.verb == "pair" else order.text[:40]


def act(warden: Warden, heard: Heard) -> str:
    """Returns what its sender is to be told, if anything. Raises only StoreTrouble."""
    home, now = warden.settings.home, warden.now()
    if pairing.accepts(home, code_in(heard), now):
        newcomer = pairing.Person(heard.service, heard.sender, heard.account, line(heard.name, 60), now)
        return messages.PAIRED.say() if pairing.redeem(home, code_in(heard), newcomer) else ""
    if not (person := pairing.find(home, heard.service, heard.sender)):
        return ""
    if now - heard.at > OLDEST:
        said = line(clean(heard.text, 200), 200)
        return messages.LATE.say(span=span(now - heard.at), text=said)
    try:
        return _Speaker(warden, heard, person).act()
    except StoreTrouble:
        raise
    except Refusal as error:
        return str(error)


class _Speaker:
    def __init__(self, warden: Warden, heard: Heard, person: pairing.Person) -> None:
        self._warden, self._db, self._heard, self._by = warden, warden.db, heard, str(person)
        self._to = Recipient(heard.service, heard.sender, heard.account)
        self._channel = Addresser(warden.settings).personal(self._to)
        self._prefix = (
            sharing.prefix(warden.settings, self._channel) if isinstance(self._channel, Chat) else ""
        )

    def act(self) -> str:
        if self._heard.pressed:
            return self._press()
        order = chat_orders.read(self._heard.text)
        if len(order.id) >= HANDLE and order.verb in ("", *_ACTIONS) and giving.by_id(self._warden, order.id):
            return self._answer(giving.find(self._warden, order.id), order.verb, order.after_id)
        quoted = chat_messages.by_id(self._db, self._heard.service, self._heard.quoted)
        sent = next((one for one in quoted if self._is_here(one)), None)
        task_id = self._task_named(order)
        # In a reply to a question, "cancel deploy" is meant for the agent that asked.
        if order.verb in _VERBS and task_id and (not (sent and sent.question_id) or task_id == sent.task_id):
            return steering.steer(self._warden, task_id, order.verb, self._by, order.after_id)
        return self._about(sent, order) if sent else self._general(order)

    def _task_named(self, order: Order) -> str:
        """By its id or its handle. In a sentence, any word might be a prefix."""
        if order.verb == "raise" and order.id.lower() == limits.TODAY:
            return OWN_ID
        found = (
            short_ids.complete(self._db, order.id, self._warden.settings.language)
            if order.verb in _VERBS and order.id
            else ""
        )
        return found if order.id in (found, handle(found)) else ""

    def _is_here(self, sent: ChatMessage) -> bool:
        return sent.service == self._heard.service and sent.address in (self._heard.sender, self._heard.chat)

    def _press(self) -> str:
        token, _, button = self._heard.pressed.partition(":")
        verb, _, number = button.partition(":")
        sent, settings = (
            chat_messages.by_token(self._db, clean(token, 64, by_randomness=False)),
            self._warden.settings,
        )
        if not sent or sent.service != self._heard.service:
            raise Refusal(messages.STALE.say())
        # A person has several kinds of id, so only one that we know to be someone else's tells against them.
        foreign = not self._is_here(sent) and pairing.find(settings.home, sent.service, sent.address)
        if foreign or self._warden.now() - sent.created_at > settings.general.question_lifetime:
            raise Refusal(messages.STALE.say())
        if verb in _VERBS:
            return self._steer_once(sent, verb, "")
        if verb not in ("allow", "deny", "choose") or not (question := rows.get(self._db, sent.question_id)):
            raise Refusal(messages.STALE.say())
        # A label may itself be a number, so the button's place is turned into its label first.
        chosen = (
            question.labels[int(number) - 1 : int(number)] if number.isdecimal() and len(number) < 3 else []
        )
        self._give(question, Answer(cast(Action, verb), chosen=chosen), [sent])
        return ""  # the card shows it

    def _steer_once(self, sent: ChatMessage, verb: steering.Verb, rest: str) -> str:
        """A message from before the person's latest request is about other work."""
        if sent.task_id == OWN_ID:  # today's budget
            began_at = start_of_day(self._warden.now(), self._warden.settings.zone)
        else:
            task = self._warden.get(sent.task_id)
            # A prompt to a stopped session is refused, and so is no other work.
            began_at = task.created_at if verb == "raise" else max(task.requested_at, task.created_at)
        outdated = began_at > sent.created_at
        if outdated or (self._heard.pressed and not chat_messages.spend(self._db, sent.token, verb)):
            raise Refusal(messages.STALE.say())
        return steering.steer(self._warden, sent.task_id, verb, self._by, rest)

    def _about(self, sent: ChatMessage, order: Order) -> str:
        """To a question, "cancel" or "继续" may well be the answer. Only "mute" cannot be."""
        question = rows.get(self._db, sent.question_id)
        mutes = order.verb == "mute" and re.fullmatch(r"(?:\d[\w. ]{0,8})?", order.after_verb)
        if order.verb in _VERBS and (mutes or not question):
            return self._steer_once(sent, order.verb, order.after_verb)
        return self._answer(question, "", order.text) if question else self._general(order)

    def _answer(self, question: Question, verb: str, text: str) -> str:
        if not verb:
            verb, text = _meaning(question, text)
        # "Yes, but first…" is no yes, and "ok" must not send a plan back.
        if not verb or (verb == "allow" and text.strip("!！.。")):
            forms = (messages.FORMS[action].say(id=question.handle) for action in question.actions)
            lines = (joined("", (self._prefix, form)) for form in forms)
            raise Refusal(joined("\n", [messages.UNCLEAR.say(), *lines]))
        about = chat_messages.about(self._db, question.task_id, question.id)
        answer = Answer(cast(Action, verb), text, _labels(question, text))
        return self._give(question, answer, list(filter(self._is_here, about)))

    def _give(self, question: Question, answer: Answer, shown: list[ChatMessage]) -> str:
        warden = self._warden
        may_allow = question.fate_at(warden.now()) == Fate.OPEN and "allow" in question.actions
        if answer.action == "allow" and may_allow and not any(one.whole for one in shown):
            command = f"{self._prefix}questions {question.handle}"
            raise Refusal(
                (messages.NOT_WHOLE if shown else messages.NOT_SHOWN).say(id=question.handle, command=command)
            )
        answered = giving.give(warden, question, answer._replace(by=self._by, via=self._heard.service))
        presence.on_the_phone(warden)
        return joined(": ", (question.handle, line(fate_in_words(answered, warden.now()), 300)))

    def _general(self, order: Order) -> str:
        warden = self._warden
        if order.verb == "away" and (not order.id or order.id[0].isdecimal()):
            presence.away(warden, parse_duration(order.after_verb) if order.after_verb else None)
            return messages.AWAY.say()
        if order.verb == "back" and not order.after_verb:
            presence.back(warden)
            return messages.BACK.say()
        if order.verb == "questions" and order.after_verb == order.id:
            return self._show([giving.find(warden, order.id)] if order.id else giving.listed(warden))
        return messages.HELP.say(p=self._prefix)

    def _show(self, questions: list[Question]) -> str:
        if not questions or not self._channel:
            return messages.NOTHING_OPEN.say()
        with self._warden.ledger() as ledger:
            for question in questions[-_MOST_SHOWN:]:
                delivery = Delivery(self._alert_of(question), origin=new_id())
                dispatch.queue(ledger.outbox, Destination(self._channel.name, self._to), delivery)
            ledger.lanes.add(self._channel.name)
        return ""

    def _alert_of(self, question: Question) -> Alert:
        now = self._warden.now()
        if question.alert:
            return Alert(**question.alert)._replace(at=now)
        type = AlertType.NEEDS_INPUT if question.kind in DIALOGS else AlertType.FINISHED
        alert = alert_about(self._warden.get(question.task_id), type, now)
        return alert._replace(elapsed=now - question.asked_at, extra={**alert.extra, "question": question.id})


def _meaning(question: Question, text: str) -> tuple[str, str]:
    """The action and its text, for what follows only an id or a quote. No action if it is unclear."""
    order = chat_orders.read(text)
    if question.kind in _YES_OR_NO:
        return (order.verb, order.after_verb) if order.verb in _ACTIONS else ("", "")
    for options in (text, order.after_verb if order.verb == "choose" else ""):
        if pick(question.choices, _labels(question, options)):
            return "choose", options
    refuses = (
        order.verb == "deny" and "deny" in question.actions and not order.after_verb and text.lower() != "no"
    )
    return ("deny", "") if refuses else ("write", text)


def _labels(question: Question, text: str) -> list[str]:
    """A label may hold a comma."""
    return [text] if pick(question.choices, [text]) else chat_orders.numbers_or_labels(text)
