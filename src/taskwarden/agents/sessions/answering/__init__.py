"""What our hooks say back to a session: a person's answer, a wake-up, or that it must stop."""
