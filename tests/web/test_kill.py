import random
import sqlite3
import threading
from contextlib import closing, suppress

import httpx
from session import windows

import tsactive as ta


def test_no_acknowledged_answer_is_lost_in_100_kills(tmp_path, servers):
    data = windows.write(tmp_path / "data.csv")
    path = ta.Session(tmp_path / "s.db", data, ["000"], model="nearest").path
    rng, acknowledged = random.Random(0), {}

    def answer_once(client, url, state):
        series, action = f"{rng.randrange(1, 40):03}", rng.choice(["yes", "no", "skip", "undo"])
        change = {"stamp": state["stamp"], "seen": state["seen"]}
        if action == "undo" and state["undoable"]:
            series = state["undoable"]["series"]
            reply = client.post(f"{url}api/undo", json=change)
        else:
            action = action.replace("undo", "skip")
            label = {"yes": True, "no": False, "skip": None}[action]
            reply = client.post(
                f"{url}api/answer", json=change | {"series": series, "label": label}
            )
        after = reply.raise_for_status().json()
        if after["seen"] > state["seen"]:
            acknowledged[after["seen"]] = (action, series)
        return after

    with httpx.Client(trust_env=False) as client:
        for _ in range(100):
            url = servers.start(path)
            state = client.get(f"{url}api/state").json()
            assert state["seen"] >= max(acknowledged, default=0)
            state = answer_once(client, url, state)
            killer = threading.Timer(rng.uniform(0, 0.03), servers.kill)
            killer.start()
            with suppress(httpx.TransportError):
                while killer.is_alive():
                    state = answer_once(client, url, state)
            killer.join()

    saved = dict(enumerate(windows.logged(path, "action, series"), 1))
    assert len(acknowledged) > 50
    assert acknowledged.items() <= saved.items()
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
