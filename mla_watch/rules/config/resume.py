"""The rule on settings that make a resume lose something."""

from collections.abc import Iterator

from mla_watch.model.finding import Finding
from mla_watch.model.severity import Severity
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import PlannedBehavior

from .wording import finding_at


@Rule("config-resume", Question.RUNNING, from_lint=True, about_resume=True)
def resume(behavior: PlannedBehavior) -> Iterator[Finding]:
    """A resume would lose something.

    `init_path` loads the starting weights again, over what was learned. SAC forgets its experience unless
    `save_replay_buffer` is true. At `max_steps` nothing is trained, and a higher one raises a linear learning rate.
    """
    settings = behavior.settings
    severity: Severity = "warning" if behavior.training.is_resume else "note"
    which = "This resume" if behavior.training.is_resume else "A resume"
    if settings.get("init_path"):
        message = f"{which} loads `init_path` again, and discards what was learned."
        yield finding_at(behavior.position_of("init_path"), severity, message, "Delete `init_path` before you resume.")
    if settings.trainer_type == "sac" and not settings.get("save_replay_buffer"):
        message = f"{which} starts with an empty replay buffer, and SAC may forget what it learned."
        fix = "Set `save_replay_buffer: true`, so that the next resume keeps it."
        yield finding_at(behavior.position_of("save_replay_buffer"), severity, message, fix)
