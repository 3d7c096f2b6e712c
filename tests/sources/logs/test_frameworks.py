import csv
import io
import json
from pathlib import Path

import pytest

import mla_watch
from mla_watch.model.logs.metrics import Metric
from mla_watch.sources.logs.frameworks import all_frameworks
from tests.support import cli
from tests.support.logs import (
    REWARD,
    ROOT,
    SHARED,
    collapsed,
    healthy,
    learning,
    line,
    log_bytes,
    needs_shared_runs,
    noisy,
    scalar,
    write_log,
)

FLAT, GONE = noisy([5.0] * 60), [1.4, 0.5] + [0.01] * 58
LEARNER = "ray/tune/info/learner/default_policy/learner_stats/"
# The reward, entropy and loss tags; the sign of entropy; the name of the entropy bonus.
FRAMEWORKS = {
    "sb3": ("rollout/ep_rew_mean", "train/entropy_loss", "train/loss", -1, "ent_coef"),
    "rllib": ("ray/tune/episode_reward_mean", f"{LEARNER}entropy", f"{LEARNER}total_loss", 1, "entropy_coeff"),
    "di-engine": (
        "collector_step/reward_mean",
        "learner_step/entropy_loss_avg",
        "learner_step/total_loss_avg",
        1,
        "entropy_weight",
    ),
    "cleanrl": ("charts/episodic_return", "losses/entropy", "losses/value_loss", 1, "ent_coef"),
}


def write(curves, folder="runs/r"):
    write_log(folder, log_bytes(curves | {"end": [0] * 61}))
    return folder


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_each_framework_is_recognised_and_advised_in_its_own_terms(name):
    reward, entropy, loss, sign, bonus = FRAMEWORKS[name]
    steps = {"ray/tune/timesteps_total": list(range(1000, 61_000, 1000))} if name == "rllib" else {}
    good = write(
        {reward: noisy(learning(end=500), 5), entropy: line(sign * 1.4, sign * 0.5), loss: line(1, 0.01)} | steps,
        "runs/good",
    )
    bad = write({reward: FLAT, entropy: [sign * value for value in GONE], loss: [1] * 60} | steps, "runs/bad")
    assert cli.run("check", good, "--json").json["runs"][0]["framework"] == name
    assert cli.alerts(good, "--strict") == []
    assert f"`{bonus}`" in cli.alerts(bad, rule="entropy-collapse")[0]["advice"]
    assert "beta" not in str(cli.behavior(bad))
    assert mla_watch.load_run(good).series("entropy").values[0] == pytest.approx(1.4)
    assert "How random" in cli.run("explain", entropy).out


def framework(name):
    return next(each for each in all_frameworks() if each.name == name)


NEW_STACK = "ray/tune/learners/default_policy/"


@pytest.mark.parametrize(
    ("name", "tags", "settings", "expected"),
    [
        ("ml-agents", [], {"trainer_type": "poca"}, ("learning_rate", "beta", "buffer_size")),
        ("ml-agents", [], {"trainer_type": "sac"}, ("learning_rate", "init_entcoef", None)),
        ("ml-agents", ["Losses/Q1 Loss"], {}, ("learning_rate", "init_entcoef", None)),
        ("ml-agents", [], {"trainer_type": "offline_bc"}, ("learning_rate", None, None)),
        ("ml-agents", ["Losses/Cloning Loss"], {}, ("learning_rate", None, None)),
        ("sb3", ["train/entropy_loss"], {}, ("learning_rate", "ent_coef", "n_steps")),
        ("sb3", ["train/actor_loss", "train/ent_coef"], {}, ("learning_rate", "ent_coef", None)),
        ("sb3", ["train/actor_loss"], {}, ("learning_rate", None, None)),
        ("sb3", ["rollout/exploration_rate"], {}, ("learning_rate", None, None)),
        ("cleanrl", ["losses/entropy"], {}, ("learning_rate", "ent_coef", "num_steps")),
        ("cleanrl", ["losses/entropy"], {"ent_coef": 0}, (None, "ent_coef", None)),
        ("cleanrl", ["losses/td_loss"], {}, ("learning_rate", None, None)),
        ("cleanrl", ["losses/alpha"], {}, ("q_lr", None, None)),
        ("rllib", [f"{LEARNER}entropy"], {}, ("lr", "entropy_coeff", "train_batch_size")),
        ("rllib", [f"{NEW_STACK}entropy"], {}, ("lr", "entropy_coeff", "train_batch_size_per_learner")),
        ("rllib", [f"{LEARNER}mean_q"], {}, ("lr", None, None)),
        ("rllib", [f"{NEW_STACK}alpha_value"], {}, ("critic_lr", "initial_alpha", None)),
        ("di-engine", ["basic/train_entropy_loss"], {}, ("learning_rate", "entropy_weight", "n_sample")),
        ("di-engine", ["learner_step/cur_lr_q_avg"], {}, ("learning_rate_q", None, None)),
    ],
)
def test_advice_knows_only_the_settings_that_the_algorithm_has(name, tags, settings, expected):
    names = framework(name).setting_names_for(tags, settings)
    assert tuple(names.get(role) for role in ("learning rate", "entropy bonus", "rollout")) == expected


