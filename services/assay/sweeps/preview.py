"""What a sweep would do: the answer to `--dry-run`."""

from pydantic import JsonValue, SerializeAsAny

from assay.studies.preview import Preview
from assay.sweeps.wording import spelled
from assay.terminal import say, show_tables
from assay_shared.validation import Model
from assay_workers.report.formats import plural
from assay_workers.report.table import Table


class PreviewedSetting(Model):
    number: int
    id: str
    values: dict[str, JsonValue]
    plan: SerializeAsAny[Preview]


class SweepPreview(Preview):
    """Its estimates are those of all its settings, as if they shared no request."""

    sweep: str
    settings: list[PreviewedSetting]

    def _show_plan(self) -> None:
        header = ["setting", "id", *self.settings[0].values]
        rows = [
            [str(one.number), one.id, *map(spelled, one.values.values())] for one in self.settings
        ]
        show_tables(Table("Settings", header, rows, len(header)))
        say(f"{plural(len(rows), 'setting')} would run on {self.runs_on}. The first is:")
        self.settings[0].plan._show_plan()
