"""What the commands print. Users' text is never read as markup or as control codes."""

import logging
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    from assay.output.outcome import Outcome
    from assay.own_file.checking import Checked
    from assay.runs.coordinator import OnProgress, Progress
    from assay_shared.cleaning.results import Results
    from assay_shared.results import Failure
    from assay_workers.report.table import Table

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_TONES = {"helped": "green", "harmed": "red", "no_harm": "blue", "inconclusive": "yellow"}
_MOST_FAILURES = 10
_INDENT = 15


class InertFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _text(super().format(record)).plain


def say(*lines: str, style: str = "", to_stderr: bool = False) -> None:
    for line in lines:
        Console(stderr=to_stderr, soft_wrap=True).print(_text(line, style))


@contextmanager
def progress_bar() -> Iterator[OnProgress | None]:
    """For as long as a run is followed, which closing the terminal does not end."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return

    from rich import progress

    columns = ("{task.description:<9}", progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, progress.TimeElapsedColumn(), console=console, transient=True
    ) as bar:
        task = bar.add_task("reading", total=None)

        def show(now: Progress) -> None:
            bar.update(
                task,
                description=now.stage or "waiting",
                completed=now.ended,
                total=now.units or None,
            )

        yield show


def show_outcome(outcome: Outcome[Any]) -> None:
    from assay.studies.front import front

    front(outcome.study).show(outcome.results)
    say(f"Run {outcome.results.run_id}. Report: {outcome.folder / 'report.html'}")


def show_check(checked: Checked) -> None:
    from assay_workers.studies.cleaning.report.prose import profile

    [dataset] = checked.results.datasets
    say(str(checked.columns), *dataset.notes, "")
    say(*(f"{name:<{_INDENT}}{fact}" for name, fact in profile(dataset).items()), "")
    show_verdicts(checked.results)
    if checked.cleaned:
        say(repr(checked.cleaned))
    say(checked.advice, style="bold")
    say(f"Report: {checked.folder / 'report.html'}")


def show_verdicts(results: Results) -> None:
    from assay_workers.studies.cleaning.report.prose import alerts

    for one in results.headlines:
        _show_hanging(_text(one.verdict, f"bold {_TONES[one.verdict]}"), _text(one.sentence))
        for caveat in one.caveats:
            _show_hanging(Text(), _text(caveat, "dim"))
    show_troubles(alerts(results), results.failures)


def show_troubles(alerts: Iterable[str], failures: Iterable[Failure]) -> None:
    say(*alerts, style="yellow")
    failed = [one for one in failures if one.state == "failed"]
    say(
        *(f"Failed: {one.unit}: {one.error}" for one in failed[:_MOST_FAILURES]),
        style="red",
        to_stderr=True,
    )
    say("")


def _show_hanging(lead: Text, body: Text) -> None:
    console = _console()
    for line in body.wrap(console, max(console.width - _INDENT, 20)):
        line.rstrip()
        console.print(lead + " " * (_INDENT - len(lead)) + line)
        lead = Text()


def show_tables(*tables: Table) -> None:
    for table in tables:
        show_table(table.header, table.rows, table.names)


def show_table(header: Iterable[str], rows: list[list[str]], names: int) -> None:
    import rich.box
    import rich.table

    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
    for place, name in enumerate(header):
        table.add_column(
            name,
            justify="left" if place < names else "right",
            no_wrap=place >= names,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*map(_text, row))
    if rows:
        _console().print(table, "")


def _console() -> Console:
    """A file or a pipe has no edge to wrap at."""
    console = Console()
    return console if console.is_terminal else Console(width=1000)


def _text(words: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", words), style)
