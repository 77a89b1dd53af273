from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from tests.agents.sessions.test_setup import pretend_version, snapshot
from tests.support import agent

OPENCODE = agent("opencode").installer()


@pytest.fixture
def settings(env, tmp_path):
    (tmp_path / "bin").mkdir()
    own = {"PATH": str(tmp_path / "bin"), "TASKWARDEN_HOME": str(tmp_path / 'a "home"')}
    return Settings(env | own | {"XDG_CONFIG_HOME": f"{env['HOME']}/xdg"})


@pytest.fixture
def plugin(settings):
    return Path(settings.env["XDG_CONFIG_HOME"], "opencode/plugins/taskwarden.js")


def test_there_and_back(settings, plugin):
    pretend_version(settings, "opencode", "1.18.33")
    OPENCODE.install(settings, True)
    assert snapshot(settings) == {}
    OPENCODE.install(settings, False)
    assert 'a \\"home\\"/taskwarden-opencode.sh' in plugin.read_text()
    assert OPENCODE.install(settings, False) == [f"{plugin} is up to date"]
    OPENCODE.remove(settings, False)
    assert snapshot(settings) == {}


def test_the_users_own_files_are_left_alone(settings, plugin):
    plugin.parent.mkdir(parents=True)
    plugin.write_text("// mine")
    (plugin.parents[1] / ".npmrc").write_text("fund=false")
    before = snapshot(settings)
    with pytest.raises(Refusal, match="not ours"):
        OPENCODE.install(settings, False)
    OPENCODE.remove(settings, False)
    assert snapshot(settings) == before


@pytest.mark.parametrize(("program", "installs"), [("opencode", False), ("opencode2", True)])
def test_the_second_generation_is_said_to_be_unwatched(settings, plugin, program, installs):
    pretend_version(settings, program, "opencode v2.2.5")
    assert any("V2, which is NOT watched" in line for line in OPENCODE.install(settings, False))
    assert plugin.exists() == installs
