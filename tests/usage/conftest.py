from pathlib import Path

import pytest

from tests.agents.conftest import claude as claude


@pytest.fixture
def folder(env):
    """Where Claude Code keeps one project's transcripts."""
    return Path(env["HOME"], ".claude", "projects", "-gone-shop")
