"""What a task's `audit` list says about who holds it, who has reported and whether that was verified.

Agents append entries too, in our own words: `claimed`, `accepted`, `verified`. So only entries with a seal
count. It tells ours from an imitation or a copy; it is no defence against forgery.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from taskwarden.team.queue.fields import text
from taskwarden.text.clean import Json

# What an entry of ours says was done. One that stops a task may have its new status instead.
Action = Literal[
    "created",
    "edited",
    "reassigned",
    "reopened",
    "answered",
    "cancelled",
    "archived",
    "claimed",
    "renewed",
    "done",
    "push_failed",
    "blocked",
    "declined",
    "retry",
    "rate_limited",
    "released",
    "needs_review",
    "verified",
    "accepted",
    "notified",
    "human_escalation",
]
# Entries that end an agent's claim without a report.
_RELEASES = ("retry", "rate_limited", "released", "declined")
# Entries by which a person or the audit takes the task from whoever has it.
WITHDRAWALS = ("reopened", "reassigned", "cancelled")
# Entries after which the work starts afresh.
_RESETS = ("blocked", "needs_review", *WITHDRAWALS)


@dataclass(slots=True)
class AuditLog:
    """Agents are keyed by their case-folded names."""

    claims: dict[str, Json] = field(default_factory=dict)
    reports: dict[str, Json] = field(default_factory=dict)
    declined: dict[str, str] = field(default_factory=dict)  # and why
    attempts: int = 0
    failures: int = 0
    throttles: int = 0
    managed: bool = False  # taskwarden has seen it open
    verified: bool = False
    # Entries that told a person something about the task as it stands now.
    notices: list[Json] = field(default_factory=list)

    def held_by(self, agent: str) -> Json:
        """The agent's claim, which its report carries on. Empty if it has neither."""
        return self.claims.get(agent.casefold()) or self.reports.get(agent.casefold(), {})


def seal(key: str, entry: Json) -> str:
    facts = f"{key} {entry.get('action')} {entry.get('agent')} {entry.get('attempt')}"
    return f"{zlib.crc32(facts.encode(errors='replace')):08x}"


def is_sealed(key: str, entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("seal") == seal(key, entry)


def read_audit_log(sealed_entries: Iterable[Json]) -> AuditLog:
    audit_log = AuditLog()
    for entry in sealed_entries:
        action, agent = entry.get("action"), text(entry.get("agent")).casefold()
        if action == "claimed":
            audit_log.claims[agent] = entry
            audit_log.reports.pop(agent, None)
            audit_log.attempts += 1
            audit_log.verified, audit_log.notices = False, []
        elif action == "renewed" and agent in audit_log.claims:
            audit_log.claims[agent] = audit_log.claims[agent] | {"expires": entry.get("expires")}
        elif action == "push_failed" and agent in audit_log.claims:
            audit_log.claims[agent] = audit_log.claims[agent] | {"unpushed": entry.get("note")}
        elif action == "done":
            audit_log.reports[agent] = audit_log.claims.pop(agent, audit_log.reports.get(agent, {})) | entry
        elif action in _RELEASES:
            audit_log.claims.pop(agent, None)
            audit_log.failures += action == "retry"
            audit_log.throttles = audit_log.throttles + 1 if action == "rate_limited" else 0
            if action == "declined":
                audit_log.declined[agent] = text(entry.get("note"))
        elif action in _RESETS:
            declined = {} if action == "reopened" else audit_log.declined
            audit_log = AuditLog(attempts=audit_log.attempts, managed=audit_log.managed, declined=declined)
        elif action in ("verified", "accepted"):
            audit_log.claims, audit_log.verified = {}, True
        elif action in ("notified", "human_escalation"):
            audit_log.notices.append(entry)
        audit_log.managed |= action in ("created", "claimed", "reopened")
    return audit_log
