"""What a supervised agent spends. A daemon counts it if one runs; its quota shows only in its output."""

from functools import cached_property
from typing import TYPE_CHECKING

from taskwarden.agents.base import agents_with
from taskwarden.system import daemon_contact
from taskwarden.warden import Warden

if TYPE_CHECKING:
    from taskwarden.agents.meter import Meter
    from taskwarden.usage.intake import Intake

_COUNT_EVERY, _SLICE = 0.4, 0.1


class Spending:
    def __init__(self, warden: Warden) -> None:
        self._warden, self._counted_at = warden, 0.0

    @cached_property
    def _meters(self) -> dict[str, "Meter | None"]:
        return {name: agent.meter() for name, agent in agents_with(self._warden.settings, "meter").items()}

    @cached_property
    def _intake(self) -> "Intake":
        from taskwarden.usage.intake import Intake

        return Intake(self._warden)

    def read_output(self, output: bytes) -> None:
        if b"limit" not in output:  # spares most commands the import of the meters
            return
        now = self._warden.now()
        for agent, meter in self._meters.items():
            if meter and (quotas := meter.quotas_printed(output, now)):
                from taskwarden.usage.budgets import quota_warnings

                with self._warden.ledger() as ledger:
                    quota_warnings.note(ledger, agent, quotas, now)

    def count(self, *, last: bool = False) -> None:
        """The last rows are counted here in any case, so that the result has its cost."""
        now = self._warden.now()
        if last or (
            abs(now - self._counted_at) >= _COUNT_EVERY
            and not daemon_contact.runs(self._warden.settings.home)
        ):
            self._counted_at = now
            self._intake.step(_SLICE, sweeps=False)
