"""The console in headless Chromium. The tests share one browser."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from selenium.webdriver import ActionChains, Keys

from moteseal.station import schema
from moteseal.station.server import Doors, Server
from moteseal.station.trust import Trust
from support.browser import DESKTOP, PHONE, Browser
from support.members import flipped, frame
from support.nodes import PATIENCE
from support.stations import MOTESEAL, wait_until
from support.stored import insert
from support.watching import ship, watch_of, webhook

TOKEN = "correct-horse-battery"
MARKUP = "<img/src=x/onerror=alert(1)>"
OVERFLOWS = "return document.documentElement.scrollWidth > arguments[0]"


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@contextmanager
def console_of(farm, browser, **doors):
    with (
        Trust(farm.site, farm.folder, clock=farm.now) as trust,
        Server(farm.engine, farm.site, trust, Doors(**doors), clock=farm.now) as server,
    ):
        browser.resize(*DESKTOP)
        browser.get("about:blank")
        browser.complaints()
        yield server.http_url


def fill(farm):
    worker = farm.worker()
    farm.motes[1].path, farm.motes[2].path = (0,), (1, 0)
    farm.join(worker, [1, 2])
    for farm.round in (1, 2):
        ship(worker, MARKUP, farm.aggregate([1, 2]), backlog=1234)
    forged = frame(flipped(farm.aggregate([2]).payload, -1))
    worker.take([forged, farm.failure(1), farm.report(1, [("glow", "2.5", MARKUP)], address=1)])
    command = {"name": b"", "time": 0, "issued": 0, "signer": 1, "signed_by": MARKUP}
    insert(farm.engine, schema.commands, command | {"target": "all", "payload": MARKUP.encode()})
    for node, standing, outcome in [("n1", "acted", 0), ("n2", "refused", 3)]:
        answer = {"standing": standing, "time": 0, "outcome": outcome, "result": 0}
        insert(farm.engine, schema.outcomes, {"command": 1, "node": node, **answer})
    watch = watch_of(farm)
    watch.look()
    watch.lease.release()


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_each_page_fits_a_desktop_and_a_phone_and_shows_names_as_text(browser, small_farm):
    fill(small_farm)
    with console_of(small_farm, browser) as url:
        for path, selector, shown in [
            ("/", "#map title", [f"Gateway {MARKUP}", "n1: active", "n2: active"]),
            ("/console/nodes", "tbody .badge", ["Never heard"] * 5 + ["Active"] * 2),
            ("/console/gateways", "tbody th, [data-label=Backlog]", [MARKUP, "1,234"]),
            ("/console/commands?node=n1", "td code, td .badge", [MARKUP, "1", "1"]),
            ("/console/commands/1?standing=refused", "tbody th, td .badge", ["n2", "Refused"]),
            ("/console/alerts", ".alerts strong", ["Forgery", "Forgery"]),
            ("/console/faults", ".alerts strong", ["A sample was altered on its way"]),
            ("/console/nodes/n1?since=", "#samples .badge", ["Signed", "Concealed", "Concealed"]),
        ]:
            browser.get(url + path)
            assert browser.texts(selector) == shown
            assert not browser.texts("main img")
            for size in (PHONE, DESKTOP):
                browser.resize(*size)
                wait_until(lambda size=size: not browser.execute_script(OVERFLOWS, size[0]))
        wait_until(lambda: len(browser.texts(".plot .scatterlayer")) == 3)
        assert sorted(browser.texts("#charts h2")) == ["door", f"glow {MARKUP}", "heat Cel"]
        assert "From 1 to 1, in 0 signed ◆ and 2 concealed readings" in browser.texts(".note")
        assert not browser.texts("main img")
        (blocked,) = browser.complaints()  # the style of Plotly's maps
        assert "plotly.js" in blocked
        assert "inline style" in blocked


def test_logging_in_searching_and_sorting_by_keyboard(browser, small_farm):
    fill(small_farm)
    with console_of(small_farm, browser, token=TOKEN) as url:
        browser.get(url.replace("127.0.0.1", "station.test") + "/console/nodes")
        assert "has no TLS" in browser.texts("main")[0]
        wait_until(lambda: browser.texts("#token:focus"))
        press(browser, TOKEN, Keys.ENTER)
        wait_until(lambda: browser.texts("#live") == ["Live"])
        press(browser, Keys.TAB, Keys.ENTER, Keys.TAB * 3, "cluster:1")
        wait_until(lambda: browser.texts("tbody th") == ["n3", "n1", "n2"])
        press(browser, Keys.TAB * 5)
        assert browser.texts(":focus") == ["Node"]
        press(browser, Keys.ENTER)
        wait_until(lambda: browser.texts("tbody th") == ["n1", "n2", "n3"])
        browser.one("header button").send_keys(Keys.ENTER)
        wait_until(lambda: browser.texts("#token"))


def test_an_empty_station_says_what_to_do_and_follows_along(browser, small_farm):
    with console_of(small_farm, browser) as url:
        browser.get(url.replace("127.0.0.1", "rebound.test"))
        assert browser.texts("body") == ["without a token, the station answers only as localhost"]
        browser.get(url)
        assert "moteseal fleet add" in browser.texts(".steps")[0]
        small_farm.worker().take([small_farm.report(1)])
        wait_until(lambda: browser.texts("#verdict h2") == ["All is well"])
        assert browser.texts("#map title") == ["The station", "n9: active"]
    wait_until(lambda: browser.texts("#live") == ["No answer from the station"])


@pytest.mark.emulated
def test_a_mote_of_the_demo_that_is_switched_off_raises_an_alert(browser, tmp_path):
    def silences():
        return [(each["event"], each["node"]) for each in hook.told if each["node"] == "far"]

    (tmp_path / "rows.csv").write_text("node,heat\nnear,20.5\nfar,21.5\n")
    (tmp_path / "points.csv").write_text("node,x,y\nnear,0,0\nmiddle,10,0\nfar,20,0\n")
    words = [
        "demo",
        "--serve",
        "--readings",
        "rows.csv",
        "--positions",
        "points.csv",
        "--range",
        "10",
        "--webhook",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with webhook() as hook, subprocess.Popen([MOTESEAL, *words, hook.url], **pipes) as demo:
        try:
            url = demo.stdout.readline().strip()
            browser.get(f"{url}/series?node=far")
            wait_until(lambda: browser.refresh() or json.loads(browser.texts("pre")[0]))
            browser.get(f"{url}/console/nodes")
            assert browser.texts("[data-label=Battery]") == ["3.00 V"] * 3
            assert browser.texts("[data-label=Parent]") == ["middle", "sink", "sink"]
            browser.get(f"{url}/console/commands")
            wait_until(lambda: browser.texts(".badge.acted") == ["3"])
            browser.get(url)
            link = browser.one("#map [href$='/far']")
            link.send_keys("")
            print("off far", file=demo.stdin, flush=True)
            wait_until(lambda: silences()[-1:] == [("began", "far")], 4 * PATIENCE)
            wait_until(lambda: "far: silent" in browser.texts("#map title"))
            assert "Node far has been silent since" in browser.texts("#verdict")[0]
            assert browser.switch_to.active_element == link  # so the page was not loaded again
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["points.csv", "rows.csv"]
