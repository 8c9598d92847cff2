"""A suite's choice of defects, cleaner or probe, resolved to the functions that it runs."""

import os
import uuid

from pydantic import JsonValue

from assay_shared.choice import Choice
from assay_shared.validation import Model
from assay_workers.plugins import DEVICE_PARAMETERS, Family, Plugin


class Recipe(Model):
    steps: list[Choice]
    asks_for: list[str]
    """Those of its family's offers that some step needs, such as `seed`."""
    nonce: str | None
    """Set when it depends on loose files. They can change unseen, so no other run may reuse it."""

    @classmethod
    def of(cls, family: Family, choice: Choice) -> "Recipe":
        plugins = family.resolve(choice)
        if choice.steps is None and choice.name in family.preludes:
            plugins = family.resolve(Choice.of(family.preludes[choice.name])) + plugins
        steps = [plugin.choice for plugin in plugins]
        options = [value for step in steps for value in step.options.values()]
        imported = any(plugin.origin == "import_path" for plugin in plugins)
        loose = imported or any(map(_names_a_file, options))
        asked = [name for name in sorted(family.offered) if any(p.needs(name) for p in plugins)]
        return cls(steps=steps, asks_for=asked, nonce=uuid.uuid4().hex if loose else None)

    @property
    def can_use_gpu(self) -> bool:
        return not DEVICE_PARAMETERS.isdisjoint(self.asks_for)

    @property
    def asks_a_model(self) -> bool:
        return "ask_model" in self.asks_for

    def pinned(self, family: Family) -> "Recipe":
        """With options that say exactly which files its steps would load on this worker."""
        return self.model_copy(update={"steps": [family.pin(step) for step in self.steps]})

    def plugins(self, family: Family) -> list[Plugin]:
        return [plugin for step in self.steps for plugin in family.resolve(step)]


def _names_a_file(value: JsonValue) -> bool:
    if isinstance(value, list | dict):
        return any(map(_names_a_file, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and os.path.exists(value)  # noqa: PTH110 (it never raises)
