"""What our hooks print as data becomes the cause of a failure."""

import pytest

from mla_watch.launch.failures.explain import explain, is_missing_build, refused_weights
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.sources.config.run_options import CommandLine, RunOptions
from mla_watch.sources.config.trainer_config import TrainerConfig
from tests.support.trainer_output import fact, output_of, traceback

SHAPES = {"sensors": {"Eyes": [5000]}, "continuous": 0, "branches": [4]}
NAN = traceback("RuntimeError: The observations provided had NaN values.")
MISFIT = traceback("RuntimeError: The actions in demonstration do not match the policy's.")


def options_of(*flags, config=None):
    return RunOptions(CommandLine.parse(["--run-id=r", *flags]), TrainerConfig(config or {}))


def failure_after(printed, options=None):
    options = options or options_of()
    return explain(options, output_of(printed), GameLog(options, None), exit_code=1, is_practice=False)


def non_finite(indices, values=("nan",), source="observations"):
    sensor = "Eyes" if indices else None
    return fact(
        "non-finite", behavior="Car", source=source, sensor=sensor, indices=indices, values=values, shapes=SHAPES
    )


@pytest.mark.parametrize(
    ("line", "place"),
    [
        (non_finite([3]), "NaN in observation 3 of Eyes of the behavior Car"),
        (non_finite([0, 1], ["inf", "nan"]), "NaN and an infinite number in observations 0 and 1 of Eyes"),
        (non_finite(list(range(5000))), "observations 0, 1, 2, 3, 4, 5 and 4994 more of Eyes"),
        (non_finite([], source="group_reward"), "NaN in the group reward of the behavior Car"),
        ("", "NaN in its observations"),
        (non_finite([3])[:40] + "\n", "NaN in its observations"),
    ],
    ids=["one", "two", "a line longer than is kept", "reward", "no hook", "torn"],
)
def test_a_number_that_is_not_finite_is_placed_as_far_as_is_known(line, place):
    failure = failure_after(line + NAN)
    assert place in failure.cause
    assert failure.evidence == (NAN.splitlines()[-1],)
    assert failure.is_passing


def test_a_fact_is_no_line_of_the_trainers():
    output = output_of(non_finite([3]) + "Plain.\n")
    assert list(output.last_lines) == ["Plain."]
    assert [found.indices for found in output.facts] == [(3,)]


def test_a_recording_that_does_not_fit_is_named_with_both_shapes():
    line = fact("demo-mismatch", path="a.demo", recorded="2 observations", agent="3 observations")
    assert "a.demo has 2 observations. The agent has 3 observations." in failure_after(line + MISFIT).cause
    assert failure_after(MISFIT).evidence == (MISFIT.splitlines()[-1],)


@pytest.mark.parametrize(("hook", "is_required"), [("loopback", True), ("heartbeat", False)])
def test_only_the_loopback_hook_leads_to_advice_on_listening(hook, is_required):
    failure = failure_after(fact("hook-failed", hook=hook, is_required=is_required) + traceback("KeyError: 5"))
    assert ("--listen 0.0.0.0" in failure.fix) == is_required


def test_weights_are_refused_only_where_the_hook_says_so():
    assert refused_weights(output_of(fact("unfit-weights", behavior="Car", change="the actions changed")))
    assert not refused_weights(output_of(NAN))


def test_a_missing_build_is_told_from_other_failures():
    missing = traceback("UnityEnvironmentException: Provided filename does not match any environments.")
    assert is_missing_build(options_of("--env=Gone"), output_of(missing))
    assert not is_missing_build(options_of("--env=Gone"), output_of(NAN))


def test_of_a_flag_and_the_config_the_flag_is_blamed():
    options = options_of("--num-envs=2", config={"env_settings": {"num_envs": 1}})
    failure = failure_after(traceback("ValueError: num_envs must be 1 if env_path is not set."), options)
    assert "--num-envs asks" in failure.cause
