"""The routes that belong to no one agent. `agents.route` says what each offers."""
