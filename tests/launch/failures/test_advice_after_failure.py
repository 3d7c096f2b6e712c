"""Advice on resuming, or on a training's settings, is given only where it holds."""

import pytest

from mla_watch.model.failure import Failure
from tests.support import cli
from tests.support.session import posix_only, practice_config
from tests.support.trainer_output import script_trainer


@pytest.mark.parametrize(
    ("has_trained", "can_resume", "fix"),
    [(False, False, "A."), (True, False, "A. B."), (True, True, "A. B. C."), (False, True, "A. B. C.")],
)
def test_advice_grows_with_how_far_the_training_got(has_trained, can_resume, fix):
    failure = Failure("Cause.", "A.", training_fix="B.", resume_fix="C.")
    assert failure.after_training(has_trained, can_resume) == Failure("Cause.", fix)


@posix_only
@pytest.mark.parametrize("death", ["raise MemoryError", "import os; os.kill(os.getpid(), 9)"])
def test_a_trainer_that_dies_before_it_trains_gets_no_advice_on_training(death):
    script = script_trainer(death)
    advice = cli.run("train", practice_config(), "--trainer", script).words.partition("Cause: ")[2]
    assert "memory" in advice
    assert "--resume" not in advice
    assert "buffer_size" not in advice
