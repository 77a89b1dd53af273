"""One folder for each agent, and the interface that they share: start at `base`."""
