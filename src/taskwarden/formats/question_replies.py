"""A question as JSON."""

from taskwarden.config.settings import Settings
from taskwarden.core.questions.question import Question
from taskwarden.messages.words import worded
from taskwarden.text.clean import Json
from taskwarden.text.dates import iso


def question(asked: Question, settings: Settings) -> Json:
    actions = [] if asked.obstacle else asked.actions
    yes_or_no = [action for action in asked.actions if action in ("allow", "deny") and not asked.choices]
    return {
        "id": asked.id,
        "task_id": asked.task_id,
        "kind": asked.kind,
        "text": worded(asked.text),
        "options": [*map(worded, asked.labels)] or yes_or_no,
        "actions": actions,
        "note": asked.note(settings.language),
        "asked_at": iso(asked.asked_at, settings.zone),
        "expires_at": iso(asked.expires_at, settings.zone),
    }


def answered(asked: Question) -> Json:
    answer = asked.answer
    said = (
        {"action": answer.action, "chosen": answer.chosen, "text": answer.text, "by": answer.by}
        if answer
        else {}
    )
    return {"ok": True, "id": asked.id, "task_id": asked.task_id, "kind": asked.kind, **said}
