"""A suite's choice of defects, cleaner or probe, resolved to the functions that it runs."""

import os
import uuid

from pydantic import Field, JsonValue

from assay_shared.choice import Choice
from assay_shared.cleaning.suite import Judge
from assay_shared.endpoint import Endpoint
from assay_shared.errors import InputError
from assay_shared.privacy import ANONYMIZERS
from assay_shared.validation import Model
from assay_workers.cleaners.family import LIMITS, is_filter
from assay_workers.fingerprint import files_hash
from assay_workers.plugins import DEVICE_PARAMETERS, Family, Plugin
from assay_workers.scorers.judge_options import JUDGE_OPTIONS

_JUDGES: dict[str, type[Endpoint]] = {"judge": Judge, **JUDGE_OPTIONS}
_HIDING = [name for name, kind in ANONYMIZERS.items() if kind.hides_values]


class Recipe(Model):
    steps: list[Choice]
    asks_for: list[str]
    """Those of its family's offers that some step needs, such as `seed`."""
    nonce: str | None
    """Set when it depends on loose files. They can change unseen, so no other run may reuse it."""
    sources: dict[str, str] = Field(default_factory=dict)
    """A hash of the Python files of each package, other than Assay, that its steps come from."""

    @classmethod
    def of(cls, family: Family, choice: Choice) -> Recipe:
        family.require_one_meaning(choice)
        plugins = family.resolve(choice)
        if choice.steps is None and choice.name in family.preludes:
            plugins = family.resolve(Choice.of(family.preludes[choice.name])) + plugins
        steps = [plugin.choice for plugin in plugins]
        options = [value for step in steps for value in step.options.values()]
        imported = any(plugin.origin == "import_path" for plugin in plugins)
        loose = imported or any(map(_names_a_file, options))
        asked = [name for name in sorted(family.offered) if any(p.needs(name) for p in plugins)]
        nonce = uuid.uuid4().hex if loose else None
        packages = {plugin.package for plugin in plugins if plugin.origin != "built_in"}
        sources = {name: files_hash(name, "*.py") for name in sorted(packages)}
        return cls(steps=steps, asks_for=asked, nonce=nonce, sources=sources)

    def require_unchanged(self, family: Family) -> None:
        """Or some of a run's results would come from one version, and some from another."""
        for plugin in self.plugins(family):
            planned = self.sources.get(plugin.package)
            if planned and planned != files_hash(plugin.package, "*.py"):
                raise InputError(
                    f"{plugin.package} is not as it was when the run was submitted. Submit the "
                    "suite again; on a fleet, first install the same version everywhere."
                )

    @property
    def can_use_gpu(self) -> bool:
        return not DEVICE_PARAMETERS.isdisjoint(self.asks_for)

    @property
    def asks_a_model(self) -> bool:
        return "ask_model" in self.asks_for

    @property
    def judges(self) -> list[Endpoint]:
        """The language models of the step `judge`, and of filters."""
        return [
            _JUDGES[step.name].model_validate(
                {key: value for key, value in step.options.items() if key not in LIMITS}
            )
            for step in self.steps
            if step.name in _JUDGES
        ]

    @property
    def anonymizer(self) -> Choice | None:
        return next((step for step in self.steps if step.name in ANONYMIZERS), None)

    @property
    def hides_values(self) -> bool:
        return any(step.name in _HIDING for step in self.steps)

    @property
    def judges_originals(self) -> bool:
        """Whether it has a judge before any step that hides personal data."""
        names = (step.name for step in self.steps if step.name in (*_JUDGES, *_HIDING))
        return next(names, None) in _JUDGES

    def without_anonymizer(self) -> Recipe:
        steps = [step for step in self.steps if step.name not in ANONYMIZERS]
        asked = [name for name in self.asks_for if name != "privacy_tools"]
        return self.model_copy(update={"steps": steps, "asks_for": asked})

    def for_labels(self) -> Recipe:
        """The steps that have a say on whether a label is right.

        After an anonymizer, one could be doubted for want of the very words that were taken out.
        A filter never reads one, and would take long over a whole file.
        """
        rest = self.without_anonymizer()
        return rest.model_copy(update={"steps": [one for one in rest.steps if not is_filter(one)]})

    def pinned(self, family: Family) -> Recipe:
        """With options that say exactly which files its steps would load on this worker."""
        return self.model_copy(update={"steps": [family.pin(step) for step in self.steps]})

    def plugins(self, family: Family) -> list[Plugin]:
        return [plugin for step in self.steps for plugin in family.resolve(step)]


def _names_a_file(value: JsonValue) -> bool:
    if isinstance(value, list | dict):
        return any(map(_names_a_file, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and os.path.exists(value)  # noqa: PTH110 (it never raises)
