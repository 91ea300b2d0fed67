"""User studies. Every answer here is a script's."""

import base64
import io
import json
import threading
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from browser import CHROMIUM
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from s2hlib import InputError, images, intervals
from s2hlib.labels import Region
from s2hlib.study import Sitting, Study, preference, realism, tally
from s2hlib.study.design import QUESTIONS, WARM_UP
from s2hlib.study.server import server_for
from s2hlib.study.tally import share
from s2hlib.widgets.ballot import Ballot

TINTS = {"red": (200, 0, 0), "green": (0, 200, 0), "blue": (0, 0, 200)}


def filled(folder, colour, count):
    for number in range(count):
        images.save(Image.new("RGB", (16, 32), colour), folder / f"{number}.png")
    return folder


def read(path):
    regions = np.zeros((32, 16), np.uint8)
    regions[2:8, 6:10], regions[8:30, 4:12] = Region.FACE, Region.DRESS
    return images.read(path), regions


@pytest.fixture
def inputs(tmp_path):
    sketches = filled(tmp_path / "sketches", "white", 3)
    return sketches, sketches, {n: filled(tmp_path / n, tint, 3) for n, tint in TINTS.items()}


@pytest.fixture
def vote(tmp_path, inputs):
    return preference(tmp_path / "vote", *inputs)


@pytest.fixture
def glimpses(tmp_path):
    real = filled(tmp_path / "real", TINTS["red"], 12)
    return realism(tmp_path / "test", real, filled(tmp_path / "made", TINTS["blue"], 15), read)


def tint_of(url):
    picture = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    return list(TINTS)[np.argmax(picture.getpixel((128, 256)))]


def test_votes_go_to_the_picture_that_was_clicked(vote):
    places = set()
    for name in ("p1", "p2"):
        sitting = Sitting(vote, name)
        while "question" in (view := sitting.view()):
            wanted = "blue" if view["question"] == QUESTIONS["quality"] else "red"
            places.add(place := [tint_of(url) for url in view["choices"]].index(wanted))
            sitting.answer(view["step"], place)
    counted = tally(vote)
    assert (counted["participants"], counted["finished"], counted["answers"]) == (2, 2, 24)
    assert [counted["shares"]["red"][question] for question in QUESTIONS] == [1, 1, 0, 1]
    assert counted["shares"]["blue"]["intervals"]["quality"] == intervals.wilson(6, 6)
    assert len(places) > 1 and vote.steps("p1") != vote.steps("p2")


def test_a_sitting_resumes_and_a_repeated_click_counts_once(vote):
    first = Sitting(vote, "P1")
    for step in (0, 0, 1, 5):
        first.answer(step, 1)
    saved = json.loads((vote.folder / "answers/p1.json").read_text())
    assert saved["version"] == 1 and len(saved["answers"]) == 2
    assert Sitting(Study.open(vote.folder), "p1").view() == first.view()
    assert tally(vote)["finished"] == 0


@pytest.mark.parametrize("place", [3, -1, "1", None, 0.5])
def test_a_choice_that_was_not_offered_is_refused(vote, place):
    sitting = Sitting(vote, "p1")
    assert "not one of the choices" in sitting.reply({"step": 0, "place": place})["error"]
    assert sitting.answers() == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "damaged"), ('{"version": 2}', "newer"), ('{"version": 1, "answers": [{}]}', "not fit")],
)
def test_answers_that_cannot_be_read_are_not_overwritten(vote, text, cause):
    sitting = Sitting(vote, "p1")
    sitting.answer(0, 0)
    sitting.path.write_text(text)
    with pytest.raises(InputError, match=f"p1.json: .*{cause}"):
        sitting.answer(0, 0)
    assert sitting.path.read_text() == text


