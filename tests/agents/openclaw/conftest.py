import shutil

import pytest

from tests.agents.openclaw.scene import Scene
from tests.agents.openclaw.stand_in import StandIn
from tests.conftest import OUTER_ENV


@pytest.fixture
def openclaw(env, tmp_path):
    stand_in = StandIn(tmp_path / "bin")
    env["PATH"] = f"{stand_in.folder}:{env['PATH']}"
    return stand_in


@pytest.fixture
def scene(env, clock, openclaw):
    scene = Scene(env, clock)
    yield scene
    scene.close()


@pytest.fixture
def node():
    if program := shutil.which("node", path=OUTER_ENV.get("PATH")):
        return program
    assert not OUTER_ENV.get("CI"), "CI must have Node.js"
    pytest.skip("Node.js is not installed")
