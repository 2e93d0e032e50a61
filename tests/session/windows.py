"""A small long table, in which every fifth series has a bump."""

import sqlite3
from contextlib import closing

import numpy as np


def series(number):
    rng = np.random.default_rng(number)
    steps = np.arange(12)
    bump = 3 * np.exp(-((steps - rng.uniform(3, 8)) ** 2) / 2) * (number % 5 == 0)
    return np.round([500 + 40 * (bump + rng.normal(0, 0.3, 12)), rng.normal(2, 0.1, 12)], 2)


def is_positive(id):
    return int(id) % 5 == 0


def write(path, numbers=range(40), *, shifted=(), ids=None, header="id,time,flow,heat"):
    lines = [header]
    for place, number in enumerate(numbers):
        id = f"{number:03}" if ids is None else '"{}"'.format(ids[place].replace('"', '""'))
        values = series(number) + (number in shifted)
        lines += [f"{id},{step},{a},{b}" for step, (a, b) in enumerate(values.T)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def answer(session, count):
    """Answer truthfully, and return the questions."""
    asked = []
    for _ in range(count):
        asked += session.ask()
        session.tell(asked[-1], is_positive(asked[-1]))
    return asked


def logged(path, columns="action, series, chosen_by"):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(f"SELECT {columns} FROM log ORDER BY number").fetchall()
