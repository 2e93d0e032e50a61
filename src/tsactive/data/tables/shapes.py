"""From a table of any layout to series."""

from dataclasses import replace

from tsactive.data.ragged import Panel
from tsactive.data.tables.long import read_long
from tsactive.data.tables.options import TableOptions
from tsactive.data.tables.roles import assign
from tsactive.data.tables.table import Table, listing
from tsactive.data.tables.wide import read_wide
from tsactive.errors import InputError


def to_panel(table: Table, options: TableOptions) -> Panel:
    if not len(table):
        raise InputError(f"{table.source} has no rows of data.")
    roles = assign(table, options)
    panel = (read_wide if roles.wide else read_long)(table, roles, options)
    notes = panel.notes
    if roles.left_out:
        notes += (f"Not read as channels: {listing([table.names[c] for c in roles.left_out])}.",)
    channels = panel.channels if table.headed else None
    # Channels keep the spelling that was asked for, so that they match the stored ones.
    return replace(panel, channels=options.channels or channels, notes=notes)
