"""Open questions, as a person at a terminal sees them."""

from collections.abc import Sequence

from taskwarden.cli.views.display import console, text
from taskwarden.core.questions.question import Question
from taskwarden.core.task import handle, place_of
from taskwarden.messages import answers as messages
from taskwarden.messages.places import where
from taskwarden.notify.chat.offer import command_for
from taskwarden.store.search.index import load_readable
from taskwarden.text.clean import line
from taskwarden.text.durations import span
from taskwarden.warden import Warden


def show(warden: Warden, found: Sequence[Question]) -> None:
    screen, language = console(), warden.settings.language
    if not found:
        screen.print(messages.NOTHING_OPEN.say(language))
    for question in found:
        task = None if question.checkout else load_readable(warden.db, question.task_id)
        about = (
            [where(place_of(task), language), line(task.request or task.goal, 80)]
            if task
            else [question.checkout]
        )
        facts = (handle(question.task_id), *about, span(max(warden.now() - question.asked_at, 0), language))
        screen.print(
            text(question.handle, "bold yellow") + text(f"  {' | '.join(filter(None, facts))}", "dim")
        )
        # Indented, so that no line of it passes for one of ours, and never cut to the window's width.
        screen.print(text("  " + question.text.replace("\n", "\n  ")), soft_wrap=True)
        command = "" if question.obstacle else command_for(question, question.actions)
        screen.print(text("\n".join(filter(None, (question.note(language), command))) + "\n", "cyan"))
