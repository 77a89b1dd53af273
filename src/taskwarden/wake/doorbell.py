"""The entry point that Claude Code's settings name: `python -m taskwarden.wake.doorbell`."""

import runpy

if __name__ == "__main__":
    runpy.run_module("taskwarden.agents.claude_code.waiting_hook", run_name="__main__")
