"""What a supervised agent spends. A daemon counts it if one runs; its quota shows only in its output."""

from functools import cached_property
from typing import TYPE_CHECKING

from taskwarden.agents.base import agents_with
from taskwarden.core.effects import OWN_ID
from taskwarden.daemon.workers import LaneWorkers
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

if TYPE_CHECKING:
    from taskwarden.agents.meter import Meter
    from taskwarden.usage.intake import Intake

_COUNT_EVERY, _SLICE, _FLUSH_SECONDS = 0.4, 0.1, 5


class Spending:
    def __init__(self, warden: Warden) -> None:
        self._warden, self._counted_at, self._has_agent = warden, 0.0, False
        self._workers = LaneWorkers(OWN_ID)

    @cached_property
    def _meters(self) -> dict[str, "Meter | None"]:
        return {name: agent.meter() for name, agent in agents_with(self._warden.settings, "meter").items()}

    @cached_property
    def _intake(self) -> "Intake":
        from taskwarden.usage.intake import Intake

        return Intake(self._warden)

    def look(self, output: bytes, *, has_agent: bool, last: bool) -> None:
        """The last rows are counted here in any case, so that the result has its cost."""
        warden, now = self._warden, self._warden.now()
        self._has_agent |= self._read_quotas(output) or has_agent
        if not self._has_agent or not (last or abs(now - self._counted_at) >= _COUNT_EVERY):
            return
        self._counted_at, alone = now, not daemon_contact.runs(warden.settings.home)
        if last or alone:
            self._intake.step(_SLICE, sweeps=False)
        if alone:  # an alert about the day or a quota is no task's, and so not among the supervisor's own
            self._workers.dispatch(warden)
            if last:
                self._workers.flush(warden, patience=0, limit=_FLUSH_SECONDS)

    def _read_quotas(self, output: bytes) -> bool:
        now, found = self._warden.now(), False
        for agent, meter in self._meters.items() if b"limit" in output else ():  # most need import no meter
            if meter and (quotas := meter.quotas_printed(output, now)):
                from taskwarden.usage.budgets import quota_warnings

                with self._warden.ledger() as ledger:
                    quota_warnings.note(ledger, agent, quotas, now)
                found = True
        return found
