"""`motormind report` writes pages that work in a browser, alone and offline."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.bags import SIZE, collision, story, write_bag
from support.browser import chromium

from motormind_ros.cli.main import main
from motormind_ros.core.observations import Change, ChangeKind, Survey
from motormind_ros.core.plan import MissionResult, Outcome, Verdict
from motormind_ros.core.values import Ids
from motormind_ros.episodes.layout import STORAGE_FILE

MARKUP = """</pre></script></svg>"'><img src=x onerror="window.ran=1"><b id=made>{{ 7*7 }} é 猫"""
LOADED = """new Promise(done => { const v = document.querySelector("video");
    v.onloadeddata = v.onerror = () => done(v.duration);
    if (v.readyState > 1) done(v.duration) })"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as running:
        yield running


def report(*words):
    assert main(["report", *map(str, words)]) == 0


def not_found(mission):
    changes = {
        Survey: {"missing": ("blue cube",)},
        Verdict: {"done": False},
        MissionResult: {"outcome": Outcome.GAVE_UP},
    }
    values = story(mission, model="some-vlm")
    return [(at, replace(value, **changes.get(type(value), {}))) for at, value in values]


def text_of(browser, selector):
    return browser.value(f"document.querySelector({selector!r}).textContent")


def test_the_page_plays_draws_and_links_with_no_other_file(tmp_path, browser):
    report(write_bag(tmp_path / "bag"), "--out", tmp_path / "alone.html")
    shutil.rmtree(tmp_path / "bag")
    browser.open(tmp_path / "alone.html")

    assert browser.value(LOADED) == pytest.approx(4, abs=0.5)
    assert "stand-in" in text_of(browser, ".notice")
    assert "No part is at fault" in text_of(browser, "#blame")
    cells = browser.value("[...document.querySelector('#motion-1').cells].map(c => c.innerText)")
    assert "jaws to 0 mm" in cells[1] and "jaws to 0 mm" in cells[2]
    assert "jaws to 40 mm" in cells[3] and cells[4].startswith("done")
    assert "$0.0060" in text_of(browser, "#spending")

    centre = (
        "(b => [b.x + b.width / 2, b.y + b.height / 2])(document.querySelector({!r}).getBBox())"
    )
    for drawn in "#grounding path.box", "#grounding path.target", "#grounding circle":
        assert browser.value(centre.format(drawn)) == pytest.approx(np.divide(SIZE, 2), abs=1)

    browser.value("document.querySelector('.lane.executor a').click()")
    assert browser.value("document.querySelector('#call-3').open")
    assert browser.value("document.querySelector('video').currentTime") == pytest.approx(1.2)
    x, y = browser.value(
        "(f => { f.scrollIntoView(); const b = f.getBoundingClientRect();"
        " return [b.x + b.width / 2, b.y + b.height / 2] })(document.querySelector('#call-3 svg'))"
    )
    red, _, blue = Image.open(io.BytesIO(browser.screenshot())).getpixel((x, y))[:3]
    assert blue > red + 100  # the cube that the model was shown

    requests = [each["request"]["url"] for each in browser.happened("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [
        (tmp_path / "alone.html").as_uri()
    ]
    assert not browser.happened("Runtime.exceptionThrown") + browser.happened("Log.entryAdded")


def test_the_report_of_a_collision_opens_at_it_with_the_path_and_the_obstacle(tmp_path, browser):
    report(write_bag(tmp_path, collision(None)))
    browser.open(tmp_path / "report.html")
    browser.value(LOADED)
    assert browser.value("document.querySelector('video').currentTime") == pytest.approx(3.0)
    assert text_of(browser, "section h2") == "Collision at 3.0 s"
    assert 'the pose of "blue cube' in text_of(browser, "#incident .first")
    drawn = "[...document.querySelectorAll('#incident path.{}')].map(p => p.getBBox().height)"
    assert browser.value(drawn.format("planned"))[-1] > 100  # in the view from beside
    assert len(browser.value(drawn.format("obstacle"))) == 4
    assert not browser.happened("Runtime.exceptionThrown")


def test_a_topic_with_no_section_of_its_own_gets_a_lane_and_a_line(tmp_path, browser):
    change = Change(Ids("m1", "s1", "a1"), ChangeKind.INTRUSION, "", MARKUP, ("scene",))
    report(write_bag(tmp_path, [*story()[:10], (1.8, change), *story()[10:]]))
    browser.open(tmp_path / "report.html")
    assert f"kind: intrusion; text: {MARKUP}" in text_of(browser, "#story")
    assert browser.value("document.querySelectorAll('.lane.changes a, #made').length") == 1


def test_markup_stays_text_on_the_page_and_in_the_index(tmp_path, browser):
    write_bag(tmp_path / "bag", story("../" + MARKUP, MARKUP, MARKUP, MARKUP))
    results = {"suite": MARKUP, "episodes": [{"task": MARKUP, "outcome": MARKUP}]}
    (tmp_path / "results.json").write_text(json.dumps(results | {"summary": {MARKUP: MARKUP}}))
    report(tmp_path)
    (page,) = (tmp_path / "reports").iterdir()
    for file in tmp_path / "index.html", page:
        browser.open(file)
        assert text_of(browser, "h1") == MARKUP
        assert browser.value("document.querySelectorAll('img, #made, [onerror]').length") == 0
        assert browser.value("window.ran") is None
    assert text_of(browser, "#call-3 .pair div + div pre") == MARKUP
    assert MARKUP in text_of(browser, "#grounding svg text")


def test_a_benchmarks_index_leads_to_the_part_at_fault(tmp_path, browser):
    write_bag(tmp_path / "one", story("one"))
    write_bag(tmp_path / "two", not_found("two"))
    write_bag(tmp_path / "three", story("three"))
    (write_bag(tmp_path / "wrecked") / STORAGE_FILE).write_bytes(b"")
    rows = [
        {"task": "t", "seed": seed, "truth": name == "one", "bag": f"/moved/{name}"}
        for seed, name in enumerate(["one", "two", "three", "lost"])
    ]
    results = {"suite": "tabletop", "model": "stand-in", "episodes": rows, "summary": {"n": 0.5}}
    (tmp_path / "results.json").write_text(json.dumps(results), encoding="utf-8-sig")
    report(tmp_path)

    browser.open(tmp_path / "index.html")
    table = browser.value(
        "[...document.querySelectorAll('tr')].map(r => [...r.cells].map(c => c.innerText.trim()))"
    )
    assert [row[1:5] for row in table[1:4]] == [
        ["0", "succeeded", "true", ""],
        ["2", "succeeded", "false", "verdict"],
        ["1", "gave up", "false", "grounding"],
    ]
    assert "is empty" in table[4][5] and table[5][5] == "no bag"
    assert "stand-in" in text_of(browser, ".notice")

    browser.open(tmp_path / browser.value("document.links[2].getAttribute('href')"))
    assert text_of(browser, "#blame h2") == "Look first at: grounding"
    assert 'No camera finds "blue cube"' in text_of(browser, "#blame .first")
    assert "stand-in" not in browser.value("document.body.innerText")


@pytest.mark.parametrize("kept", [1, 5, 10])
def test_a_mission_that_is_cut_short_and_has_no_video_is_reported_as_such(tmp_path, capsys, kept):
    report(write_bag(tmp_path, story()[:kept], video=False), "--json")
    answer = json.loads(capsys.readouterr().out)
    assert answer["missions"][0]["outcome"] == "unfinished"
    page = (tmp_path / "report.html").read_text()
    assert "the recording ends before the mission does" in page
    assert ("<video" in page) == (kept > 1)  # from the observations


@pytest.mark.parametrize("command", ["report", "export"])
def test_bad_paths_are_refused_with_the_cause_and_nothing_is_written(tmp_path, capsys, command):
    def refused(*words):
        assert main([command, *map(str, words)]) == 2
        return capsys.readouterr().err

    assert "does not exist" in refused(tmp_path / "nothing")
    assert "holds no bag" in refused(tmp_path)
    assert not list(tmp_path.iterdir())
    (file := tmp_path / "results.json").write_text("[]")
    assert "no list of `episodes`" in refused(tmp_path)
    assert "is not a bag" in refused(file)
    assert "choose another --out" in refused(write_bag(tmp_path / "bag"), "--out", file / "below")
