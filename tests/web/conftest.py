import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from session import windows

import tsactive as ta


class Servers:
    """One server at a time, in a process of its own."""

    def __init__(self, nursery):
        self._nursery, self._pid = nursery, None

    def start(self, path, port=0):
        print(path, port, file=self._nursery.stdin, flush=True)
        pid, url = self._nursery.stdout.readline().split()
        self._pid = int(pid)
        return url

    def kill(self):
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self._pid = None
            assert int(self._nursery.stdout.readline()) == -signal.SIGKILL


@pytest.fixture(scope="session")
def nursery():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    command = [sys.executable, Path(__file__).with_name("nursery.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as one:
        yield one


@pytest.fixture
def servers(nursery):
    servers = Servers(nursery)
    yield servers
    servers.kill()


@pytest.fixture
def session(tmp_path):
    return ta.Session(tmp_path / "s.db", windows.write(tmp_path / "data.csv"), ["000"])


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("the page is not tested: install chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """It fails the test on any script error, and on any request that leaves this computer."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 700}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield context.new_page()
    assert not faults
