"""What tasks cost: counting tokens, pricing them, and summing them up."""
