"""OpenClaw's subagents, ACP runs and background commands, from the plugin's events and the task ledger."""

from taskwarden.store.ledger import Ledger
from taskwarden.store.spool import SpoolEntry


def ingest(entry: SpoolEntry, ledger: Ledger) -> None:
    from taskwarden.agents.openclaw.tracking import hooks

    hooks.ingest(entry, ledger)


def memory_key(ledger: Ledger) -> str:
    return f"openclaw {ledger.host}"
