"""`run` ends a command only when nothing shows life, and tells of one that only looks alive."""

import subprocess
import sys
import time

import pytest

from taskwarden.runner.repeats import Repeats
from tests.runner.test_run import result, sh
from tests.support import write_config

pytestmark = pytest.mark.trial

SILENT_WORK = {
    "computes": "end = time.time() + 6\nwhile time.time() < end: sum(range(100_000)); time.sleep(0.02)",
    "writes": "log = open('log', 'wb', 0)\nfor _ in range(30): log.write(b'8 bytes\\n'); time.sleep(0.2)",
    "fills a mapped file": "import mmap\nf = open('m', 'w+b'); f.truncate(1 << 24)\n"
    "with mmap.mmap(f.fileno(), 0) as m:\n for n in range(30): m[n << 18] = 1; time.sleep(0.2)",
    "starts programs": "for _ in range(20): os.system('sleep 0.3')",
}


@pytest.fixture
def quick(env):
    write_config(env, 'stale_threshold = "2s"\ntimeout = "3s"')


def python(script, *options):
    return ("run", "--id", "t", *options, "--", sys.executable, "-c", f"import os, time\n{script}")


@pytest.mark.parametrize("work", SILENT_WORK)
def test_a_busy_command_gets_one_notice_and_lives(cli, quick, webhook, work):
    assert cli.run(*python(SILENT_WORK[work])).returncode == 0
    assert webhook.types() == ["stale"]
    assert "busy but silent" in webhook.bodies[0]["text"]


def test_short_requests_are_life(cli, env):
    write_config(env, 'stale_threshold = "1s"\ntimeout = "3s"')
    script = "import socket\nfor _ in range(15):\n with socket.socket(): time.sleep(0.005)\n time.sleep(0.4)"
    assert cli.run(*python(script)).returncode == 0


@pytest.mark.parametrize("script", ["time.sleep(600)", "while True: open_null.read(1); time.sleep(0.3)"])
def test_a_command_with_no_life_is_ended(cli, quick, webhook, script):
    assert cli.run(*python(f"open_null = open(os.devnull, 'rb', 0)\n{script}")).returncode == 124
    assert webhook.types() == ["stale", "timeout"]


def test_a_typed_timeout_is_a_limit_on_silence(cli):
    assert cli.run(*python("while True: pass", "--timeout", "1")).returncode == 124


def test_max_time_ends_it_whatever_it_shows_and_allows_no_retry(cli, webhook):
    done = cli.run(*sh("echo up; while :; do date +%N; sleep 0.1; done", "--max-time", "1", "--retries", "5"))
    assert (done.returncode, done.stdout.count("up"), webhook.types()) == (124, 1, ["timeout"])
    assert result(cli)["output"].startswith("It was ended at its time limit (--max-time 1s)")
    assert "without activity" not in webhook.bodies[0]["text"]
    assert "more than 0" in cli.refused(*sh("true", "--max-time", "0"))


@pytest.mark.parametrize("options", [(), ("--timeout", "3")])
def test_one_line_again_and_again_is_one_alert(cli, quick, webhook, options):
    script = 'for n in $(seq 25); do echo "$(date +%T) Reconnecting... $n/99"; sleep 0.2; done; echo up'
    assert cli.run(*sh(script, *options)).returncode == 0
    assert webhook.types()[:1] == ["looping"]
    assert set(webhook.types()[1:]) <= {"completed"}


@pytest.mark.parametrize("size", [100_000, 1_000_000])
def test_a_reader_that_has_stopped_is_one_alert(cli, quick, webhook, size):
    run = cli.start(*sh(f"head -c {size} /dev/zero"), stdout=subprocess.PIPE)
    assert "stopped reading" in webhook.wait("stale")["text"]
    time.sleep(2)
    assert webhook.types() == ["stale"]
    assert (len(run.stdout.buffer.read()), run.wait()) == (size, 0)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_command_behind_a_stopped_reader_can_be_ended(cli, stream):
    run = cli.start(*sh("yes >&2 & yes", "--max-time", "1"), **{stream: subprocess.PIPE})
    assert run.wait(60) == 124


