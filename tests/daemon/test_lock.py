import sys
from subprocess import PIPE, Popen

from taskwarden.system import daemon_contact
from tests.support import until

# What 0.1.0's `watch` holds and writes.
FIRST_RELEASE = """
import fcntl, json, os, signal
os.chdir(os.environ["TASKWARDEN_HOME"])
fcntl.flock(lock := open("daemon.lock", "w"), fcntl.LOCK_EX)
with open("daemon.json", "w") as file:
    json.dump({"pid": os.getpid(), "background": False, "store": "SQLite"}, file)
os.mkfifo("daemon.pipe")
os.open("daemon.pipe", os.O_RDWR)
print(flush=True)
signal.pause()
"""


def test_a_daemon_of_the_first_release_is_named_and_replaced(cli, env, webhook):
    cli("init", "t", "goal", "coder")
    cli.started.append(old := Popen([sys.executable, "-c", FIRST_RELEASE], env=env, stdout=PIPE))
    old.stdout.readline()
    assert "earlier version" in cli.run("checkpoint", "t", "a", "done").stderr
    assert "earlier version" in cli.refused("doctor")
    cli("fail", "t", "broken", env={"TASKWARDEN_AUTOSTART": "1"})
    until(lambda: webhook.bodies)
    assert old.poll() is not None
    assert "format" in daemon_contact.holder_of(env["TASKWARDEN_HOME"])
    assert [body["type"] for body in webhook.bodies] == ["failed"]
