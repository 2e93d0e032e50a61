import pytest
from session import windows

import tsactive as ta


@pytest.fixture
def data(tmp_path):
    return windows.write(tmp_path / "data.csv")


@pytest.fixture
def session(tmp_path, data):
    return ta.Session(tmp_path / "s.db", data, positives=["000"])
