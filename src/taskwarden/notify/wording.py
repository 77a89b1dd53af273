"""Turning alerts into a message that one channel can carry.

An alert of a type that has no text here reads as a general notice. Its sender can word it instead, with
`title`, `text` and `advice` in `Alert.extra`, each a sentence or any text, and give it a `tone`.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import get_args

from taskwarden.core.effects import OWN_ID, Alert
from taskwarden.core.questions.question import Question, QuestionKind
from taskwarden.core.states import AlertType
from taskwarden.core.task import handle
from taskwarden.messages import alerts, answers, spending
from taskwarden.messages.alerts import Tone
from taskwarden.messages.places import where
from taskwarden.messages.words import Language, Words, worded
from taskwarden.notify.channel import Channel
from taskwarden.notify.chat.offer import Offer
from taskwarden.notify.delivery import Delivery
from taskwarden.notify.escape import escape, shorten
from taskwarden.notify.message import Message
from taskwarden.text.clean import line, plain
from taskwarden.text.dates import iso
from taskwarden.text.durations import span
from taskwarden.text.secrets import mask
from taskwarden.text.telling import telling_line

# Robots that filter by keyword can be given this one.
_SIGN = "[taskwarden]"
_MAX_MENTIONS = 50
_MAX_DETAIL, _MAX_REPLY = 1500, 3000
_TONES: tuple[Tone, ...] = get_args(Tone)


@dataclass(frozen=True)
class Writer:
    channel: Channel
    language: Language
    zone: tzinfo | None
    host: str = ""  # this machine, where the store has no other

    def message(self, key: str, batch: Sequence[Delivery], offer: Offer | None = None) -> Message:
        """One alert in full, or several as a digest."""
        message = self._draft(key, batch, offer)
        # The title and the command to run next are kept; the body gives way.
        body = shorten(message.body, lambda body: self._fits(replace(message, body=body)))
        return replace(message, body=body)

    def shows_whole(self, delivery: Delivery, offer: Offer) -> bool:
        """Whether all of the offer's question fits into a message."""
        question = offer.question
        if not question or delivery.minimal or len(question.text) > self.channel.max_bytes:
            return False
        if question.kind == QuestionKind.REPLY and len(question.text) > _MAX_REPLY:
            return False
        return self._fits(self._draft("", [delivery], offer._replace(whole=True)))

    def capacity(self, batch: Sequence[Delivery]) -> int:
        """How many of these, from the first, fit into one digest whole. At least one."""
        room = self.channel.max_bytes - self.channel.weigh(
            f"{self._digest_title(batch)}\n{self._digest_advice}"
        )
        people = set()
        for count, delivery in enumerate(batch):
            room -= self.channel.weigh(self._escape(self._entry(delivery)) + "\n")
            people.add(delivery.to)
            if room < 0 or len(people) > _MAX_MENTIONS:
                return max(count, 1)
        return len(batch)

    def _fits(self, message: Message) -> bool:
        return self.channel.weigh(message.text) <= self.channel.max_bytes

    def _draft(self, key: str, batch: Sequence[Delivery], offer: Offer | None) -> Message:
        first, alert = batch[0], batch[0].alert
        question = offer and offer.question
        if len(batch) > 1:
            title, advice = self._digest_title(batch), self._digest_advice
            body = "\n".join(map(self._entry, batch))
        else:
            goal = "" if first.minimal else line(self._work(alert), 80)
            heading = self._title(first, question)
            title = f"{_SIGN} {self._field(heading, goal) or heading}"
            body, offered = self._body(first, offer), offer.words(self.language) if offer else ""
            usual = self._advice(first) if not question or question.checkout else ""
            advice = "\n".join(filter(None, (usual, offered)))
        if first.minimal and self.channel.merges:
            # Plain text on Feishu has live tags, unlike its cards.
            title, body, advice = (escape(part, markup=True) for part in (title, body, advice))
        return Message(
            key,
            self._escape(title),
            self._escape(body),
            shorten(
                self._escape(advice), lambda text: self.channel.weigh(text) <= self.channel.max_bytes // 2
            ),
            tone=min(map(_tone, batch), key=_TONES.index),
            to=tuple(dict.fromkeys(delivery.to for delivery in batch if delivery.to)),
            facts={
                "type": alert.type,
                "task_id": alert.task_id,
                "goal": self._worded(alert.goal),
                "agent": alert.agent,
                "created_at": iso(alert.at, self.zone),
            }
            | ({"question_id": question.id} if question else {})
            | ({"cost_usd": offer.spend.cost_usd} if offer and offer.spend else {}),
            minimal=first.minimal,
            buttons=offer.buttons(self.language) if offer else (),
        )

    def _title(self, delivery: Delivery, question: Question | None = None) -> str:
        alert = delivery.alert
        asks = alert.type == AlertType.FINISHED and question and not question.optional
        usual = (alerts.ASKS if asks else _kind(delivery).title).say(
            self.language, type=line(alert.type.replace("_", " "), 40)
        )
        title, stage = (
            line(self._own(alert, "title"), 80) or usual,
            alerts.STAGES.get(str(alert.extra.get("stage"))),
        )
        return stage.say(self.language, title=title) if stage else title

    def _body(self, delivery: Delivery, offer: Offer | None) -> str:
        alert, kind = delivery.alert, _kind(delivery)
        news = (alerts.STILL_WAITS if "stage" in alert.extra else kind.news).say(
            self.language, elapsed=span(alert.elapsed, self.language)
        )
        agent = f" ({line(alert.agent, 40)})" if alert.agent and not delivery.minimal else ""
        task_id = (
            ""
            if alert.type == AlertType.TEST or (alert.task_id == OWN_ID and not alert.goal)
            else line(alert.task_id, 200)
        )
        task = self._field(alerts.TASK.say(self.language), task_id and task_id + agent)
        if delivery.minimal:
            return "\n".join(filter(None, (news, task, alerts.WITHHELD.say(self.language))))
        own, detail = self._own(alert, "text"), self._worded(alert.detail)
        asked = ""
        if offer and (question := offer.question) and not question.checkout:
            asked = self._excerpt(
                question.text, None if offer.whole else min(_MAX_REPLY, self.channel.max_bytes // 6)
            )
        related = alerts.RELATED.say(self.language, count=len(alert.related))
        meant_for = "" if delivery.meant_for == str(delivery.to) else delivery.meant_for
        lines = (
            own or news,
            self._field(kind.detail.say(self.language), cause := line(self._cause(alert), 300)),
            self._field(alerts.WHERE.say(self.language), self._where(alert)),
            task,
            self._field(
                alerts.STEPS.say(self.language),
                f"{alert.steps_done}/{alert.steps_total}" if alert.steps_total else "",
            ),
            self._field(alerts.LAST_STEP.say(self.language), line(alert.last_step, 120)),
            self._field(alerts.LAST_TOOL.say(self.language), "" if asked else line(alert.last_tool, 120)),
            self._field(
                alerts.RESETS.say(self.language),
                self._time(alert.until) if alert.type == AlertType.RATE_LIMITED else "",
            ),
            self._field(spending.COST.say(self.language), self._cost(offer)),
            self._field(alerts.TIME.say(self.language), self._time(alert.at)),
            self._field(alerts.MEANT_FOR.say(self.language), line(meant_for, 120)),
            self._field(
                (Words("Output") if cause else kind.detail).say(self.language),
                asked or ("" if detail in own else self._excerpt(detail.removeprefix(own))),
            ),
            self._field(related, ", ".join(line(task_id, 200) for task_id in alert.related)),
        )
        return "\n".join(filter(None, lines))

    def _advice(self, delivery: Delivery) -> str:
        alert, kind = delivery.alert, _kind(delivery)
        if not delivery.minimal and (own := self._own(alert, "advice")):
            return own
        if kind.command == "doctor":
            words = ["doctor"]
        elif alert.task_id:
            words = [kind.command, *["--"][: alert.task_id.startswith("-")], handle(alert.task_id)]
        else:
            words = ["list"]
        return self._field(kind.advice.say(self.language), plain(shlex.join(["taskwarden", *words])))

    def _entry(self, delivery: Delivery) -> str:
        """An alert as one line of a digest."""
        alert = delivery.alert
        parts = [self._title(delivery), line(alert.task_id, 200)]
        if alert.elapsed:
            parts.append(span(alert.elapsed, self.language))
        if not delivery.minimal:
            own, detail = line(self._own(alert, "text"), 300), self._worded(alert.detail)
            parts += [
                line(str(_place(alert).get("project", "")), 40),
                line(self._work(alert), 40),
                own or line(self._cause(alert) or detail or alert.last_step or alert.last_tool, 80),
            ]
        return "• " + " | ".join(filter(None, parts))

    def _digest_title(self, batch: Sequence[Delivery]) -> str:
        return f"{_SIGN} {alerts.DIGEST.say(self.language, count=len(batch))}"

    @property
    def _digest_advice(self) -> str:
        return alerts.DIGEST_ADVICE.say(self.language)

    def _cost(self, offer: Offer | None) -> str:
        if not (spend := offer and offer.spend):
            return ""
        unknown = f" ({spending.NO_PRICE.say(self.language)})" if spend.cost_usd is None else ""
        return spend.brief() + unknown

    def _cause(self, alert: Alert) -> str:
        """The line that explains a failure, unless its detail begins with that."""
        detail = self._worded(alert.detail)
        found = telling_line(detail) if alert.type == AlertType.FAILED else ""
        return "" if line(detail, 700).startswith(found) else found

    def _where(self, alert: Alert) -> str:
        return "" if alert.type == AlertType.TEST else where(_place(alert), self.language, self.host)

    def _excerpt(self, detail: str, limit: int | None = _MAX_DETAIL) -> str:
        """Both ends of a long text, indented so that no line of it passes for one of ours."""
        text = plain(self._worded(detail)).strip()
        if limit and len(text) > limit:
            gap = answers.LEFT_OUT.say(self.language, count=len(text) - limit)
            text = f"{text[: limit // 3]}\n{gap}\n{text[limit // 3 - limit :]}"
        return "\n  ".join(text.splitlines())

    def _own(self, alert: Alert, key: str) -> str:
        text = alert.extra.get(key)
        if isinstance(text, Mapping):  # as earlier releases stored it, in each language
            text = text.get(self.language) or next(iter(text.values()), "")
        return mask(plain(self._worded(text))).strip() if isinstance(text, str) else ""

    def _worded(self, text: str) -> str:
        return worded(text, self.language)

    def _work(self, alert: Alert) -> str:
        """A session's goal is only its first prompt."""
        return self._worded(str(_place(alert).get("request") or alert.goal))

    def _field(self, label: str, value: str) -> str:
        return value and alerts.FIELD.say(self.language, label=label, value=value)

    def _time(self, at: float | None) -> str:
        return datetime.fromisoformat(iso(at, self.zone)).isoformat(" ", "seconds") if at else ""

    def _escape(self, text: str) -> str:
        return escape(text, markup=self.channel.markup)


def _kind(delivery: Delivery) -> alerts.AlertText:
    return alerts.FOLDED if delivery.folded else alerts.TEXTS.get(delivery.alert.type, alerts.OTHER)


def _tone(delivery: Delivery) -> Tone:
    return next((tone for tone in _TONES if tone == delivery.alert.extra.get("tone")), _kind(delivery).tone)


def _place(alert: Alert) -> Mapping[str, str]:
    place = alert.extra.get("place")
    return place if isinstance(place, Mapping) else {}
