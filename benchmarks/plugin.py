"""What the OpenClaw plugin adds to a subagent's tool call. It needs Node, but not OpenClaw."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.common import percentile, report, scratch
from taskwarden.agents.openclaw.plugin import FILES, ID


def measure(node, calls, size):
    with scratch() as env:
        command = [node, Path(__file__).with_suffix(".mjs"), FILES / ID / "index.js", str(calls), str(size)]
        found = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)
        spooled = b"".join(file.read_bytes() for file in Path(env["TASKWARDEN_HOME"], "spool").iterdir())
    assert spooled.count(b'"after_tool_call"') == calls, "events were lost"
    name, delays = f"{calls:,} calls, {size:,} characters of output:", found["delays"]
    report(f"{name} delay, median", f"{statistics.median(delays):.3f} ms", "1 ms")
    report(f"{name} delay, p99", f"{percentile(delays, 0.99):.3f} ms", "1 ms")
    report(f"{name} all CPU, spooling too", f"{found['cpu']:.2f} ms")


if __name__ == "__main__":
    program = shutil.which("node") or sys.exit("This benchmark needs Node.js")
    for characters in (2_000, 1_000_000):
        measure(program, 3000 if "--large" in sys.argv else 300, characters)
