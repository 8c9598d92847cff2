"""A W&B workspace for the runs of one suite or sweep."""

import wandb_workspaces.reports.v2.interface as panels
import wandb_workspaces.workspaces as views

from assay.publishing.publication import Publication

_MOST_METRICS = 24
_SECTIONS = {"Scores": ("/macro_f1", "/score"), "Effects": ("/delta",)}


def workspace(publication: Publication, entity: str, project: str) -> views.Workspace:
    """A bar for each run and, in a sweep, each figure against each parameter that is a number."""
    swept = [name for name, value in publication.parameters.items() if type(value) in (int, float)]
    sections = []
    for title, endings in _SECTIONS.items():
        metrics = [name for name in publication.metrics if name.endswith(endings)][:_MOST_METRICS]
        bars = [
            panels.BarPlot(title=name, metrics=[panels.SummaryMetric(name)]) for name in metrics
        ]
        curves = [
            panels.ScatterPlot(title=name, x=panels.Config(parameter), y=panels.SummaryMetric(name))
            for parameter in swept
            for name in metrics
        ]
        sections.append(views.Section(name=title, panels=[*curves, *bars], is_open=True))
    return views.Workspace(
        entity=entity,
        project=project,
        name=f"Assay {publication.group}",
        sections=sections,
        runset_settings=views.RunsetSettings(
            filters=views.And(views.Metric("Group") == publication.group)
        ),
    )
