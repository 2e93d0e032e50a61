"""`tsactive label`."""

import webbrowser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from tsactive.cli.reading import PATH, reading_options, show_notes
from tsactive.errors import InputError


@click.command()
@click.argument("data", type=PATH, required=False)
@click.option(
    "--positive",
    "positives",
    metavar="ID",
    multiple=True,
    help="A series known to be positive: its id or, without ids, its position from 0. "
    "Repeat it for each. Default: pick one on the page.",
)
@click.option(
    "--negative", "negatives", metavar="ID", multiple=True, help="A series known to be negative."
)
@click.option(
    "--session", "path", type=PATH, help="The file of answers. Default: DATA's name with .db."
)
@click.option("--model", metavar="NAME", help="auto (the default) or nearest.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Default: 8765 or, if that is taken, a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@reading_options
def label(
    data: Path | None, path: Path | None, port: int | None, no_browser: bool, **settings: Any
) -> None:
    """Label the series in DATA, in the browser.

    Each answer is saved as it is given. To resume, run the same command again, or give the
    session file in place of DATA.
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "uplot"))):
        raise InputError("The page needs the label extra. In a checkout: pip install '.[label]'")
    from tsactive.session.session import Session
    from tsactive.session.store import is_session
    from tsactive.web.server import listen, serve

    if path is None:
        if data is None:
            raise click.UsageError("Name the data to label, or a session to resume.")
        beside = data.resolve().parent / f"{data.resolve().stem}.db"
        data, path = (None, data) if is_session(data) else (data, beside)
    elif data and is_session(data):
        raise click.UsageError(f"{data} is a session, not data. To resume it, give it alone.")

    def announce(address: str) -> None:
        click.echo(f"Labelling at {address}")
        click.echo(f"Each answer is saved in {path}. Stop with Ctrl+C.")
        if not no_browser:
            webbrowser.open(address)

    with listen(port) as listener:
        session = Session(path, data, **settings)
        show_notes(session.notes)
        serve(session, listener, announce)
