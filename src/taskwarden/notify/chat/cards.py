"""A message about one task or question: what it offers, and rewriting it once that is settled."""

from collections.abc import Mapping

from taskwarden.core.effects import CARDS
from taskwarden.core.questions.question import Fate, Question, fate_in_words
from taskwarden.core.states import AlertType, State
from taskwarden.core.task import Task, handle
from taskwarden.messages.words import worded
from taskwarden.notify.channel import Channel, Delayed
from taskwarden.notify.chat import pairing, sharing
from taskwarden.notify.chat.base import Chat
from taskwarden.notify.chat.offer import Offer
from taskwarden.notify.delivery import Delivery
from taskwarden.notify.escape import escape
from taskwarden.notify.message import Message
from taskwarden.notify.trying import attempt
from taskwarden.store.ledger import Ledger
from taskwarden.store.questions import chat_messages, rows
from taskwarden.store.questions.chat_messages import ChatMessage
from taskwarden.store.search.index import load_readable
from taskwarden.text.clean import cut, plain
from taskwarden.usage import totals
from taskwarden.wake import now as waking
from taskwarden.warden import Warden

_KEPT_BODY, _KEPT_OUTCOME = 2000, 500
_TRIES = 8


def offer(ledger: Ledger, channel: Channel, key: str, delivery: Delivery, now: float) -> Offer:
    db, alert, home = ledger.db, delivery.alert, ledger.settings.home
    question = rows.get(db, key_of) if isinstance(key_of := alert.extra.get("question"), str) else None
    plain_offer = Offer(now, question and rows.as_it_stands(question, ledger.host))
    plain_offer = plain_offer._replace(spend=totals.of_task(db, alert.task_id))
    if not (isinstance(channel, Chat) and delivery.to and pairing.people(home, delivery.to.service)):
        paired = pairing.people(home) if question else []
        return plain_offer._replace(other_chat=paired[0].service if paired else "")
    task = load_readable(db, alert.task_id)
    verbs = _verbs(ledger, task) if task and alert.type != AlertType.RECOVERED else ()
    raises = str(alert.extra.get("raises", ""))  # the name of a budget
    verbs = ("raise", *verbs) if raises else verbs
    if not (question or verbs):
        return plain_offer
    prefix = sharing.prefix(ledger.settings, channel)
    return plain_offer._replace(
        verbs=verbs,
        task=raises or handle(alert.task_id),
        token=chat_messages.token_for(db, alert.task_id, key),
        has_buttons=channel.has_cards and not (prefix or delivery.minimal),
        prefix=prefix,
    )


def _verbs(ledger: Ledger, task: Task) -> tuple[str, ...]:
    wake = ("wake",) if waking.is_possible(ledger, task) else ()
    pause = "resume" if task.state == State.PAUSED else "pause"
    return (*wake, pause, "cancel", "mute") if task.running else wake


def note(ledger: Ledger, channel: Channel, message: Message, made: Offer) -> None:
    """Before it leaves, since a press may come before the service has answered us."""
    sent = ChatMessage(
        made.token,
        message.key,
        channel.name,
        *message.to[0],
        task_id=message.facts["task_id"],
        question_id=made.question.id if made.question else "",
        whole=int(made.whole),
        title=message.title,
        body=cut(message.body, _KEPT_BODY),
        message_id=None,
        used="",
        created_at=made.now,
    )
    chat_messages.put(ledger.db, sent)


def arrived(ledger: Ledger, made: Offer, message_id: str) -> None:
    chat_messages.accepted(ledger.db, made.token, message_id)
    if made.question and (now := rows.get(ledger.db, made.question.id)) and now.fate != made.question.fate:
        ledger.queue(CARDS, now.task_id, "card", {}, target=now.id)  # it was settled on the way


def step(warden: Warden, channels: Mapping[str, Channel], task_id: str | None) -> float | None:
    """The lane worker. Each card is written as its question now stands, so a repeat does no harm."""
    outbox = warden.outbox
    for row in outbox.claim(CARDS, task_id=task_id):
        question = rows.get(warden.db, row.target)
        failure = question and _rewrite_all(warden, channels, question)
        if isinstance(failure, Delayed) and row.attempts < _TRIES:
            outbox.retry(row, str(failure), failure.after or None)
        else:
            outbox.finish(row, "sent", str(failure or ""))
        return 0
    return None


def _rewrite_all(warden: Warden, channels: Mapping[str, Channel], question: Question) -> Exception | None:
    now = warden.now()
    if question.fate_at(now) != Fate.OPEN:
        outcome = fate_in_words(question, now)
    elif question.obstacle:
        outcome = question.obstacle.say()
    else:
        return None
    failures = [
        _rewrite(chat, sent, question, cut(plain(worded(outcome, chat.language)), _KEPT_OUTCOME))
        for sent in chat_messages.about(warden.db, question.task_id, question.id)
        if isinstance(chat := channels.get(sent.channel), Chat)
    ]
    return max(filter(None, failures), key=lambda failure: isinstance(failure, Delayed), default=None)


def _rewrite(chat: Chat, sent: ChatMessage, question: Question, outcome: str) -> Exception | None:
    key = f"{sent.token[:16]}{question.fate}"
    message = Message(key, sent.title, sent.body, escape(outcome, markup=chat.markup), to=(sent.to,))
    if (
        chat.has_cards
        and sent.message_id
        and (failure := attempt(chat, lambda: chat.rewrite(str(sent.message_id), message)))
    ):
        return failure
    # An edit makes no phone ring, and whoever denied it must hear that it ran.
    return attempt(chat, lambda: chat.send(message)) if question.fate == Fate.OVERTAKEN else None
