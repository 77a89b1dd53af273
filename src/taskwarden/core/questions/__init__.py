"""What an agent asks of a person: the question, its answer, and when the person is told."""
