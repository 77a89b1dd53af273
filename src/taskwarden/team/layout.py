"""Laying out a team's folder, and noting what had happened before taskwarden came."""

from pathlib import Path

from taskwarden.config.checkouts import remember_checkout
from taskwarden.config.team_folders import FOLDER
from taskwarden.messages.words import Language, say
from taskwarden.system.files import write_atomic
from taskwarden.team.checkout import Checkout
from taskwarden.team.git.commits import Commit, FileChange
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import ADOPTION, read_bytes
from taskwarden.team.queue.card import TASKS, WAITING
from taskwarden.text.dates import show_time

_TEMPLATES = ("README.md", "SCHEMA.md", "task.schema.json")
# How `git log -G` finds the commits that changed a task's status.
STATUS_LINE = ("-G", '"([Ss][Tt][Aa][Tt][Uu][Ss]|(任务)?状态)"')


def lay_out(checkout: Checkout) -> list[str]:
    """Create what is missing, and return its names. Nothing is overwritten or committed."""
    wanted = {f"{FOLDER}/{name}": _template(name, checkout.settings.language) for name in _TEMPLATES}
    # Other clones must find these too, and git keeps no empty folder.
    wanted |= {f"{folder}/.gitkeep": b"" for folder in checkout.folders.adopted}
    wanted |= {f"{FOLDER}/{name}/.gitkeep": b"" for name in ("tasks", "archive", "scratch")}
    found = {card.key: card.status for card in checkout.board().cards.values()}
    wanted[ADOPTION] = fields.encode(
        {"adopted_at": show_time(checkout.clock(), checkout.zone), "found": found}
    )
    missing = [name for name in wanted if not (checkout.root / name).exists()]
    for name in missing:
        (checkout.root / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomic(checkout.root / name, wanted[name], mode=0o644, replace=False)
    remember_checkout(checkout.settings, checkout.root)
    return missing


def _template(name: str, language: Language) -> bytes:
    folder = Path(__file__).parent / "templates"
    own = folder / language / name
    return (own if own.is_file() else folder / name).read_bytes()


def note_history(checkout: Checkout) -> None:
    """The first round accepts the statuses that it finds, except those changed since `team init`."""

    def draft() -> Commit | None:
        board = checkout.board()
        if board.history is not None:
            return None
        before = read_bytes(checkout.root / ADOPTION) if (checkout.root / ADOPTION).exists() else None
        changed = _changed_since_adoption(checkout)
        history = {
            card.key: card.status
            for card in board.cards.values()
            if card.status not in WAITING
            and board.is_history(card)
            and checkout.committer.prefix + card.path not in changed
        }
        document = {"adopted_at": show_time(checkout.clock(), checkout.zone)}
        document |= fields.named(fields.decode(before)) if before else {}
        document.pop("found", None)
        change = FileChange(ADOPTION, before, fields.encode(document | {"history": history}))
        return Commit(
            checkout.housekeeping(say("note the tasks that precede taskwarden")), [change], [ADOPTION]
        )

    checkout.committer.commit(draft)


def adoption_commit(checkout: Checkout) -> str | None:
    added = checkout.repo.ask(
        "log", "--diff-filter=A", "--format=%H", "--", checkout.committer.prefix + ADOPTION
    )
    return added.split()[-1] if added else None


def _changed_since_adoption(checkout: Checkout) -> set[str]:
    if not (since := adoption_commit(checkout)):
        return set()
    options = (*STATUS_LINE, "--diff-filter=M", "--name-only")
    folder = ("--", checkout.committer.prefix + TASKS)
    committed = checkout.repo.names("log", *options, "--format=", f"{since}..HEAD", *folder)
    return {*committed, *checkout.repo.names("diff", *options, "HEAD", *folder)}
