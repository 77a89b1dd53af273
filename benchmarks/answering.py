"""From a press in a chat to the moment at which the agent has its hook's decision.

    python -m benchmarks.answering [--presses 20]

A real daemon and the installed hooks, with a loopback stand-in for each service. DingTalk's answer is a text.
"""

import argparse
import statistics
import time

from benchmarks.common import report, scratch
from taskwarden.answers import presence
from tests.answers.hooked import Hooked, decision
from tests.notify.chat.stand_ins import STAND_INS
from tests.support import Cli, until, write_config


def measure(env, vendor, presses):
    write_config(env, "input_delay = 0.5")
    cli, session, times = Cli(env), Hooked(env), []
    try:
        code = cli("pair")["code"]
        cli.watch()
        until(lambda: vendor.connected)
        vendor.say("ada", f"pair {code}")
        until(lambda: vendor.messages)
        presence.away(session.warden)
        for n in range(presses):
            hook, question = session.ask({"command": f"make step-{n}."}), session.waiting()
            [card] = until(lambda n=n: [shown for shown in vendor.messages if f"step-{n}." in shown.text])
            time.sleep(0.2)  # a person reads it first
            began = time.perf_counter()
            vendor.press("ada", card, "Allow once") if card.buttons else vendor.say(
                "ada", f"allow {question.handle}"
            )
            assert decision(hook) == {"behavior": "allow"}
            times.append(time.perf_counter() - began)
    finally:
        session.close()
        cli.end_all()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--presses", type=int, default=20)
    presses = parser.parse_args().presses
    for service, kind in STAND_INS.items():
        with scratch() as env, kind() as vendor:
            times = measure(env | vendor.env, vendor, presses)
        report(
            f"{service}: median and worst", f"{statistics.median(times):.3f} s, {max(times):.3f} s", "0.2 s"
        )


if __name__ == "__main__":
    main()
