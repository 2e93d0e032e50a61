"""`tsactive export`."""

from pathlib import Path

import click

from tsactive.cli.reading import PATH, moved_data, out_option, show_notes


@click.command()
@click.argument("path", metavar="SESSION", type=PATH)
@out_option
@moved_data
def export(path: Path, out: Path, data: Path | None) -> None:
    """Rank a session's series, the likeliest positive first.

    The columns are id, probability, predicted (1 for positive) and labelled (1 if a person gave
    the label).
    """
    from tsactive.session.session import Session

    session = Session(path, data, read_only=True)
    show_notes(session.notes)
    session.export(out)