def test_bad_studies_are_refused(vote, inputs, tmp_path):
    sketches, references, systems = inputs
    with pytest.raises(InputError, match="already holds"):
        preference(vote.folder, *inputs)
    with pytest.raises(InputError, match="no answers"):
        tally(vote)
    with pytest.raises(InputError, match="not a name"):
        Sitting(vote, "../p1")
    with pytest.raises(InputError, match="no study here"):
        Study.open(sketches)
    with pytest.raises(InputError, match="only 3 pictures"):
        realism(tmp_path / "new", sketches, references, read)
    (systems["red"] / "1.png").unlink()
    with pytest.raises(InputError, match="red: no picture called 1"):
        preference(tmp_path / "new", *inputs)


def test_realism_is_balanced_and_hides_faces(glimpses):
    assert [trial["kind"] for trial in glimpses.trials].count("real") == len(glimpses.trials) / 2
    picture = images.read(glimpses.picture(0))
    assert picture[[70, 300, 300], [128, 128, 5]].tolist() == [[128] * 3, [200, 0, 0], [255] * 3]


def test_realism_drops_the_first_ten_answers(glimpses):
    sitting = Sitting(glimpses, "p1")
    while "question" in (view := sitting.view()):
        fooled = view["step"] >= WARM_UP or tint_of(view["glimpse"]) == "blue"
        sitting.answer(view["step"], 0 if fooled else 1)  # always wrong, and then always "real"
    counted = tally(glimpses)
    mistakes = counted["shares"]["mistakes"]
    assert counted["answers"] == 24 - WARM_UP
    assert (mistakes["real rated generated"], mistakes["generated rated real"]) == (0, 1)


def test_people_who_disagree_widen_the_interval():
    _, alike = share([[True, False] * 50] * 4)
    value, split = share([[True] * 100, [False] * 100] * 2)
    assert value == 0.5 and alike == pytest.approx((0.451, 0.549), abs=1e-3)
    assert split[1] - split[0] > 0.5


def test_the_widget_saves_and_moves_on(vote, monkeypatch):
    widget, sent = Ballot(vote.folder, "p1"), []
    monkeypatch.setattr(widget, "send", sent.append)
    for message in ({}, {"step": 0, "place": 2}):
        widget._handle_custom_msg(message, [])
    assert [view["step"] for view in sent] == [0, 1]
    assert Sitting(vote, "p1").answers()[0]["place"] == 2


@contextmanager
def serving(sitting):
    server, address = server_for(sitting)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield address
        finally:
            server.shutdown()


def test_the_server_takes_answers_only_at_its_own_address(vote):
    sitting, post = Sitting(vote, "p1"), build_opener(ProxyHandler({})).open
    with serving(sitting) as address:
        with pytest.raises(HTTPError, match="404"):
            post(address + "x", b'{"step": 0, "place": 0}')
        assert json.load(post(address, b'{"step": 0, "place": 1}'))["step"] == 1
    assert [answer["place"] for answer in sitting.answers()] == [1]


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_both_protocols_in_a_browser(vote, glimpses):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        expect.set_options(timeout=60_000)
        with serving(sitting := Sitting(vote, "p1")) as address:
            page.goto(address)
            page.locator(".s2h-choice").nth(2).click()
            expect(page.locator("h3")).to_have_text(QUESTIONS["appearance"])
            page.keyboard.press("2")
            expect(page.locator("small")).to_have_text("2 of 12 answers saved")
            page.reload()
            expect(page.locator("h3")).to_have_text(QUESTIONS["quality"])
        assert [answer["place"] for answer in sitting.answers()] == [2, 1]

        with serving(sitting := Sitting(glimpses, "p1")) as address:
            page.clock.install(time=0)
            page.goto(address)
            page.clock.pause_at(3600)
            page.get_by_role("button", name="Start").click()
            expect(page.locator("img")).to_be_visible()
            page.clock.run_for(990)
            expect(page.locator("img")).to_be_visible()
            expect(page.get_by_role("button", name="Generated")).to_be_disabled()
            page.clock.run_for(20)
            expect(page.locator("img")).to_have_count(0)
            page.get_by_role("button", name="Generated").click()
            expect(page.locator("small")).to_have_text("1 of 24 answers saved")
        assert sitting.answers()[0]["choice"] == "generated"
