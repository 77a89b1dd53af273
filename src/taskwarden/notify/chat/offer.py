"""What a message offers a person to do from where they read it, as words and as buttons."""

from collections.abc import Sequence
from typing import NamedTuple

from taskwarden.core.questions.question import Fate, Question, QuestionKind, fate_in_words
from taskwarden.messages import answers as messages
from taskwarden.messages.words import Language, Words, worded
from taskwarden.notify.message import Button
from taskwarden.text.clean import line
from taskwarden.usage.totals import Spend

_OPTIONS = {"allow": "--allow", "deny": "--deny", "write": '--text "…"'}
_CHOOSE = Words("--choose NUMBER")
_MOST_BUTTONS = 8


class Offer(NamedTuple):
    now: float
    question: Question | None = None
    whole: bool = False  # the message shows all of it
    verbs: tuple[str, ...] = ()  # what can be done to the task
    task: str = ""  # its handle
    spend: Spend | None = None  # the task's, as it stands when the message leaves
    # Where someone is paired on this chat:
    token: str = ""
    has_buttons: bool = False
    prefix: str = ""
    # Where nobody is:
    other_chat: str = ""  # a service on which someone is

    @property
    def actions(self) -> list[str]:
        question = self.question
        if not question or question.fate_at(self.now) != Fate.OPEN or question.obstacle:
            return []
        return [action for action in question.actions if action != "allow" or self.whole or not self.token]

    def words(self, language: Language) -> str:
        """Empty if there is nothing to add to the usual advice."""
        lines = self._on_question(self.question, language) if self.question else []
        if self.token and self.verbs and not self.has_buttons:
            verbs = [messages.VERBS[verb].say(language).lower() for verb in self.verbs]
            example = f"{self.prefix}{verbs[0]} {self.task}"
            lines.append(
                messages.TASK_FORMS.say(language, verbs=" / ".join(verbs), id=self.task, example=example)
            )
        return "\n".join(lines)

    def _on_question(self, question: Question, language: Language) -> list[str]:
        if question.fate_at(self.now) != Fate.OPEN:
            return [line(fate_in_words(question, self.now, language), 300)]
        if question.obstacle:
            return [question.obstacle.say(language)]
        lines = []
        if question.hides:
            lines.append(messages.HIDES[question.hides].say(language))
        elif "allow" in question.actions and not self.whole:
            lines.append(messages.NOT_WHOLE.say(language))
        if not self.token:
            command = command_for(question, self.actions, language)
            chat = messages.OR_IN_CHAT if self.other_chat else messages.PAIR_FIRST
            return [
                *lines,
                messages.BY_COMMAND.say(language, command=command),
                chat.say(language, service=self.other_chat),
            ]
        pressable = {button.value.split(":")[1] for row in self.buttons(language) for button in row} - {
            "deny"
        }
        forms = [
            self.prefix
            + messages.FORMS[action].say(language, id=question.handle)
            + (messages.MORE_NUMBERS.say(language) if action == "choose" and not _is_simple(question) else "")
            for action in self.actions
            if action not in pressable
        ]
        lead = messages.OR_BY_TEXT if pressable & set(self.actions) else messages.BY_TEXT
        return [*lines, lead.say(language), *forms]

    def buttons(self, language: Language) -> tuple[tuple[Button, ...], ...]:
        if not (self.token and self.has_buttons):
            return ()
        question, actions, rows = self.question, self.actions, list[list[Button]]()
        if question and "choose" in actions and _is_simple(question):
            rows += [
                [Button(line(worded(label, language), 40) or str(n), f"{self.token}:choose:{n}")]
                for n, label in enumerate(question.labels, 1)
            ]
        elif question and "deny" in actions:
            yes = messages.APPROVE if question.kind == QuestionKind.PLAN else messages.VERBS["allow"]
            allow = [Button(yes.say(language), f"{self.token}:allow", "primary")] * ("allow" in actions)
            rows.append(
                [*allow, Button(messages.VERBS["deny"].say(language), f"{self.token}:deny", "danger")]
            )
        rows.append(
            [Button(messages.VERBS[verb].say(language), f"{self.token}:{verb}") for verb in self.verbs]
        )
        return tuple(tuple(row) for row in rows if row)


def command_for(question: Question, actions: Sequence[str], language: Language | None = None) -> str:
    options = [_CHOOSE.say(language) if action == "choose" else _OPTIONS[action] for action in actions]
    return f"taskwarden answer {question.handle} {options[0]}" + (
        f"  ({', '.join(options[1:])})" * (len(options) > 1)
    )


def _is_simple(question: Question) -> bool:
    """One press answers all of it."""
    return (
        len(question.choices) == 1
        and not question.choices[0].several
        and len(question.labels) <= _MOST_BUTTONS
    )
