"""Calls in the form in which they are stored."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from taskwarden.agents.meter import ModelCall, Spender, Tokens
from taskwarden.system.projects import project_of
from taskwarden.text.clean import clean_id

UNKNOWN_MODEL = "unknown"


class Account(NamedTuple):
    task_id: str
    thread: str
    session: str
    agent: str
    project: str
    model: str
    speed: str = ""


class CountedCall(NamedTuple):
    id: int
    at: float
    tokens: Tokens
    account: Account
    stated: float | None = None  # its cost, as its reporter gave it


def call_id(source: str, key: str) -> int:
    digest = blake2b(f"{source} {key}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def counted(agent: str, calls: Iterable[ModelCall]) -> list[CountedCall]:
    """One for each call. Of the rows that tell of it, the earliest says whose it is, the largest how much."""
    first: dict[str, ModelCall] = {}
    largest: dict[str, Tokens] = {}
    for call in calls:
        key = call.key
        if key not in first or call.at < first[key].at:
            first[key] = call
        if key not in largest or sum(call.tokens) > sum(largest[key]):
            largest[key] = call.tokens
    accounts = {spender: _account(agent, spender) for spender in {call.spender for call in first.values()}}
    return [
        CountedCall(call_id(agent, key), c.at, largest[key], accounts[c.spender]) for key, c in first.items()
    ]


def _account(agent: str, spender: Spender) -> Account:
    """As it is while no task claims it."""
    thread, session = clean_id(spender.thread, 300), clean_id(spender.session, 300)
    project, model = clean_id(project_of(spender.cwd), 200), clean_id(spender.model, 200) or UNKNOWN_MODEL
    return Account(session, thread, session, agent, project, model, spender.speed)
