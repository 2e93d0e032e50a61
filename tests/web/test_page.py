"""The whole flow in headless Chromium."""

from urllib.parse import urlsplit

import numpy as np
import pytest
from session import windows

import tsactive as ta

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def visit(page, url):
    page.goto(url)
    settle(page)


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def click(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


def question(page):
    return page.inner_text("#question")


def answer(page, count):
    for _ in range(count):
        press(page, "y" if windows.is_positive(question(page)) else "n")


def picture(page, cell=0):
    return page.locator("#channels canvas").nth(cell).evaluate("canvas => canvas.toDataURL()")


def test_from_browsing_to_a_download(page, servers, tmp_path):
    session = ta.Session(tmp_path / "s.db", windows.write(tmp_path / "data.csv", range(70)))
    visit(page, servers.start(session.path))
    expect(page.locator("#list-title")).to_have_text("Pick a first positive")
    click(page, "Next")
    click(page, "055 is positive")
    assert [question(page)] == session.ask()
    assert page.inner_text("#positive") == "055"

    answer(page, 6)
    skipped, before = question(page), picture(page)
    press(page, "s")
    assert (page.inner_text("#skipped"), picture(page) != before) == ("1", True)
    press(page, "u")
    assert (question(page), picture(page)) == (skipped, before)
    positives = sum(session.labels.values())
    assert page.inner_text("#positives") == str(positives)
    assert page.inner_text("#negatives") == str(7 - positives)
    expect(page.locator("#predicted")).to_have_text(str(session.predict().sum()))

    click(page, "Audit")
    page.fill("[name=size]", "6")
    click(page, "Start an audit")
    answer(page, 6)
    low, high = session.audit_report().positives[1:]
    expect(page.locator(".interval").last).to_contain_text(f"{low:.0f} to {high:.0f}")

    click(page, "Find them all")
    assert session.strategy == "search"
    click(page, "Ranked list")
    session.export(tmp_path / "ranked.csv")
    best = (tmp_path / "ranked.csv").read_text().splitlines()[1:51]
    expect(page.locator("#rows .link")).to_have_text([line.split(",")[0] for line in best])
    with page.expect_download() as download:
        click(page, "CSV")
    assert download.value.path().read_bytes() == (tmp_path / "ranked.csv").read_bytes()


def test_a_wrong_answer_is_marked_and_corrected_and_then_it_advises_stopping(
    page, servers, session
):
    for id in [*session.ids[::5], *session.ids[:38]]:
        session.tell(id, windows.is_positive(id) or id == "001")
    session.strategy = "search"
    visit(page, servers.start(session.path))
    expect(page.locator("#verdict")).to_contain_text("You can stop")
    click(page, "Answers")
    expect(page.locator("#rows tr").first).to_contain_text("Doubtful")
    page.get_by_role("button", name="001", exact=True).click()
    expect(page.locator("#context")).to_contain_text("Marked as positive")
    press(page, "n")
    assert session.labels["001"] is False
    expect(page.get_by_role("button", name="001 is negative", pressed=True)).to_be_visible()


def test_a_failed_save_is_shown_and_can_be_retried(page, servers, session):
    url = servers.start(session.path)
    visit(page, url)
    asked = question(page)
    servers.kill()
    press(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert question(page) == asked
    servers.start(session.path, urlsplit(url).port)
    press(page, "n")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert session.labels == {"000": True, asked: False}


def test_a_second_tab_does_not_overwrite_the_first(page, servers, session):
    url, other = servers.start(session.path), page.context.new_page()
    visit(page, url)
    visit(other, url)
    asked = question(page)
    press(page, "n")
    press(other, "y")
    expect(other.get_by_role("alert")).to_contain_text("another tab")
    assert question(other) == question(page)
    assert session.labels == {"000": True, asked: False}


def test_held_keys_double_clicks_and_typing_give_no_stray_answers(page, servers, session):
    visit(page, servers.start(session.path))
    for _ in range(3):
        page.keyboard.down("n")
        settle(page)
    page.keyboard.up("n")
    page.dblclick("#no", delay=150)
    press(page, "Control+y")
    click(page, "Ranked list")
    page.locator("#find").press_sequentially("yes")
    expect(page.locator("#list-empty")).to_be_visible()
    assert len(session.labels) == 3


def test_ids_and_channel_names_stay_text(page, servers, tmp_path):
    ids = [f"<i>{number}</i>&amp;/?#" for number in range(6)]
    data = windows.write(tmp_path / "data.csv", range(6), ids=ids, header="id,time,<i>a</i>,b")
    visit(page, servers.start(ta.Session(tmp_path / "s.db", data, ids[:1]).path))
    assert page.inner_text("#positive") == ids[0]
    assert page.inner_text(".caption b") == "<i>a</i>"
    press(page, "n")
    click(page, "Ranked list")
    expect(page.locator("#rows .link").first).to_have_text(ids[0])
    assert page.locator("i").count() == 0


@pytest.mark.parametrize("shape", [(60, 30), (1, 10_000)])
def test_many_channels_and_long_series_can_be_read_and_zoomed(page, servers, tmp_path, shape):
    cube = np.random.default_rng(0).normal(size=(2, *shape)).cumsum(axis=-1).round(2)
    np.save(tmp_path / "data.npy", cube)
    session = ta.Session(tmp_path / "s.db", tmp_path / "data.npy", [0], model="nearest")
    visit(page, servers.start(session.path))
    assert page.locator("#channels canvas").count() <= 18
    last = page.locator("#channels .columns").last
    last.scroll_into_view_if_needed()
    plot = last.locator(".u-over").first

    def read_at(x):
        plot.hover(position={"x": x, "y": 20})
        value, step = last.locator(".readout").first.inner_text().split(" at step ")
        assert float(value) == cube[1, -1, int(step)]
        return int(step)

    start = read_at(200)
    page.mouse.down()
    read_at(300)
    page.mouse.up()
    assert abs(read_at(2) - start) <= 1 + shape[1] / 100
    press(page, "0")
    assert read_at(3) <= shape[1] / 100


def test_a_tab_left_open_catches_up_with_a_grown_file(page, servers, session):
    url = servers.start(session.path)
    visit(page, url)
    servers.kill()
    windows.write(session.source.path, range(50))
    servers.start(session.path, urlsplit(url).port)
    press(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#data")).to_contain_text("50 series")
    asked = question(page)
    press(page, "n")
    assert ta.Session(session.path).labels == {"000": True, asked: False}


def test_series_of_any_length_are_labelled_to_the_end(page, servers, tmp_path):
    rows = [f"{n},{step},{step % 3}\n" for n in (1, 2, 9, 30) for step in range(n)]
    (tmp_path / "data.csv").write_text("id,time,x\n" + "".join(rows))
    session = ta.Session(tmp_path / "s.db", tmp_path / "data.csv", ["9"])
    visit(page, servers.start(session.path))
    for key in "nysn":
        press(page, key)
    expect(page.locator("#finished")).to_be_visible()
    assert len(windows.logged(session.path)) == 4
    press(page, "u")
    expect(page.locator("#channels canvas").first).to_be_visible()
    assert [question(page)] == session.ask()