@pytest.mark.parametrize("suffix", ["", "-env_step"])
def test_di_engines_pipeline_is_read_by_environment_step(suffix):
    reward = "basic/eval_episode_return_mean"
    folder = write({f"{reward}-train_iter": FLAT, reward + suffix: line(0, 9)})
    assert cli.run("check", folder, "--json").json["runs"][0]["framework"] == "di-engine"
    assert mla_watch.load_run(folder).series("reward").values[-1] == 9


def test_a_games_own_tag_under_losses_is_no_training_loss():
    assert framework("ml-agents").metric_of("Losses/Curiosity Forward Loss") is Metric.OTHER_LOSS
    assert framework("ml-agents").metric_of("Losses/Health Loss") is None


def test_a_log_of_no_known_framework_is_unknown_and_gets_no_alerts():
    folder = write({"train/loss": line(0, 100), "accuracy": FLAT})
    assert cli.run("check", folder, "--json").json["runs"][0]["framework"] == "unknown"
    assert cli.alerts(folder) == []


def test_a_real_stable_baselines3_run_learned_and_compares_with_ml_agents():
    fixture = ROOT / "tests/fixtures/sb3"
    behavior = cli.behavior(fixture)
    assert [alert for alert in behavior["alerts"] if alert["severity"] != "note"] == []
    assert [answer["answer"] for answer in behavior["verdict"]["answers"][:3]] == ["yes"] * 3
    both = cli.run("compare", fixture, ROOT / "summaries/exampleRun", "--metric=Policy/Entropy", "--json")
    assert all(0 < run["final"] < 1.4 for run in both.json["behaviors"][0]["runs"])


@pytest.mark.parametrize(
    ("rule", "tag", "values", "reward", "severity"),
    [
        ("total-loss", "learner_step/total_loss_avg", line(1, 30), FLAT, "note"),
        ("total-loss", "learner_step/total_loss_avg", line(1, 30), line(0, 100), None),
        ("buffer-stale", "buffer_step/staleness_avg", line(1, 900), FLAT, "warning"),
        ("buffer-stale", "buffer_step/use_avg", line(1, 90), line(0, 100), "note"),
        ("buffer-stale", "buffer_step/staleness_avg", line(1, 90, 10) + [90] * 50, FLAT, None),
    ],
)
def test_rules_for_tags_that_only_others_log(rule, tag, values, reward, severity):
    folder = write({"collector_step/reward_mean": reward, tag: values})
    assert [alert["severity"] for alert in cli.alerts(folder, rule=rule)][-1:] == ([severity] if severity else [])


def test_di_engine_goes_by_environment_steps_and_is_named_after_its_experiment():
    points = [("collector_iter/reward_mean", 5), ("collector_step/reward_mean", 500), ("buffer_sec/push_in", 1)]
    write_log("exp/log/serial", b"".join(scalar(tag, step * n, n) for n in (1, 2, 3) for tag, step in points))
    run = mla_watch.load_run("exp")
    assert (run.run_id, run.series("reward").steps.tolist()) == ("exp", [500, 1000, 1500])
    assert run.series("collector_iter/reward_mean").steps.tolist() == [5, 10, 15]


def test_new_rllib_iterations_become_environment_steps_and_the_unclipped_loss_is_preferred():
    learner = "ray/tune/learners/default_policy/"
    curves = {"ray/tune/env_runners/episode_return_mean": [1, 2], f"{learner}vf_loss": [10, 10]}
    curves |= {"ray/tune/num_env_steps_sampled_lifetime": [4000, 8000], f"{learner}vf_loss_unclipped": [50, 60]}
    write_log("trial", log_bytes(curves, every=1))
    run = mla_watch.load_run("trial")
    assert run.series("reward").steps.tolist() == [4000, 8000]
    assert run.series("value loss").values.tolist() == [50, 60]


@pytest.mark.parametrize("second_window", [[1, 2, 3, 4], [3, 4, 1, 2]], ids=["new last", "new first"])
@pytest.mark.parametrize("form", ["progress.csv", "result.json"])
def test_rllib_gives_each_episode_once_and_loads_from_its_csv(second_window, form):
    iterations = [(100, 2, [1, 2]), (200, 2, second_window), (300, 0, [1, 2, 3, 4])]
    Path("trial").mkdir()
    with Path("trial/progress.csv").open("w", newline="") as file:
        header = ["episode_reward_mean", "timesteps_total", "episodes_this_iter", "date", "hist_stats/episode_reward"]
        table = [
            [2.5, step, count, "today", window if form == "progress.csv" else ""] for step, count, window in iterations
        ]
        csv.writer(file).writerows([header, *table])
    if form == "result.json":
        results = [
            {"timesteps_total": s, "episodes_this_iter": c, "hist_stats": {"episode_reward": w}}
            for s, c, w in iterations
        ]
        Path("trial/result.json").write_text("\n".join(map(json.dumps, results)) + '\n{"torn')
    run = mla_watch.load_run("trial")
    assert (run.framework, run.series("reward").steps.tolist()) == ("rllib", [100, 200, 300])
    assert [(episode.step, episode.reward) for episode in run.episodes()] == [(100, 1), (100, 2), (200, 3), (200, 4)]


