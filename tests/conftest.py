import gc
import importlib
import os
import pkgutil

import pytest
from hypothesis import HealthCheck, settings

import taskwarden
from taskwarden.config.settings import Settings
from taskwarden.messages.words import set_language
from taskwarden.warden import Warden
from tests import postgres
from tests.support import BIN, Cli, Clock, Receiver

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis draws on the constants of whatever is imported, which must not depend on the order of the tests.
for module in pkgutil.walk_packages(taskwarden.__path__, "taskwarden."):
    importlib.import_module(module.name)

# What the person who runs the tests has set. Only the installing of test tools may use it.
OUTER_ENV = dict(os.environ)


def pytest_collection_finish():
    """All that is loaded by now stays, so the garbage collector need not walk it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def env(request, tmp_path, monkeypatch):
    """The whole environment of this test, and of all that it starts.

    An inherited CLAUDE_PID, TMUX or messaging socket would point a wake-up at somebody's live agent, and an
    inherited PATH would find their agent programs.
    """
    user = tmp_path / "user"
    user.mkdir()
    env = {
        "HOME": str(user),
        "PATH": f"{BIN}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "TASKWARDEN_HOME": str(user / ".taskwarden"),
        "TASKWARDEN_AUTOSTART": "0",
    }
    if "database" in request.fixturenames and (url := request.getfixturevalue("database")):
        env["TASKWARDEN_DATABASE_URL"] = url
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    set_language("en")
    return env


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.programs():
        assert not OUTER_ENV.get("CI"), "CI must have PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    with postgres.Server("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Ask for this, and the test runs on both databases."""
    return request.getfixturevalue("postgres_server").schema() if request.param == "postgres" else None


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def warden(env, clock):
    """A Warden on the test's home, whose time is the `clock` fixture's."""
    warden = Warden(Settings(env), clock)
    yield warden
    warden.close()


@pytest.fixture
def cli(env):
    cli = Cli(env)
    yield cli
    cli.end_all()


@pytest.fixture
def webhook(env):
    """Receives the alerts of every command that the test runs."""
    with Receiver() as receiver:
        env["TASKWARDEN_WEBHOOK_URL"] = receiver.url
        yield receiver
        receiver.shutdown()
