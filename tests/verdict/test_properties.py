"""Promises that hold for any log."""

import itertools
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.diagnose import replay
from mla_watch.runs.layout import discover
from mla_watch.verdict.snapshot import snapshot_of
from tests.support.logs import (
    ENTROPY,
    LESSON,
    REWARD,
    VALUE_LOSS,
    collapsed,
    flat,
    healthy,
    line,
    log_bytes,
    noisy,
    ppo,
    write_run,
)


@st.composite
def runs(draw):
    count, seed = draw(st.sampled_from([12, 40, 90, 300])), draw(st.integers(0, 1000))
    curves = draw(st.sampled_from([healthy, flat, collapsed]))(count, seed)
    curves[REWARD] = noisy(curves[REWARD], draw(st.sampled_from([0, 0.1, 1])), seed + 1)
    curves[ENTROPY] = line(1.4, draw(st.sampled_from([0, 0.5, 1.4, 2])), count)
    for index in draw(st.lists(st.integers(0, count - 1), max_size=6)):
        curves[draw(st.sampled_from([REWARD, VALUE_LOSS]))][index] = draw(st.sampled_from([None, 1e4, float("nan")]))
    if draw(st.booleans()):
        curves[LESSON] = [index // draw(st.sampled_from([1, 20])) % 4 for index in range(count)]
    return {tag: curves[tag] for tag in draw(st.permutations(list(curves)))}


def alerts_of(chunks):
    """Appends each chunk to a log, and polls after each."""
    with tempfile.TemporaryDirectory() as root:
        path = write_run("r", {}, root=root)
        path.write_bytes(b"")
        watch = replay(discover(Path(root))[0], WatchConfig())
        for chunk in chunks:
            with path.open("ab") as file:
                file.write(chunk)
            watch.poll()
        return [asdict(alert) for alert in watch.behaviors[0].monitor.alerts]


def whole(curves):
    return log_bytes(curves, ppo(max_steps=1000 * len(curves[REWARD])))


@given(runs(), st.data())
def test_any_chunking_of_the_bytes_gives_the_same_alerts(curves, data):
    log = whole(curves)
    log += log_bytes({tag: values[5:] for tag, values in curves.items()}, first=6) * data.draw(st.integers(0, 1))
    at = data.draw(st.integers(0, len(log)))
    log = log[:at] + data.draw(st.sampled_from([b"", b"\xff", bytes(40), b"junk" * 9])) + log[at:]
    near_damage = st.integers(max(0, at - 40), min(len(log), at + 60))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(log)) | near_damage, min_size=1, max_size=40)))
    chunks = [log[start:end] for start, end in itertools.pairwise([0, *cuts, len(log)])]
    assert alerts_of(chunks) == alerts_of([log])


def test_a_byte_at_a_time_gives_the_same_alerts():
    log = whole(collapsed(24)) + bytes(30)
    expected = alerts_of([log])
    assert {"reward-collapse", "log-damaged"} <= {alert["rule"] for alert in expected}
    assert alerts_of([log[index : index + 1] for index in range(len(log))]) == expected


@given(runs(), st.floats(0.1, 1))
def test_cutting_a_run_short_never_changes_the_alerts_before_the_cut(curves, share):
    count = len(curves[REWARD])
    kept = int(share * count)
    cut = log_bytes({tag: values[:kept] for tag, values in curves.items()}, ppo(max_steps=1000 * count))
    # The text of an open alert follows the run, and all else stays.
    fixed = ("rule", "severity", "about", "fired_step", "resolved_step", "superseded")
    expected = [
        alert | {"resolved_step": alert["resolved_step"] if (alert["resolved_step"] or 0) <= 1000 * kept else None}
        for alert in alerts_of([whole(curves)])
        if alert["fired_step"] <= 1000 * kept
    ]
    assert [[alert[key] for key in fixed] for alert in alerts_of([cut])] == [
        [a[key] for key in fixed] for a in expected
    ]


@given(runs(), st.sampled_from([1e-6, 0.003, 0.5, 7, 1000, 1e9]))
def test_scaling_rewards_changes_no_reward_trend_alert(curves, factor):
    def trend_alerts(rewards):
        found = alerts_of([whole(curves | {REWARD: rewards})])
        keys = ("rule", "severity", "fired_step", "resolved_step")
        return [[alert[key] for key in keys] for alert in found if alert["rule"] in ("reward-flat", "reward-collapse")]

    assert trend_alerts([value and value * factor for value in curves[REWARD]]) == trend_alerts(curves[REWARD])


@given(
    runs(),
    st.sampled_from([None, (801, 106), (-68, -210)]),
    st.sampled_from([0, 1e-7, 3e-4, 0.1]),
    st.sampled_from([1, 2, 1000]),
    st.sampled_from(["live", "idle", "ended"]),
    st.booleans(),
)
def test_no_verdict_disagrees_with_itself(curves, slide, rate, budgets, state, strict):
    count = len(curves[REWARD])
    curves |= {REWARD: noisy(line(*slide, count), 5)} if slide else {}
    with tempfile.TemporaryDirectory() as root:
        write_run("r", curves, ppo(1000 * count * budgets, tuning={"learning_rate": rate}), root=root)
        monitor = replay(discover(Path(root))[0], WatchConfig(flags={"strict": strict})).behaviors[0].monitor
    judged = monitor.judgement(state)
    answers, alerts = judged.verdict.answers, judged.open_alerts
    said = " ".join([judged.verdict.next_step, *(f"{alert.message} {alert.advice}" for alert in alerts)])
    assert not (answers[0].answer == "too early" and "gone down" in answers[0].detail)
    assert not (answers[5].answer == "no" and "cause is unknown" in said)
    assert all(change["to"] != change["from"] for alert in alerts for change in alert.changes)
    for verb, old, new in re.findall(r"(?i)(raise|lower) `\w+` from (\S+) to about ([\d.e-]*\d)", said):
        assert (float(new) > float(old)) if verb.lower() == "raise" else (float(new) < float(old))
    named = {alert.symptom_of for alert in alerts if alert.symptom_of} | set(re.findall(r"Look at (\w+-[\w-]+)", said))
    assert named <= {alert.rule for alert in alerts}
    if any(gauge.name == "entropy" and gauge.remark == "falling" for gauge in snapshot_of(monitor, ()).gauges):
        assert "not decayed" not in said
        assert "entropy-rising" not in {alert.rule for alert in alerts}
