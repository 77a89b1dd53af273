"""What budgets and quotas mean for a team's attempts."""

from taskwarden.config.spending import BudgetSettings
from taskwarden.core.links import TaskLink
from taskwarden.core.states import AlertType
from taskwarden.messages import spending as messages
from taskwarden.team.checkout import Checkout
from taskwarden.team.queue.card import Card
from taskwarden.text.amounts import parse_amount
from taskwarden.text.clean import line
from taskwarden.usage import totals
from taskwarden.usage.budgets import levels, limits, quota_warnings
from taskwarden.usage.budgets.checking import general_alert


def hold(checkout: Checkout, agent: str) -> str | None:
    """Why no attempt of this agent's should start now. People have been told of either already."""
    ledger, now, language = checkout.warden.reader, checkout.clock(), checkout.settings.language
    if limits.day_is_closed(ledger, now):
        return messages.HELD_FOR_DAY.say(language)
    member = checkout.rules.member(agent)
    if member and (quota := quota_warnings.spent(ledger, member.kind, now)):
        return messages.HELD_FOR_QUOTA.say(
            language, agent=member.kind, percent=quota.percent, window=quota.window
        )
    return None


def tell_of_unread_budget(checkout: Checkout, card: Card) -> None:
    """At its first attempt. Whoever meant it as a limit must not rely on it."""
    typed = card.values.get("budget")
    claims = sum(entry["action"] == "claimed" for entry in card.sealed_entries)
    if card.budget or claims > 1 or not isinstance(typed, str) or not typed.strip():
        return
    own = {
        "title": messages.UNPRICED_TITLE.say(),
        "text": messages.UNREAD.say(id=card.id, typed=line(typed, 80)),
    }
    with checkout.warden.ledger() as ledger:
        ledger.announce(general_alert(AlertType.BUDGET, None, checkout.clock(), own))


def budget_and_spent(checkout: Checkout, card: Card) -> tuple[str, float]:
    """The next attempt's own budget, and what earlier ones on this store have spent, in its unit.

    To reopen a task is a person's word to go on, and starts the count afresh.
    """
    attempts: list[str] = []
    for entry in card.sealed_entries:
        if entry["action"] == "claimed":
            attempts.append(str(entry.get("attempt")))
        elif entry["action"] == "reopened":
            attempts = []
    last = next(filter(None, map(checkout.warden.find, reversed(attempts))), None)
    # A budget that was raised on an attempt holds until the file's is changed.
    own = last.budget if last and last.links.get(TaskLink.TEAM_BUDGET, "") == card.budget else card.budget
    if not (limit := parse_amount(own) if own else checkout.settings.section(BudgetSettings).per_task):
        return "", 0
    return own, levels.used(totals.combined(totals.of_tasks(checkout.warden.db, attempts).values()), limit)
