"""What agents with hooks share: their payloads have one shape, and their sessions one course."""
