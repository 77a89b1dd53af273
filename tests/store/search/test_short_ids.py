import pytest

from taskwarden.api import Tracker
from taskwarden.core.errors import Refusal
from taskwarden.store.search.short_ids import complete

SESSION = "claude-fb924e48-6bbc-4062-9f56-05522fefe27c"


def test_handles_and_prefixes(database, warden):
    for task_id in (SESSION, f"{SESSION}.a1b2c3d4", "job-12", "deploy-api", "deploy-web", "50%_done"):
        Tracker(warden).init(task_id, "goal")
    found = {
        **dict.fromkeys(("efe27c", "claude-fb92", "fb924e48", SESSION), SESSION),
        **dict.fromkeys(("job-1", "dep", "%%%%", "ploy-api", "DEPLOY-A"), ""),
        "b2c3d4": f"{SESSION}.a1b2c3d4",
        "deploy-a": "deploy-api",
        "50%_": "50%_done",
    }
    assert {typed: complete(warden.db, typed, "en") for typed in found} == found
    with pytest.raises(Refusal, match=r"deploy-.*, deploy-"):
        complete(warden.db, "deploy", "en")


def test_a_person_may_shorten_an_id_and_a_report_may_not(cli, warden):
    for task_id in (SESSION, "build-docs"):
        Tracker(warden).init(task_id, "goal")
    assert cli("mute", "build", "--for", "1h")["task_id"] == "build-docs"
    assert "not found" in cli.refused("complete", "build")
    assert cli("complete", "efe27c")["task_id"] == SESSION
