import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from session.windows import logged

import tsactive as ta

STORED = Path(__file__).parent / "stored"


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_session_of_format_1_opens(tmp_path):
    """The stored files must never be written again: they stand for what users have."""
    folder = shutil.copytree(STORED, tmp_path / "stored")
    session = ta.Session(folder / "format-1.db")
    assert session.notes == ()
    assert (session.strategy, session.learner.skipped) == ("search", [3])
    assert session.labels == {
        **dict.fromkeys(["000", "005", "010", "015"], True),
        **dict.fromkeys(["001", "002", "011"], False),
    }
    assert session.learner.scaling.mean == pytest.approx((506.108073, 1.999323))
    assert session.ask(2) == ["014", "004"]
    assert (session.audit_report().answered, session.audit_report().size) == (2, 4)
    assert session.undo() == "011"
    assert not session.predict()[11]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("id,time\n" * 50), "not a tsactive session"),
        (
            lambda path: (
                path.unlink(),
                execute(path, "PRAGMA journal_mode = WAL", "CREATE TABLE log (x)"),
            ),
            "not a tsactive session",
        ),
        (lambda path: execute(path, "PRAGMA user_version = 2"), "newer session format 2"),
        (lambda path: os.truncate(path, 5000), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(session, data, make, message):
    make(session.path)
    before = contents(data.parent)
    with pytest.raises(ta.InputError, match=message):
        ta.Session(session.path, data, ["005"])
    assert contents(data.parent) == before


def test_an_interrupted_creation_can_be_repeated(tmp_path, data):
    (tmp_path / "s.db").touch()
    assert ta.Session(tmp_path / "s.db", data, ["000"]).labels == {"000": True}


@pytest.mark.parametrize("statement", ["DELETE FROM log", "UPDATE log SET action = 'no'"])
def test_the_log_is_append_only(session, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(session.path, statement)


def test_nothing_is_acknowledged_into_a_deleted_file(session):
    session.path.unlink()
    with pytest.raises(ta.InputError, match="Cannot save"):
        session.tell("001", False)
    assert not session.path.exists()


def test_a_file_put_back_from_a_copy_is_followed(session):
    copy = session.path.read_bytes()
    session.tell("001", False)
    session.path.write_bytes(copy)
    session.tell("002", False)
    assert session.labels == {"000": True, "002": False}


@contextmanager
def full_disk(_path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only(path):
    user = os.geteuid()
    path.parent.chmod(0o777)
    path.chmod(0o444)
    os.seteuid(user or 65534)  # root may write to anything
    try:
        yield
    finally:
        os.seteuid(user)
        path.chmod(0o644)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
@pytest.mark.parametrize("obstacle", [full_disk, read_only])
def test_a_failed_save_is_an_error_and_loses_nothing(data, obstacle):
    with tempfile.TemporaryDirectory() as folder:
        session = ta.Session(Path(folder, "s.db"), data, ["000"])
        session.tell("001", False)
        (question,) = session.ask()
        with obstacle(session.path), pytest.raises(ta.InputError, match=r"Cannot save.*has room"):
            session.tell(question, True)
        assert session.ask() == [question]
        assert len(logged(session.path)) == 2
        session.tell(question, True)
        assert ta.Session(session.path).labels == {"000": True, "001": False, question: True}
