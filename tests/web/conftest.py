import shutil
import threading
from pathlib import Path

import httpx
import pytest

from taskwarden.api import Tracker
from taskwarden.web import server
from taskwarden.web.access import TOKEN_FILE
from tests.conftest import OUTER_ENV
from tests.support import until

TOKEN = "a-token-for-the-tests"


def program(name):
    """Its path; the test is skipped without it, except in CI."""
    if not (path := shutil.which(name, path=OUTER_ENV.get("PATH"))):
        assert not OUTER_ENV.get("CI"), f"CI must have {name}"
        pytest.skip(f"{name} is not installed")
    return path


def serve(warden):
    home = Path(warden.settings.home)
    home.mkdir(exist_ok=True)
    (home / TOKEN_FILE).write_text(TOKEN)
    return server.build(warden)


@pytest.fixture(scope="module")
def stopping():
    """A server idles for up to 0.2 s as it stops, which the next test need not wait for."""
    threads = []
    yield threads
    for thread in threads:
        thread.join()


@pytest.fixture
def site(warden, stopping):
    """The address of a real server on the test's home and clock."""
    app, listener = serve(warden), server.listen("127.0.0.1", 0)
    thread = threading.Thread(target=app.run, args=([listener],))  # which closes the listener
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread.start()
    yield address
    until(lambda: app.started)
    app.should_exit = app.force_exit = True
    stopping.append(thread)


@pytest.fixture
def stranger(site):
    with httpx.Client(base_url=site, trust_env=False, timeout=60, verify=False) as client:
        yield client


@pytest.fixture
def web(site):
    """A client with the token."""
    headers = {"authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=site, headers=headers, trust_env=False, timeout=60, verify=False) as client:
        yield client


@pytest.fixture
def tracker(warden):
    return Tracker(warden)
