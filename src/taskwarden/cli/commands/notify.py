"""The delivery log: show it, repair it, and try the channels."""

from typing import Any

import click

from taskwarden.cli import output
from taskwarden.core.errors import Refusal
from taskwarden.core.task import check_id
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.messages.words import joined, say
from taskwarden.notify import delivery_log
from taskwarden.store import deliveries
from taskwarden.warden import Warden

_STYLES = {
    "sent": "green",
    "undelivered": "bold red",
    "pending": "yellow",
    "merged": "dim",
    "dismissed": "dim",
}
_STORED = {shown: stored for stored, shown in delivery_log.SHOWN_AS.items()}

task_option = click.option("--task", "task_id", type=check_id, metavar="ID", help="Only this task's alerts.")


@click.group()
def notify() -> None:
    """Test the channels, and see, retry or dismiss deliveries."""


@notify.command("list")
@click.option("--status", type=click.Choice(list(_STORED), case_sensitive=False), help="Only these.")
@task_option
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=100, show_default=True, help="The newest so many."
)
@click.option("--all", "everything", is_flag=True, help="No limit.")
def list_(status: str | None, task_id: str | None, limit: int, everything: bool) -> None:
    """Show what was sent, what waits and what failed."""
    warden = Warden()
    warden.drain()
    stored = _STORED[status] if status else None
    rows = deliveries.log(
        warden.outbox, status=stored, task_id=task_id, limit=None if everything else limit + 1
    )
    if not everything and len(rows) > limit:
        output.warn(say("showing the newest {limit}; --all shows every one", limit=limit))
        rows.pop()
    entries = [delivery_log.entry(row, warden.settings.zone) for row in rows]
    output.emit({"ok": True, "count": len(entries), "deliveries": entries}, lambda: _show(entries))


@notify.command()
@click.argument("ids", nargs=-1)
@task_option
def retry(ids: tuple[str, ...], task_id: str | None) -> int:
    """Send now what is undelivered or waiting.

    An undelivered alert is addressed afresh, under today's settings.
    """
    warden = Warden()
    warden.delivers = True
    warden.outbox.reclaim()
    rows = delivery_log.retry(warden, list(ids), task_id)
    LaneWorkers(task_id).flush(warden, patience=5, limit=60)
    after = {other.id: other for row in rows for other in delivery_log.siblings(warden.outbox, row)}
    entries = [delivery_log.entry(row, warden.settings.zone) for row in after.values()]
    if any(row.status == "pending" for row in after.values()):
        warden.delivers = False
        warden.ensure_daemon()
    return _report({"retried": len(rows)}, entries)


@notify.command()
@click.argument("ids", nargs=-1)
@task_option
@click.option("--all", "everything", is_flag=True, help="Every task's undelivered alerts.")
@click.option("--pending", is_flag=True, help="With --task or --all: also those that are still being tried.")
def dismiss(ids: tuple[str, ...], task_id: str | None, everything: bool, pending: bool) -> None:
    """Stop counting and retrying undelivered alerts.

    They stay in the list, as dismissed, until `cleanup`.
    """
    if sum(map(bool, (ids, task_id, everything))) != 1:
        raise Refusal(say("Give one of these: ids from `taskwarden notify list`, --task ID, or --all"))
    warden = Warden()
    if ids:
        rows = delivery_log.dismiss(warden, list(ids))
    else:
        rows = delivery_log.dismiss_all(warden, task_id, pending=pending)
    output.emit(
        {"ok": True, "dismissed": len(rows)}, lambda: click.echo(say("Dismissed {count}.", count=len(rows)))
    )


@notify.command()
@click.argument("target", required=False)
def test(target: str | None) -> int:
    """Send a test message.

    TARGET is a channel's name, or a recipient such as user:ou_ID, dingtalk:ID or email:ADDRESS. With none,
    the message goes wherever an alert could.
    """
    return _report({}, delivery_log.test(Warden(), target))


def _report(facts: dict[str, Any], entries: list[dict[str, Any]]) -> int:
    errors = {e["error"]: None for e in entries if e["error"] and e["status"] in ("undelivered", "pending")}
    problem = {"error": joined("; ", errors)} if errors else {}
    output.emit({"ok": not errors, **problem, **facts, "deliveries": entries}, lambda: _show(entries))
    return int(bool(errors))


def _show(entries: list[dict[str, Any]]) -> None:
    from taskwarden.cli.views import display
    from taskwarden.cli.views.labels import label

    if not entries:
        click.echo(say("No deliveries."))
    console = display.console()
    for entry in entries:
        way = " ".join(filter(None, (entry["channel"], entry["recipient"])))
        about = (
            (entry["created_at"][5:19].replace("T", " "), label(entry["type"]), entry["task_id"])
            if "id" in entry
            else ()
        )
        text = display.text(label(entry["status"]), _STYLES[entry["status"]])
        text.align("left", 12)
        console.print(text + display.text("  ".join([*about, *[f"→ {way}"][: bool(way)]])))
        if entry["error"]:
            console.print(display.text(f"{'':12}{entry['error']}  {entry.get('id', '')}".rstrip(), "dim"))
