"""Acting on what is spent: budgets, a bill that runs away, and quotas."""
