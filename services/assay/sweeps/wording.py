"""A sweep's results in sentences and tables, for the terminal and the page alike."""

import json
from collections import Counter
from collections.abc import Collection

from pydantic import JsonValue

from assay.sweeps.ranking import is_beaten
from assay.sweeps.results import Difference, Place, Ranking, SweepResults
from assay_shared.statistics.verdicts import MIN_SEEDS
from assay_workers.report import formats
from assay_workers.report.formats import METRIC_NAMES, MISSING, percent, plural, points
from assay_workers.report.table import Table, table_of

_LONGEST_VALUE = 60
_EFFECTS = {
    "helped": "it helped",
    "harmed": "it did harm",
    "no_harm": "it did no harm, and no gain was shown",
    "inconclusive": "there is no clear answer",
}


def spelled(value: JsonValue) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return (
        text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}\N{HORIZONTAL ELLIPSIS}"
    )


def short_names(paths: Collection[str]) -> dict[str, str]:
    """The last part of each path, where that is enough."""
    endings = {path: path.rpartition(".")[2] for path in paths}
    uses = Counter([*endings.values(), "*"])
    return {path: ending if uses[ending] == 1 else path for path, ending in endings.items()}


def label(results: SweepResults, place: Place) -> str:
    """Its name, with the values that set it apart."""
    own, told = [results.settings[number - 1] for number in place.settings], []
    for path, name in short_names(own[0].values).items():
        values = dict.fromkeys(spelled(one.values[path]) for one in own)
        if len(values) < len({spelled(one.values[path]) for one in results.settings}):
            told.append(f"{name}={' or '.join(values)}")
    return f"{place.name} ({', '.join(told)})" if told else place.name


def title(results: SweepResults, ranking: Ranking) -> str:
    sets = [one.test_hash for one in results.rankings if one.title == ranking.title]
    if len(sets) == 1:
        return ranking.title
    return f"{ranking.title}, test set {sets.index(ranking.test_hash) + 1}"


def finding(results: SweepResults, ranking: Ranking) -> str:
    first, *others = ranking.places
    score = f"{METRIC_NAMES[results.metric]} {percent(first.score)}"
    sentence = f"On {title(results, ranking)}, {label(results, first)} "
    if not others:
        sentence += f"has {score}, and nothing to be ranked against."
    elif ranking.has_winner:
        least = min(one.lead.delta for one in others if one.lead)
        sentence += f"won: {score}, {100 * least:.1f} points or more above the rest."
    else:
        level = sum(not is_beaten(one) for one in others)
        rest = "any other" if level == len(others) else f"{level} of the {len(others)} others"
        sentence += f"scored highest ({score}), but was not shown to be better than {rest}."
    if effect := first.effect:
        sentence += (
            f" Against no cleaning {_EFFECTS[effect.verdict]}: {points(effect.delta)} points."
        )
    return sentence


def alerts(results: SweepResults) -> list[str]:
    unfinished = [
        f"Setting {one.number} did not complete, so it is not ranked. {one.error}"
        for one in results.settings
        if one.status != "completed"
    ]
    titles = Counter(ranking.title for ranking in results.rankings)
    apart = [
        f"The settings have {sets} different sets of test rows on {name}. "
        "Each is ranked alone: scores on different rows cannot be compared."
        for name, sets in titles.items()
        if sets > 1
    ]
    return [*unfinished, *apart, *results.unranked]


def method(results: SweepResults) -> str:
    text = (
        "A winner is better than every other in its ranking, with p-values multiplied by the "
        f"{plural(results.pairs_tested, 'pair')} that the sweep holds."
    )
    if results.effects_tested:
        text += (
            f" Effects are against no cleaning, and corrected for all {results.effects_tested:,}."
            f" A verdict takes {MIN_SEEDS} seeds, and must hold on disputed test labels too."
        )
    return f"{text} Differences are in points; their 95% intervals are not adjusted."


def cost(name: str, amount: float) -> str:
    if name == "dollars":
        return formats.dollars(amount)
    return f"{amount:.2f}" if name == "seconds" else formats.count(amount)


def costs(ranking: Ranking) -> list[str]:
    """Those that are known for every place."""
    places = ranking.places
    return [name for name in places[0].costs if all(name in one.costs for one in places)]


def places(results: SweepResults, ranking: Ranking) -> Table:
    has_effects = any(one.effect for one in ranking.places)
    rows = [
        {
            "#": str(number),
            "entry": label(results, one),
            METRIC_NAMES[results.metric]: percent(one.score),
            "behind": _behind(one.lead),
            "adjusted p": formats.probability(one.lead.p_adjusted if one.lead else None),
            **({"effect": _effect(one.effect)} if has_effects else {}),
            **{name: cost(name, one.costs[name]) for name in costs(ranking)},
        }
        for number, one in enumerate(ranking.places, 1)
    ]
    return table_of(title(results, ranking), 2, rows)


def settings(results: SweepResults) -> Table:
    header = ["setting", "id", *short_names(results.settings[0].values).values(), "run", "status"]
    rows = [
        [
            str(one.number),
            one.id,
            *map(spelled, one.values.values()),
            one.run_id,
            "reused" if one.reused else one.status,
        ]
        for one in results.settings
    ]
    return Table("Settings", header, rows, len(header))


def _behind(lead: Difference | None) -> str:
    if not lead:
        return MISSING
    return f"{points(-lead.delta)} ({formats.interval(-lead.ci_high, -lead.ci_low)})"


def _effect(effect: Difference | None) -> str:
    return f"{points(effect.delta)} {formats.spaced(effect.verdict)}" if effect else MISSING
