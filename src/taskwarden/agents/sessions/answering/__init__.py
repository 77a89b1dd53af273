"""What our hooks say back to a session: a person's answer, or that it must stop."""
