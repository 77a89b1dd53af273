"""What tokens cost: list prices, and the overrides in config.toml."""
