"""Whom OpenClaw works for: the open_id in its workspace's USER.md, or the person whom it knows itself."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from taskwarden.agents.openclaw import config
from taskwarden.agents.openclaw.accounts import DEFAULT, Accounts, ChatAccount
from taskwarden.agents.payload import parse, table, text
from taskwarden.config.notify import NotifySettings
from taskwarden.config.settings import Settings
from taskwarden.core.effects import Alert
from taskwarden.text.clean import Json
from taskwarden.text.recipients import Recipient, parse_requester, parse_target

_OPEN_ID = r"(?a)\bou_[0-9a-f]+\b"
_MAX_NOTES = 1 << 20
_LOCK_SECONDS = 2
# Allow lists also take names and groups, which cannot be written to or are no person.
_PERSON = {
    "feishu": r"ou_\w+",
    "telegram": r"\d+",
    "discord": r"\d+",
    "slack": r"[UW][A-Z0-9]+",
    "whatsapp": r"\+?\d+",
}
_ANY_PERSON = r"[\w+][\w.@+-]*"
_SHORT_NAMES = {"lark": "feishu", "tg": "telegram"}
# Only members of the organisation can write to a bot there. Elsewhere a lone visitor may be a stranger.
_WORKPLACES = ("feishu", "dingtalk", "wecom", "slack")


def find(settings: Settings, alert: Alert) -> Iterator[Recipient]:
    if noted := read(settings, str(alert.extra.get("workspace", ""))):
        yield noted
    # Those two are asked after us, and a person whom the user has named goes before one whom we infer.
    if alert.extra.get("fallback_user") or settings.section(NotifySettings).default_user:
        return
    accounts = Accounts(settings)
    declared = _entries(accounts, table(accounts.config, "commands").get("ownerAllowFrom"))
    if accounts.enabled:
        yield from _declared(accounts, declared) if declared else _only_person(accounts)


def read(settings: Settings, workspace: str) -> Recipient | None:
    path = settings.section(NotifySettings).user_file or os.path.join(
        workspace or config.workspace(settings), "USER.md"
    )
    try:
        with open(settings.path(path, settings.home), encoding="utf-8", errors="replace") as notes:
            return open_id_in(notes.read(_MAX_NOTES))
    except (OSError, ValueError):
        return None


def open_id_in(notes: str) -> Recipient | None:
    """The user on the first line that gives an open_id."""
    for line in notes.splitlines():
        if re.search(r"open[\\_ -]*id", line, re.IGNORECASE) and (found := re.search(_OPEN_ID, line)):
            return parse_target(found[0])
    return None


def _declared(accounts: Accounts, entries: list[str]) -> Iterator[Recipient]:
    """An entry need not name its channel or account. Where it fits several, it goes by who is let in."""
    for entry in entries:
        people = [person for account in accounts.enabled if (person := _person(account, entry))]
        if len(people) > 1:
            with suppress(sqlite3.Error):
                let_in = {_person(account, known) for account, known in _let_in(accounts)}
                people = [person for person in people if person in let_in] or people
        if len({person.service for person in people}) == 1:
            yield people[0]


def _only_person(accounts: Accounts) -> list[Recipient]:
    """The one whom OpenClaw lets in or has heard from, if there is nobody else."""
    try:
        known = [*_let_in(accounts), *_heard_from(accounts)]
    except sqlite3.Error:  # there may be others
        return []
    people = [_person(account, entry) for account, entry in known]
    if len({person and person[:2] for person in people}) != 1:
        return []
    return [people[0]] if people[0] else []


def _person(account: ChatAccount, entry: str) -> Recipient | None:
    """None unless the entry is one person's id on this account's service."""
    head, colon, rest = entry.partition(":")
    if colon and _SHORT_NAMES.get(head.lower(), head.lower()) == account.service:
        entry = rest.strip()
    peer = re.sub(r"^(user|open_id|dm):", "", entry)
    if not re.fullmatch(_PERSON.get(account.service, _ANY_PERSON), peer, re.ASCII):
        return None
    person = parse_requester(f"agent:main:{account.service}:direct:{peer}")
    return person and person._replace(account="" if account.name == DEFAULT else account.name)


def _entries(accounts: Accounts, listed: object) -> list[str]:
    """Without wildcards, which name nobody."""
    entries = map(accounts.value, listed if isinstance(listed, list) else ())
    return [entry for entry in entries if entry and not entry.endswith("*")]


def _let_in(accounts: Accounts) -> Iterator[tuple[ChatAccount, str]]:
    """Those who may write to it directly, by its settings or by pairing."""
    state = Path(accounts.state_dir)
    paired = _rows(state / "state/openclaw.sqlite", "channel_pairing_allow_entries")
    for account in accounts.enabled:
        lists: list[Json] = [account.options, table(account.options, "dm")]
        # Earlier versions kept pairings in files.
        for middle in (f"-{account.name}", *([""] if account.name == DEFAULT else [])):
            lists.append(_json_file(state / f"credentials/{account.service}{middle}-allowFrom.json"))
        entries = [entry for each in lists for entry in _entries(accounts, each.get("allowFrom"))]
        entries += [row["entry"] for row in paired if _is(account, row["channel_key"], row["account_id"])]
        yield from ((account, entry) for entry in entries)


def _heard_from(accounts: Accounts) -> Iterator[tuple[ChatAccount, str]]:
    """Those who have written to a main session, which holds direct chats only.

    Its last chat would not do: that changes whenever the agent writes to somebody.
    """
    main = text(table(accounts.config, "session"), "mainKey") or "main"
    workplaces = [account for account in accounts.enabled if account.service.startswith(_WORKPLACES)]
    for file in sorted(Path(accounts.state_dir).glob("agents/*/agent/openclaw-agent.sqlite")):
        for row in _rows(file, "session_participants", "session_key = ?", f"agent:{file.parts[-3]}:{main}"):
            origin = parse(row["identity_namespace"].encode())
            for account in workplaces:
                if _is(account, text(origin, "pluginId"), text(origin, "accountId")):
                    yield account, row["actor_id"]


def _is(account: ChatAccount, channel: str, name: str) -> bool:
    return (channel, (name or DEFAULT).lower()) == (account.service, account.name.lower())


def _rows(file: Path, name: str, condition: str = "1", *values: str) -> list[Any]:
    """Empty if this version has no such file or table."""
    if not file.is_file():
        return []
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", _LOCK_SECONDS, uri=True)) as db:
        db.row_factory = sqlite3.Row
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone():
            return []
        return db.execute(f"SELECT * FROM {name} WHERE {condition}", values).fetchall()


def _json_file(file: Path) -> Json:
    try:
        return parse(file.read_bytes())
    except (OSError, ValueError):
        return {}
