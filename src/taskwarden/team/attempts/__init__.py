"""An attempt at a task: claiming it, starting its agent, pushing its work and verifying its report."""
