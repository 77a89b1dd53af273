"""The real agent programs, installed from npm into `.cache/agents` on first use."""

import subprocess
from pathlib import Path

from filelock import FileLock

from tests.conftest import OUTER_ENV

CACHE = Path(__file__).parents[2] / ".cache" / "agents"
PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "opencode": "opencode-ai@1.18.33",
    "node": "node@24.16.0",  # for the programs that need a newer one than the system's
}


def npm_install(*packages):
    """Install pinned packages side by side, once, and return the folder that holds their programs."""
    folder = CACHE / packages[0].rpartition("/")[2].replace("@", "-")
    done = folder / "installed"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not done.exists():
            command = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL, env=OUTER_ENV)
            done.touch()
    return folder / "node_modules" / ".bin"


def program(name):
    return npm_install(PACKAGES[name]) / name
