"""Reading config.toml and the environment."""
