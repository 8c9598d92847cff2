"""sweep.html: one file that works offline, with no script."""

from pathlib import Path

from assay.sweeps import wording
from assay.sweeps.ranking import is_beaten
from assay.sweeps.results import Place, Ranking, SweepResults
from assay_workers.report.page import templates
from assay_workers.report.plots import Axis


def render_page(results: SweepResults) -> str:
    page = templates(Path(__file__).parent / "templates").get_template("sweep.html")
    return page.render(
        results=results,
        wording=wording,
        is_beaten=is_beaten,
        sole_baseline=_sole_baseline,
        cost_axis=_cost_axis,
    )


def _sole_baseline(ranking: Ranking) -> Place | None:
    """It is drawn as a line, so that each point's height above it is its effect."""
    baselines = [one for one in ranking.places if not one.effect]
    return baselines[0] if len(baselines) == 1 < len(ranking.places) else None


def _cost_axis(places: list[Place], name: str) -> tuple[Axis, list[tuple[str, str]]]:
    """With its ticks. An axis labels fractions as points, so they come from one scaled down."""
    amounts = [one.costs[name] for one in places]
    axis = Axis.around(amounts, least_span=max(amounts) / 20 or 1)
    ticks = Axis(axis.low / 100, axis.high / 100).ticks()
    return axis, [(at, f"{float(text):,.10g}") for at, text in ticks if float(text) >= 0]
