"""An agent in the lab with taskwarden set up for it, and what its user would see."""

from contextlib import closing

from taskwarden.config.settings import Settings
from taskwarden.warden import Warden


class Watched:
    def __init__(self, lab, target=None):
        self.lab = lab
        if target:
            lab.run("taskwarden", "setup", target)

    def rows(self):
        return self.lab.taskwarden("list", "--all")["tasks"]

    def children(self):
        return [row for row in self.rows() if row["parent_id"]]

    def session(self):
        [row] = [row for row in self.rows() if not row["parent_id"]] or [None]
        return row

    def becomes(self, standing):
        """Wait until the session has this state or status."""

        def reached():
            row = self.session()
            return row and standing == (row["state"] if row["status"] == "running" else row["status"]) and row

        return self.lab.wait(reached, lambda: f"{standing}: {self.rows()}")

    def hears(self, type):
        """The text of the first alert of this type. Only the daemon that the hook started can send it."""
        alerts = self.lab.alerts
        found = self.lab.wait(lambda: [a for a in alerts if a["type"] == type], lambda: f"{type}: {alerts}")
        return found[0]["text"]

    def all_heard(self):
        """The types of all alerts, once those that are due have been sent."""
        self.lab.run("taskwarden", "watchdog")
        with closing(Warden(Settings(self.lab.env))) as warden:
            self.lab.wait(lambda: not warden.outbox.lanes(), "delivery")
        return [alert["type"] for alert in self.lab.alerts]

    def questions(self):
        return self.lab.taskwarden("questions")["questions"]

    def asked(self, kind, containing=""):
        """The question, once it can be answered."""

        def found():
            return [
                q for q in self.questions() if q["kind"] == kind and q["actions"] and containing in q["text"]
            ]

        return self.lab.wait(found, lambda: f"a {kind}: {self.questions()}")[0]

    def stored(self):
        with closing(Warden(Settings(self.lab.env))) as warden:
            return warden.get(self.session()["task_id"])
