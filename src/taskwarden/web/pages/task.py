"""The page of one task."""

from functools import partial

from starlette.responses import Response

from taskwarden.core.links import TaskLink
from taskwarden.core.questions.question import Fate, fate_in_words
from taskwarden.core.states import Kind, Status
from taskwarden.store import history
from taskwarden.store.overview import Asked
from taskwarden.store.questions import rows
from taskwarden.store.search.index import load_readable
from taskwarden.store.search.similar import Goals
from taskwarden.usage import totals
from taskwarden.web import spending
from taskwarden.web.api.actions import wakeable
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.history_lines import shown_line
from taskwarden.web.pages.timeline import SLOTS, Timeline
from taskwarden.web.render import render, wording_for

PAGE = 50
MOST_CHILDREN = 30
MOST_ALIKE = 5
MOST_QUESTIONS = 10


def page(incoming: Incoming) -> Response:
    db, wording = incoming.warden.db, wording_for(incoming)
    task = incoming.warden.get(incoming.whole_task_id())
    kind = incoming.choice("kind", (Kind.CHECKPOINT, Kind.TOOL_CALL, Kind.ALERT)) or ""
    before = incoming.number("before", 0, 2**31 - 1)
    records = history.page(db, task.id, PAGE + 1, before=before, kind=kind)
    alike = [match for match in Goals(db).like(task.goal, k=MOST_ALIKE + 1) if match.task.id != task.id]
    asked = [
        Asked(rows.as_it_stands(question, incoming.warden.host), task)
        for question in rows.open_ones(db, wording.now, task_id=task.id)
        if not question.checkout
    ]
    closed = [
        (question, fate_in_words(question, wording.now, wording.language))
        for question in history.questions(db, task.id, MOST_QUESTIONS)
        if question.fate_at(wording.now) != Fate.OPEN and (question.answer or not question.optional)
    ]
    children = history.children(db, task.id, MOST_CHILDREN)
    timeline = Timeline(task, history.outline(db, task.id), wording.now)
    day = spending.today(incoming.warden).budget if TaskLink.OVER_BUDGET in task.links else None
    return render(
        incoming,
        "task.html",
        live=task.status in (Status.RUNNING, Status.TIMEOUT) or bool(asked),
        asked=asked,
        closed=closed,
        task=task,
        parent=task.parent_id and load_readable(db, task.parent_id),
        children=children,
        timeline=timeline,
        # Steps finer than the slots, since the two do not start together.
        outlays=timeline.outlays(totals.over_time(db, task.id, timeline.length / SLOTS / 4)),
        costs=totals.of_tasks(db, (one.id for one in (task, *children))),
        budget=spending.budget_of(incoming.warden, task),
        holding=partial(spending.holding, incoming.warden, day),
        entries=[shown_line(task, seq, record, wording) for seq, record in records[:PAGE]],
        kind=kind,
        before=before,
        newer=history.newer_page(db, task.id, PAGE, before=before, kind=kind) if before else None,
        older=records[PAGE - 1][0] if len(records) > PAGE else 0,
        alike=alike[:MOST_ALIKE],
        wakeable=wakeable(incoming.warden),
    )
