import shutil
from pathlib import Path

import pytest

import mla_watch
from tests.support.logs import REWARD, ROOT, collapsed, flat, healthy, ppo, write_run


def test_the_python_api_loads_diagnoses_and_compares():
    write_run("good", healthy())
    write_run("bad", collapsed())
    run = mla_watch.load_run("bad")
    assert (run.run_id, run.framework, run.behaviors) == ("bad", "ml-agents", ["Seeker"])
    assert REWARD in run.tags()
    assert run.series("reward").values.tolist() == pytest.approx(collapsed()[REWARD])
    assert run.series(REWARD, "Seeker").steps[-1] == run.episodes()[-1].step == 60_000
    assert [alert.rule for alert in mla_watch.diagnose(run).open_warnings] == ["reward-collapse"]
    assert mla_watch.diagnose(Path("results/bad"), ignore=["reward-*"]).open_warnings == []
    assert "good leads bad" in mla_watch.compare(run, "good").behaviors[0].conclusion
    assert len(mla_watch.compare(groups={"a": "g*", "b": [run]}).behaviors[0].groups) == 2
    for mistake in (lambda: mla_watch.load_run("*"), lambda: run.series("nope"), lambda: run.tags("Hider")):
        with pytest.raises(mla_watch.MlaWatchError):
            mistake()


def test_the_api_example_in_the_docs_runs(monkeypatch, capsys):
    shutil.copytree(ROOT / "summaries/exampleRun", "summaries/exampleRun")
    write_run("secondRun", collapsed())
    exec((ROOT / "docs/formats.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0], {})
    assert "reward-collapse" in capsys.readouterr().out


def test_verdicts_can_be_kept_in_a_set():
    write_run("r", flat(), ppo(tuning={"learning_rate": 1e-7}))
    first, second = (mla_watch.diagnose("results/r").behaviors[0].verdict for _ in range(2))
    assert first.changes
    assert len({first, second}) == 1