@pytest.mark.parametrize(
    ("piece", "repeats"),
    [
        ("connection refused, retrying\n", True),
        ("[{n}] 10:00:{n} Reconnecting...\n", True),
        ("[10:00:{n}] tick\n", True),
        ("attempt {n} failed: timed out after 1.{n}s\nTraceback\n  File a.py\n", True),
        ("\rWaiting for the lock ({n}s)", True),
        ("连接失败，第 {n} 次重试\n", True),
        ("\r  0     0    0     0    0     0      0      0 --:--:--  0:00:{n} --:--:--     0", True),
        ("\r{spinner} Installing", True),
        ("\rInstalling {bar}", True),
        ("\b{bar}", True),
        ("Could not connect to db:5432 (attempt {n})\n", True),
        ("第 {n} 次连接失败，5 秒后再试\n", True),
        ("第{n}次连接失败，5秒后再试\n", True),
        ("Connection failed {n} times, retrying\n", True),
        ('{{"ts": 17000000{n}.5, "msg": "dial failed"}}\n', True),
        ("ssh: connect to host a port 22: No route to host\nlost connection\n", True),
        ("processed {n} rows, retry=0\n", False),
        ("[{n}/500] fetched, retry=0\n", False),
        ("已处理 {n} 条，重试 0 次\n", False),
        ("已处理 {n} 条，重试 2 次\n", False),
        ("Draining retry queue: {n} left\n", False),
        ("processed={n} retry=3\n", False),
        ("Retrying old uploads: {n} files done\n", False),
        ("processed item {n}\n", False),
        ("stored 3f2a9c1e-0000-4000-8000-0000000000{n} in 0.{n}s\n", False),
        ("2026-03-{n}: 0 failed\n", False),
        ("sync began\nsync ended\n", False),
        ("\r{n}% downloaded, retrying none", False),
        (".", False),
        ("x" * 20_000, False),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_which_output_only_repeats_itself(piece, repeats):
    reader = Repeats()
    pieces = [piece.format(n=n, spinner="⠋⠙⠹⠸"[n % 4], bar="|/-\\"[n % 4]) for n in range(10, 30)]
    answers = [reader.read(piece.encode()) for piece in pieces]
    assert {answer is not None for answer in answers[4:]} == {repeats}


LIMIT = 'echo "API Error: 429 You\'ve hit your usage limit. Your quota will reset after {}."; exit 1'


def test_a_retry_waits_for_the_reset(cli, webhook):
    script = f"date +%s; test -e tried && exit; touch tried; {LIMIT.format('4s')}"
    first, *_, second = cli.run(*sh(script, "--retries", "1")).stdout.splitlines()
    assert int(second) - int(first) >= 4
    assert (result(cli)["status"], webhook.types()) == ("completed", ["rate_limited"])


def test_without_retries_the_failure_says_when_it_can_go_on(cli, webhook):
    cli.run(*sh(LIMIT.format("3h")))
    assert webhook.types() == ["failed"]
    assert "It can go on at 20" in webhook.bodies[0]["text"]
    assert "--retries" in webhook.bodies[0]["text"]


def test_max_time_also_ends_the_wait_for_a_reset(cli):
    assert cli.run(*sh(LIMIT.format("3h"), "--retries", "1", "--max-time", "2")).returncode == 124


def test_a_limit_that_a_test_quotes_is_not_waited_for(cli, webhook):
    script = (
        "echo \"FAILED test_a.py::test_limit - assert 'usage limit reached, resets in 3h' == ''\"; exit 1"
    )
    assert cli.run(*sh(script, "--retries", "1")).returncode == 1
    assert webhook.types() == ["failed"]
