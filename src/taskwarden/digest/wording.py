"""The digest as text that fits a phone, and as JSON."""

from collections.abc import Sequence

from taskwarden.digest.gathering import Item, Project
from taskwarden.messages import digest as messages
from taskwarden.messages.words import LANGUAGES, Language, joined, worded
from taskwarden.text.clean import Json, line
from taskwarden.text.durations import span
from taskwarden.usage import totals

# The smallest channel takes 1,900 bytes, title and advice included.
PHONE_BYTES = 1600
_PARTS = ("waiting", "failed", "finished")


def whole(projects: Sequence[Project]) -> Project:
    spent = [project.spend for project in projects if project.spend]
    return Project(
        "",
        waiting=[item for project in projects for item in project.waiting],
        failed=[item for project in projects for item in project.failed],
        finished=[item for project in projects for item in project.finished],
        commits=[commit for project in projects for commit in project.commits],
        running=sum(project.running for project in projects),
        waited=sum(project.waited for project in projects),
        spend=totals.combined(spent) if spent else None,
    )


def for_phone(projects: Sequence[Project], language: Language | None = None) -> str:
    """Fewer items of each kind, then fewer projects, until it fits in any language. The counts stay."""
    sizes = [(len(projects), most) for most in (5, 3, 2)] + [
        (n, 1) for n in range(min(len(projects), 12), -1, -1)
    ]
    texts = (text(projects, language, most, shown, width=70) for shown, most in sizes)
    return next(
        one for one in texts if all(len(worded(one, each).encode()) <= PHONE_BYTES for each in LANGUAGES)
    )


def text(
    projects: Sequence[Project],
    language: Language | None = None,
    most: int | None = None,
    shown: int | None = None,
    width: int = 200,
) -> str:
    if not projects:
        return messages.NOTHING.say(language)
    total, listed = whole(projects), projects[:shown]
    blocks = [_counts(total)] * (len(projects) > 1 or not listed)
    for project in listed:
        name = line(project.name, 40) or messages.NO_PROJECT.say()
        lines = [joined(": ", (joined(" ", ("■", name)), _counts(project)))]
        for part in _PARTS:
            mark = messages.MARKS[part].say()
            lines += [joined(" ", (mark, _item(item, width))) for item in getattr(project, part)[:most]]
        lines += [
            joined(" ", (messages.COMMIT.say(), short, line(subject, width)))
            for short, subject in project.commits[:most]
        ]
        blocks.append(joined("\n", lines))
    if len(listed) < len(projects):
        blocks.append(messages.MORE_PROJECTS.say(count=len(projects) - len(listed)))
    if total.spend and total.spend.cost_usd is not None:
        blocks.append(messages.ESTIMATE.say())
    return worded(joined("\n\n", blocks), language)


def _item(item: Item, width: int) -> str:
    about = joined(" ", (line(item.name, 30), line(item.request, width // 2)))
    return joined(" → ", (about, line(item.said, width)))


def _counts(project: Project) -> str:
    counts = (
        *((messages.WAITING, len(project.waiting)), (messages.FAILED, len(project.failed))),
        *((messages.FINISHED, len(project.finished)), (messages.RUNNING, project.running)),
        (messages.COMMITS, len(project.commits)),
    )
    parts = [words.say(count=count) for words, count in counts if count]
    parts += [messages.WAITED.say(span=span(project.waited))] * (project.waited >= 1)
    return joined(", ", parts + ([project.spend.brief()] if project.spend else []))


def as_json(project: Project) -> Json:
    return {
        "project": project.name or None,
        **{
            part: [
                {key: worded(text) for key, text in item._asdict().items()} for item in getattr(project, part)
            ]
            for part in (*_PARTS, "commits")
        },
        "running": project.running,
        "waited_seconds": round(project.waited),
        **totals.json_of(project.spend),
    }
