"""Spend that is reported by a command, the Python API or HTTP, where there is no transcript to read."""

import os

from taskwarden.agents.meter import MOST_TOKENS, Tokens
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.text.clean import clean_id
from taskwarden.usage import calls, storing
from taskwarden.usage.pricing.prices import PriceList
from taskwarden.warden import Warden

_MOST_DOLLARS = 1e9
_LONGEST_TEXT = 200


def add(
    warden: Warden,
    task_id: str,
    *,
    model: str = "",
    input_tokens: int = 0,
    output_tokens: int = 0,
    cache_write_tokens: int = 0,
    cache_read_tokens: int = 0,
    cost_usd: float | None = None,
    key: str | None = None,
) -> bool:
    """Add one call's spend to a task, running or not. Returns False if the task has had this key already.

    `input_tokens` excludes the cached ones. A `cost_usd` stands, whatever the model's price.
    """
    tokens = Tokens(
        _count("input_tokens", input_tokens),
        _count("output_tokens", output_tokens),
        _count("cache_write_tokens", cache_write_tokens),
        _count("cache_read_tokens", cache_read_tokens),
    )
    stated = None if cost_usd is None else _dollars(cost_usd)
    if stated is None and not any(tokens):
        raise Refusal(say("There is nothing to count: give a number of tokens, or a cost"))
    model = clean_id(_text("model", model), _LONGEST_TEXT) or calls.UNKNOWN_MODEL
    key = _text("key", "" if key is None else key) or os.urandom(16).hex()
    warden.drain()
    task, now, prices = warden.get(task_id), warden.now(), PriceList(warden.settings)
    if stated is None:
        prices.prepare(model, now)
    # With its start, since a task's id may be used again once it is deleted.
    call_id = calls.call_id(f"/{task.id}/{task.created_at}", key)
    account = calls.Account(task.id, "", "", task.agent, task.place.get("project") or "", model)
    with storing.opened(warden, prices) as opened:
        return opened.add_once(calls.CountedCall(call_id, now, tokens, account, stated))


def _count(name: str, value: object) -> int:
    if type(value) is not int or not 0 <= value <= MOST_TOKENS:
        raise Refusal(say("{name} must be a whole number from 0 to {most:,}", name=name, most=MOST_TOKENS))
    return value


def _dollars(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _MOST_DOLLARS:
        raise Refusal(say("cost_usd must be a number from 0 to {most:,.0f}", most=_MOST_DOLLARS))
    return float(value)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
        raise Refusal(say("{name} must be text of at most {most} characters", name=name, most=_LONGEST_TEXT))
    return value.strip()
