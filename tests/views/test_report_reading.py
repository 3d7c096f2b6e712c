"""Whether a person can read the report: what comes first, and what is covered or cut off. A page serves many tests."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from mla_watch.runs.records.journal import Journal, JournalEntry
from tests.support import cli
from tests.support.browser import launched, needs_chromium, opened
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import ENTROPY, REWARD, collapsed, flat, healthy, line, noisy, write_run
from tests.views.test_report_charts import axis_range, chart_of, traces

pytestmark = [needs_chromium, pytest.mark.slow, pytest.mark.xdist_group("report")]
LONG_RUN = "stuck-" + "WIDE_NAME_" * 12
LONG_TAG = "Game/" + "How often the agent met a wall, " * 6 + "in all"
TWO_RULES = """
rules:
  - {id: many-crashes, tag: Game/Crashes, above: 5}
  - {id: far-too-many-crashes, tag: Game/Crashes, above: 6}
"""


class Far(Roller):
    def observe(self):
        return [super().observe()[0] * [1, 1, 3, 1000]]


class Deaf(Roller):
    def move(self, action):
        super().move(np.array([action[0], 0]))

    def outcome(self):
        return (1, True) if abs(self.place[0] - self.target[0]) < 0.2 else (self.step_reward, False)


def write_runs():
    write_run("fell", collapsed())
    write_run("twice", healthy() | {"Game/Crashes": [0] * 57 + [9] * 3})
    write_run("mended", healthy() | {"Game/Crashes": [0] * 20 + [5.25] * 5 + [5.75] * 5 + [0] * 30})
    write_inspected_run("far", flat(), records_of(Far(), 2500))
    deaf = records_of(Deaf())
    write_inspected_run("deaf", flat(), deaf)
    write_inspected_run("deaf-but-learning", healthy() | {REWARD: line(0, 0.9)}, deaf)
    write_run("crashed", healthy())
    Path("results/crashed/mla_watch").mkdir()
    journal = Journal(Path("results/crashed"))
    journal.add(JournalEntry("end", "The disk is full.", time=4e9, ending="failed", fix="Make room."))
    journal.flush()
    spiky = noisy([0.5] * 3000)
    spiky[1234] = 99
    hits = {f"Game/hits_{name}": [value] * 3 for name, value in (("min", 1), ("mean", 2), ("max", 5))}
    write_run(LONG_RUN, {ENTROPY: line(1.4, 0.5), "Game/Spiky": spiky, LONG_TAG: [1, 2]} | hits)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLA_WATCH_CACHE", str(folder / "cache"))
        Path("mla-watch.yaml").write_text(TWO_RULES)
        write_runs()
        done = cli.run("report", "results/*")
        assert done.code == 0, done.err
    with launched() as browser:
        yield folder / "report.html", browser


@pytest.fixture(scope="module")
def page(report):
    with opened(*report, viewport={"width": 1280, "height": 800}) as (page, trouble):
        yield page
    assert trouble == []


@pytest.fixture(scope="module")
def phone(report):
    with opened(*report, viewport={"width": 390, "height": 700}, is_mobile=True, has_touch=True) as (page, trouble):
        yield page
    assert trouble == []


def boxes_of(locator):
    return locator.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def readout_at(chart, step, off=0):
    chart.page.mouse.move(0, 0)
    box = chart.locator(".nsewdrag").bounding_box()
    low, high = axis_range(chart, "x")
    chart.page.mouse.move(box["x"] + box["width"] * (step - low) / (high - low) + off, box["y"] + 30)
    chart.page.locator("#readout").wait_for()
    return chart.page.inner_text("#readout")


def trouble_of(page, run_id):
    return page.locator("#troubles li").filter(has=page.get_by_role("link", name=run_id, exact=True)).inner_text()


def test_the_first_screen_gives_each_runs_status_and_next_step(page):
    page.evaluate("scrollTo(0, 0)")
    entries = page.locator("#status li")
    assert entries.count() == entries.filter(has_text="Next:").count() == 8
    assert max(box["bottom"] for box in boxes_of(entries)) <= 800
    assert entries.filter(has=page.get_by_role("link", name="fell", exact=True)).inner_text().startswith("WORSE")


def test_one_more_screen_gives_each_troubled_runs_cause_and_fix(page):
    page.locator("#troubles").evaluate("section => section.scrollIntoView()")
    troubled = ["crashed", "deaf", "far", "fell", LONG_RUN, "twice"]
    assert sorted(page.locator("#troubles a").all_inner_texts()) == troubled
    assert max(box["bottom"] for box in boxes_of(page.locator("#troubles li"))) <= 800
    assert re.search(r"observation-scale.*far outside.*Next: Set .*normalize", trouble_of(page, "far"), re.DOTALL)
    assert "Reward fell from" in trouble_of(page, "fell")
    assert re.search(r"The disk is full\.\s+Next: Make room\.", trouble_of(page, "crashed"))


def test_a_suspect_is_something_to_check_and_a_quiet_one_is_not_shown(page):
    assert re.search(r"suspect action-no-effect.*To check: ", trouble_of(page, "deaf"), re.DOTALL)
    assert "action-no-effect" not in page.locator(".card", has_text="deaf-but-learning").text_content()
    told = [each["title"] for marks in traces(chart_of(page, "Reward"), "marks") for each in marks["customdata"]]
    assert [title for title in told if "action-no-effect" in title] == ["check action-no-effect in deaf"]


def test_two_warnings_at_one_step_are_both_readable(page):
    chart = chart_of(page, "Game/Crashes")
    lines = chart.locator(".textpoint tspan.line")
    assert sorted(lines.all_text_contents()) == ["far-too-many-crashes", "many-crashes"]
    told = readout_at(chart, 60_000)
    assert len(re.findall(r"many-crashes in twice: .*9", told)) == 2


def test_an_alert_that_is_over_is_hollow_and_keeps_the_text_that_it_had(page):
    chart = chart_of(page, "Game/Crashes")
    symbols = {marks["x"][0]: marks["marker"]["symbol"][0] for marks in traces(chart, "marks")}
    assert (symbols[min(symbols)], symbols[60_000]) == ("triangle-up-open", "triangle-up")
    assert "many-crashes (over)" in chart.locator(".textpoint text").all_text_contents()
    assert re.search(r"\(over\) in mended, from [\d,]+ to [\d,]+: .*5\.25", readout_at(chart, min(symbols)))
    listed = page.locator(".card", has_text="mended").locator("details li", has_text="many-crashes")
    assert listed.locator(".badge").text_content() == "over"
    assert "5.25" in listed.text_content()


def test_a_spike_can_be_hovered_from_a_few_pixels_off(page):
    assert re.search(r"logged: 99 at 1,235,000", readout_at(chart_of(page, "Game/Spiky"), 1_235_000, off=4))


@pytest.mark.parametrize("device", ["page", "phone"])
def test_the_filter_scrolls_to_its_first_match(request, device):
    page = request.getfixturevalue(device)
    page.locator("figure").last.scroll_into_view_if_needed()
    page.fill("#filter", "e")
    (controls,), first = boxes_of(page.locator("#controls")), boxes_of(page.locator("figure:visible"))[0]
    page.fill("#filter", "")
    assert max(0, controls["bottom"]) <= first["top"] < first["bottom"] <= page.viewport_size["height"] + 1


def test_the_filter_finds_a_tag_that_is_drawn_as_a_band(page):
    page.fill("#filter", "hits_max")
    found = page.locator("figure:visible b").all_inner_texts()
    page.fill("#filter", "")
    assert found == ["Game/hits_mean"]


def test_observations_that_are_out_of_range_are_marked(page):
    table = page.locator(".game", has_text=": far /").locator("details").first
    remarks = table.locator("tbody td:last-child").all_text_contents()
    assert remarks[2:] == ["outside [-1, 1]", "far outside [-1, 1]"]
    assert table.locator("tr.marked th").all_text_contents() == ["3"]
    assert "1 far outside [-1, 1]" in table.locator("summary").inner_text()


def test_long_names_fit_a_saved_chart(page):
    page.fill("#filter", "met a wall")
    with page.expect_download() as download:
        page.locator("figure:visible").get_by_title("Save as SVG").click()
    page.fill("#filter", "")
    svg = page.context.browser.new_page()
    svg.set_content(Path(download.value.path()).read_text(encoding="utf-8"))
    texts = svg.locator(".annotation-text, .legendtext, .ytitle")
    (whole,), boxes, said = boxes_of(svg.locator("body > svg")), boxes_of(texts), "".join(texts.all_text_contents())
    svg.close()
    assert (said.count(LONG_RUN), said.replace(" ", "").count(LONG_TAG.replace(" ", ""))) == (1, 2)
    for box in boxes:
        assert whole["left"] <= box["left"] < box["right"] <= whole["right"]
        assert whole["top"] <= box["top"] < box["bottom"] <= whole["bottom"]
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_a_long_name_does_not_push_the_figures_out_of_the_overview(page):
    assert page.locator("#overview .cut").count() == 0


def test_a_cut_table_shows_that_it_goes_on(phone):
    table = phone.locator("#overview .scroll")
    hint = "box => [getComputedStyle(box, '::before').content, getComputedStyle(box, '::before').visibility]"
    table.scroll_into_view_if_needed()
    assert table.evaluate(hint) == ['"More to the right →"', "visible"]
    table.evaluate("box => new Promise(done => { box.onscroll = done; box.scrollLeft = box.scrollWidth })")
    assert table.evaluate(hint)[1] == "hidden"
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_reset_gives_scrolling_back_to_a_finger(phone):
    chart, touch = chart_of(phone, "Reward"), phone.context.new_cdp_session(phone)

    def swipe():
        box = chart.bounding_box()
        for kind, up in (("touchStart", 0), *(("touchMove", up) for up in range(20, 160, 20)), ("touchEnd", None)):
            points = [] if up is None else [{"x": 200, "y": box["y"] + 250 - up}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    whole = axis_range(chart, "y")
    chart.locator("[data-title='Zoom']").dispatch_event("click")
    swipe()
    assert axis_range(chart, "y") != whole
    chart.locator("[data-title='Reset axes']").dispatch_event("click")
    scrolled = phone.evaluate("scrollY")
    swipe()
    assert axis_range(chart, "y") == whole
    phone.wait_for_function("start => scrollY > start + 50", arg=scrolled)