def test_cleanrl_points_are_single_episodes():
    done = cli.run("export", write({"charts/episodic_return": [3, 4]}), "--episodes")
    assert [(row["kind"], row["reward"]) for row in csv.DictReader(io.StringIO(done.out))] == [
        ("episode", "3.0"),
        ("episode", "4.0"),
    ]
    assert "one row for each episode" in done.err


def test_stable_baselines3_loads_from_its_csv():
    Path("logs").mkdir()
    Path("logs/progress.csv").write_text("time/fps,rollout/ep_rew_mean,time/total_timesteps\n90,,64\n95,21.5,128\n")
    run = mla_watch.load_run("logs")
    assert (run.framework, run.series("reward").steps.tolist()) == ("sb3", [128])


def test_stable_baselines3_may_start_again_inside_one_file():
    curves = {"rollout/ep_rew_mean": collapsed()[REWARD]}
    write_log("PPO_0", log_bytes(curves) + log_bytes({"rollout/ep_rew_mean": learning(30)}))
    assert cli.behavior("PPO_0")["last_step"] == 30_000
    assert cli.run("check", "PPO_0").code == 0


def old_csv(separator=",", decimal=".", ending="\r\r\n"):
    cells = [
        [str(1000 * (n + 1)), "None" if n % 2 else "1.4", f"{value:.4f}"] for n, value in enumerate(collapsed()[REWARD])
    ]
    lines = [
        separator.join(["Steps", "Policy/Entropy", REWARD]),
        *(separator.join(c.replace(".", decimal) for c in row) for row in cells),
    ]
    return ending.join(lines) + ending


@pytest.mark.parametrize(
    "content",
    [
        old_csv().encode(),
        old_csv(";", ",", "\r\n").encode("utf-8-sig"),
        ("My run\n\n" + old_csv("\t", ending="\n")).encode("utf-16"),
    ],
    ids=["as written", "european spreadsheet", "unicode text with a title"],
)
def test_an_old_csv_loads_when_there_is_no_event_file(content):
    Path("summaries").mkdir()
    Path("summaries/old_Brain.csv").write_bytes(content)
    Path("summaries/shopping.csv").write_text("Steps,Milk\n1,2\n")
    assert "reward-collapse" in cli.warned("old")
    assert len(mla_watch.load_run("summaries").series("entropy").values) == 30
    write_log("summaries/old_Brain", log_bytes(healthy() | {"Environment/Lesson": [0] * 60}))
    assert cli.warned("summaries") == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("\n2000,", "\n2.000,", "'2.000' for a step on line 3"), ("1.4", "1,4", "more cells"), ("1.4", "high", "'high'")],
)
def test_an_ambiguous_csv_cell_is_named_and_never_guessed(old, new, said):
    Path("log.csv").write_bytes(old_csv().replace(old, new, 1).encode())
    assert said in cli.alerts("log.csv", rule="log-damaged")[0]["message"]


@pytest.mark.slow
@needs_shared_runs
def test_every_public_run_is_read_under_the_right_framework_and_a_tenth_list_export_and_report():
    runs = SHARED / "runs"
    done = cli.run("check", runs, "--json")
    assert done.code == 1
    listed = {Path(run["path"]): run["framework"] for run in done.json["runs"]}
    folders = [Path(behavior["path"]) for run in done.json["runs"] for behavior in run["behaviors"]]
    with (runs / "index.tsv").open(encoding="utf-8") as file:
        index = list(csv.DictReader(file, delimiter="\t"))
    for row in index:
        path = runs / row["run"]
        # Old runs of several brains are one run here, under the first brain's folder.
        found = listed.get(path) or listed.get(path.parent) or mla_watch.load_run(path).framework
        assert found == row["framework"] or (found, "no-scalars" in row["features"]) == ("unknown", True), row
        assert any(folder.is_relative_to(path) for folder in folders), row
    some = sorted(listed)[::10]
    assert {Path(run["path"]) for run in cli.run("runs", *some, "--json").json["runs"]} >= set(some)
    for command in (["export"], ["export", "--episodes"], ["report"]):
        assert cli.run(*command, *some, "-o", name := "".join(command)).code == 0
        assert Path(name).stat().st_size > 50_000
