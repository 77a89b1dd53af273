"""The list of tasks, to which every figure leads."""

from collections import Counter

from starlette.responses import Response

from taskwarden.core.states import STATUSES
from taskwarden.store import stats
from taskwarden.store.history import folded
from taskwarden.store.search import fulltext, index
from taskwarden.store.search.selection import STATUS_GROUPS, Selection
from taskwarden.store.search.similar import Goals
from taskwarden.store.summaries import Summary
from taskwarden.usage import totals
from taskwarden.web import selections
from taskwarden.web.incoming import Incoming
from taskwarden.web.render import render, wording_for

PAGE = 30
MOST_AGENTS = 100


def page(incoming: Incoming) -> Response:
    db, wording, text = incoming.warden.db, wording_for(incoming), incoming.text("q")
    among, number = selections.read(incoming, wording), incoming.number("page", 1, 100_000)
    narrowed, offset = among != Selection(), (number - 1) * PAGE
    if among.cause:
        index.renew_causes(db)
    if text or narrowed:  # a command may match where its session does not
        found = fulltext.find(db, text, among=among, limit=PAGE, offset=offset, language=wording.language)
        commands: dict[str, list[Summary]] = {}
    else:
        found, commands = folded(db, PAGE, offset)
    ids = among.ids(db) if among.stalled else set()
    only_by_status = among == Selection(among.status) and among.status in ("", *STATUSES)
    return render(
        incoming,
        "history.html",
        q=text,
        among=among,
        narrowed=narrowed,
        given={"from": incoming.text("from"), "to": incoming.text("to")}
        | selections.parameters(wording, among),
        statuses=STATUS_GROUPS,
        agents=sorted({*stats.agents(db, MOST_AGENTS), among.agent} - {""}),
        page=number,
        found=found,
        total=among.count(db) if narrowed and not text else None,
        stalls=Counter(task_id for task_id, _, _ in among.stalls(db) if task_id in ids) if ids else {},
        commands=commands,
        costs=totals.of_tasks(db, (mention.task.id for mention in found.mentions)),
        alike=Goals(db).like(text, status=among.status) if only_by_status and not found.mentions else [],
    )
