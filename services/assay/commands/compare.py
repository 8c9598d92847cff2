"""The command that compares two runs."""

from typing import Annotated, Literal

import typer

from assay import terminal
from assay.commands.options import FAILED, Json

_ONLY = "FIELD=NAME"


def compare(
    a: Annotated[
        str, typer.Argument(metavar="A", help="The baseline run: its id, or enough of its end.")
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="The run to judge; or 'last'.")],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar=_ONLY, help="Only this dataset, defects, cleaner, probe, model or mode."
        ),
    ] = None,
    only_a: Annotated[list[str] | None, typer.Option(metavar=_ONLY, help="In run A alone.")] = None,
    only_b: Annotated[list[str] | None, typer.Option(metavar=_ONLY, help="In run B alone.")] = None,
    margin: Annotated[float, typer.Option(help="The largest loss that is no harm.")] = 0.01,
    require: Annotated[
        Literal["no_harm", "helped"] | None,
        typer.Option(help="Exit with 1 unless every verdict is this or better."),
    ] = None,
    metric: Annotated[
        Literal["accuracy", "macro_f1"] | None,
        typer.Option(help="The one for --require. [default: macro_f1; accuracy for mcq]"),
    ] = None,
    json: Json = False,
) -> None:
    """Say whether run B is better than run A."""
    from assay.comparing import wording
    from assay.comparing.findings import Terms
    from assay.comparing.runs import compare_runs
    from assay_shared.errors import InputError, SuiteError
    from assay_shared.settings import Settings
    from assay_shared.validation import validate
    from assay_workers.execution.site import Site

    chosen = {"only": only or [], "only_a": only_a or [], "only_b": only_b or []}
    try:
        terms = validate(Terms, chosen | {"margin": margin, "require": require, "metric": metric})
    except SuiteError as error:
        raise InputError(f"--{error.with_place()}") from None
    with Site.opened(Settings.read()) as site:
        compared = compare_runs(site, a, b, terms)
    failed = compared.gate and not compared.gate.passed
    if json:
        print(compared.model_dump_json(indent=1))
    else:
        table = wording.table(compared)
        terminal.say(f"A: {compared.a}", f"B: {compared.b}", "")
        terminal.show_tables(table)
        terminal.say(table.note, style="dim")
        terminal.say(*compared.warnings, style="yellow")
        terminal.say(*wording.gate_lines(compared), style="red" if failed else "green")
    raise typer.Exit(FAILED if failed else 0)
