"""What `setup` and `doctor` do for every agent, and the service."""
