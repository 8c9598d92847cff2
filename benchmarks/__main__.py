"""Run the benchmarks and print a Markdown table. Exit with 1 if a figure misses its target."""

import argparse
import sys
from importlib import import_module

from benchmarks.figures import Figure

_GROUPS = (
    "fits",
    "study",
    "training",
    "commands",
    "duplicates",
    "scale",
    "fleet",
    "gpu",
    "models",
    "dashboard",
    "export",
    "privacy",
    "edits",
    "scorers",
    "calibration",
    "recovery",
)


def _row(figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if figure.value >= 999.5 else f"{round(figure.value, 3):z.3g}"
    limits = {"at least": figure.at_least, "at most": figure.at_most}
    target = "".join(
        f"{word} {round(limit, 2):,}" for word, limit in limits.items() if limit is not None
    )
    missed = "" if figure.meets_target else " (missed)"
    return f"| {figure.name} | {value} {figure.unit} | {target}{missed} | {figure.detail} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(_GROUPS)}; all by default")
    groups = parser.parse_args().groups or _GROUPS
    if unknown := set(groups).difference(_GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}")
    print("| figure | measured | target | detail |\n|---|--:|---|---|")
    met = True
    for group in groups:
        for figure in import_module(f"benchmarks.{group}").measure():
            print(_row(figure), flush=True)
            met &= figure.meets_target
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
