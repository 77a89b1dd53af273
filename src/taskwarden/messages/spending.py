"""What we say about cost, budgets and quotas."""

from taskwarden.messages.words import Words

COST = Words("Cost (list-price estimate)")
BY_LIST_PRICE = Words("list-price estimate")
NO_PRICE = Words("no price known")

NEAR_TITLE = Words("Task is near its budget")
OVER_TITLE = Words("Task has used its budget")
DAY_NEAR_TITLE = Words("Today's budget is nearly used")
DAY_OVER_TITLE = Words("Today's budget is used")
DAY_STOPPED_TITLE = Words("Task is stopped by today's budget")
USED = Words("It has used {used} of {limit} ({percent}%).")
DAY_USED = Words("Today's work has used {used} of {limit} ({percent}%).")
USE_UNKNOWN = Words("The budget is {limit}. No spend is known that counts towards it.")
GOES_ON = Words("It goes on.")
WILL_STOP = Words("It will be stopped at 100%.")
STOPS = Words("It is being stopped.")
CANNOT_STOP = Words("We have no way to stop it.")
DAY_STOPS = Words("Until tomorrow, whatever spends is stopped, and teams start nothing.")
TO_RAISE = Words("To raise it: taskwarden budget {id} '{amount}'")
TO_LIMIT = Words("To set a limit: taskwarden budget {id} '{amount}'")
STOPPED = Words(
    "taskwarden has stopped this: {why} To go on, a person must run: taskwarden budget {id} '{amount}'"
)
ENDED = Words("Stopped for its cost. {why}")
RAISED = Words("The budget of {id} is now {amount}.")
DAY_RAISED = Words("Today's budget is now {amount}.")
SET_BY = Words("budget set to {amount} by {by}")
NO_BUDGET = Words("It has no budget, so name an amount.")
ALREADY_ENDED = Words("Task {id} has ended, so a budget would change nothing.")
PROMPT_IT = Words("{id} could not be woken: prompt it in its own window.")
GO_ON = Words("The budget has been raised.")

UNUSUAL_TITLE = Words("Task is spending far more than usual")
UNUSUAL = Words(
    "It has spent {used} with nobody present, where a usual task here takes {usual}. It is not stopped."
)
MUCH = Words("It has spent {used} with nobody present. It is not stopped.")
UNPRICED_TITLE = Words("A budget cannot be checked")
UNPRICED = Words("No price is known for {models}, so that use does not count towards a budget in dollars.")
UNREAD = Words(
    'Team task {id} has started without its budget: "{typed}" is not one like "$20" or "5M tokens".'
)
SET_PRICE = Words("Set a price under [prices] in config.toml, or a budget in tokens.")

QUOTA_TITLE = Words("{agent} is running out of quota")
QUOTA = Words("{percent}% of its {window} limit is used.")
RESETS = Words("It resets in {span}.")
QUOTA_ADVICE = Words("Leave what can wait. For the use so far: taskwarden usage")
HELD_FOR_DAY = Words("today's budget is used")
HELD_FOR_QUOTA = Words("{agent} has used {percent}% of its {window} quota")
ESTIMATE = Words("Costs are estimates at list prices, in US dollars. A subscription is billed otherwise.")
