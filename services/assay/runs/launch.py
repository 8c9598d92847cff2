"""How a run was started, which the ledger keeps for the commands that take it up later."""

import socket
from pathlib import Path

from pydantic import Field

from assay_shared.ledger.tables import Run
from assay_shared.validation import Model


def _here() -> str:
    return f"{Path.home()}@{socket.gethostname()}"


class OfSweep(Model):
    """Which setting of which sweep a run is."""

    sweep: str
    setting: str
    parameters: list[str]
    """Their values are among the run's tags."""
    inputs: str
    """A hash of all that decides the run's results, by which the sweep finds it again."""


class Launch(Model):
    origin: str = Field(default_factory=_here)
    output: Path | None = None
    overwrite: bool = False
    import_from: list[Path] = Field(default_factory=list)
    """Where the plug-ins that its suite names by import path are."""
    by_check: bool = False
    of_sweep: OfSweep | None = None

    @classmethod
    def of(cls, run: Run) -> Launch:
        """Paths mean nothing to another user or on another host, and are not to be trusted."""
        launch = cls.model_validate(run.launch)
        return launch if launch.origin == _here() else cls()

    def how_to_go_on(self, run_id: str) -> str:
        if self.by_check or self.of_sweep:  # Which have more to do afterwards.
            return "To carry on, give the same command again. What is done will be reused."
        return f"To carry on: assay resume {run_id}"
