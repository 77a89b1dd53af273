"""The page of one task."""

from starlette.responses import Response

from taskwarden.core.states import Kind, Status
from taskwarden.store import history
from taskwarden.store.search.index import load_readable
from taskwarden.store.search.similar import Goals
from taskwarden.web.api.actions import wakeable
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.history_lines import shown_line
from taskwarden.web.pages.timeline import Timeline
from taskwarden.web.render import render, wording_for

PAGE = 50
MOST_CHILDREN = 30
MOST_ALIKE = 5


def page(incoming: Incoming) -> Response:
    db, wording = incoming.warden.db, wording_for(incoming)
    task = incoming.warden.get(incoming.task_id)
    kind = incoming.choice("kind", (Kind.CHECKPOINT, Kind.TOOL_CALL, Kind.ALERT)) or ""
    before = incoming.number("before", 0, 2**31 - 1)
    records = history.page(db, task.id, PAGE + 1, before=before, kind=kind)
    alike = [match for match in Goals(db).like(task.goal, k=MOST_ALIKE + 1) if match.task.id != task.id]
    return render(
        incoming,
        "task.html",
        live=task.status in (Status.RUNNING, Status.TIMEOUT),
        task=task,
        parent=task.parent_id and load_readable(db, task.parent_id),
        children=history.children(db, task.id, MOST_CHILDREN),
        timeline=Timeline(task, history.outline(db, task.id), wording.now),
        entries=[shown_line(task, seq, record, wording) for seq, record in records[:PAGE]],
        kind=kind,
        before=before,
        older=records[PAGE - 1][0] if len(records) > PAGE else 0,
        alike=alike[:MOST_ALIKE],
        wakeable=wakeable(incoming.warden),
    )
