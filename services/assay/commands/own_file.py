"""Commands for one file of your own, with no suite."""

from typing import Annotated, Any

import typer

import assay
from assay import terminal
from assay.commands.options import FAILED, Output, Overwrite
from assay_shared.errors import InputError

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A table of texts and labels: a path or a URL.")
]
Text = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="The text column. Repeat it to join several."),
]
Label = Annotated[str | None, typer.Option(metavar="COL", help="The label column.")]
Id = Annotated[
    str | None, typer.Option(metavar="COL", help="Your key for a row, carried into row files.")
]
SingleLabel = Annotated[
    bool, typer.Option("--single-label", help="Take a label such as 'a, b' for one class.")
]


def check(
    file: File,
    text: Text = None,
    label: Label = None,
    id: Id = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Hold out whole groups, such as customers.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="Hold out the latest rows.")
    ] = None,
    single_label: SingleLabel = False,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Test on these rows, and hold none out.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="FILE", help="Judge this version of FILE, not a cleaner.")
    ] = None,
    reviewed: Annotated[
        str | None, typer.Option(metavar="FILE", help="A review.csv that you have filled in.")
    ] = None,
    output: Output = None,
    overwrite: Overwrite = False,
    row_text: Annotated[
        bool, typer.Option(help="Whether the report quotes rows. Leave them out to share it.")
    ] = True,
) -> None:
    """Profile a file, clean it, and say whether to use the result."""
    with terminal.progress_bar() as on_progress:
        checked = assay.check(
            file,
            text=text,
            label=label,
            id=id,
            group=group,
            time=time,
            single_label=single_label,
            test=test,
            against=against,
            reviewed=reviewed,
            output=output,
            overwrite=overwrite,
            row_text=row_text,
            on_progress=on_progress,
        )
    terminal.show_check(checked)
    raise typer.Exit(0 if checked.ok else FAILED)


def clean(
    file: File,
    output: Annotated[str, typer.Option(metavar="FILE", help="Its name implies its format.")],
    text: Text = None,
    label: Label = None,
    id: Id = None,
    cleaner: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Any cleaner or step, or MODULE:FUNCTION. 'none' only converts. 'redact', "
            "'annotate', 'hash', 'substitute' and 'rewrite' are for personal data.",
        ),
    ] = "evidence",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A cleaner's option. May be repeated."),
    ] = None,
    single_label: SingleLabel = False,
    redact: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Anonymize this column too.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Leave this column out.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Write this column as it is, unscanned.")
    ] = None,
) -> None:
    """Write a file's kept rows, and beside them what was changed."""
    from assay.own_file.cleaning import changes_file
    from assay_workers.files.storage import shown

    with terminal.progress_bar() as on_progress:
        cleaned = assay.clean(
            file,
            output,
            text=text,
            label=label,
            id=id,
            cleaner=cleaner,
            options=_options(settings or []),
            single_label=single_label,
            redact=redact,
            drop=drop,
            keep=keep,
            on_progress=on_progress,
        )
    written = [output] if cleaner == "none" else [output, changes_file(output)]
    terminal.say(repr(cleaned), f"Wrote {' and '.join(map(shown, written))}.")


def _options(settings: list[str]) -> dict[str, Any]:
    """Values are YAML, and `a.b=c` is `a: {b: c}`. No message repeats one: it may be a key."""
    import yaml

    options: dict[str, Any] = {}
    for place, setting in enumerate(settings, 1):
        path, _, value = setting.partition("=")
        *parents, key = path.split(".")
        try:
            if not value:  # YAML would make it null, which turns `model` off.
                raise ValueError
            owner = options
            for parent in parents:
                owner = owner.setdefault(parent, {})
            owner[key] = yaml.safe_load(value)
        except ValueError, TypeError, AttributeError, RecursionError, yaml.YAMLError:
            raise InputError(
                f"--set number {place} cannot be used. Write it like threshold=0.3, "
                "'entities=[person, email]' or rewriter.base_url=URL beside rewriter.model=NAME."
            ) from None
    return options
