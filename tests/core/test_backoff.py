from taskwarden.core.backoff import backoff


def test_the_pause_doubles_up_to_the_most():
    assert [backoff(attempt, first=15, most=100) for attempt in range(1, 6)] == [15, 30, 60, 100, 100]


def test_any_number_of_attempts_gives_a_pause():
    assert backoff(10**6, most=300) == 300
