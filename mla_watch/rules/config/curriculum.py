"""The rule on lessons that would be passed too easily, or never."""

from collections.abc import Iterator

from mla_watch.model.config.behavior import Lesson
from mla_watch.model.config.position import Position
from mla_watch.model.finding import Finding
from mla_watch.model.wording import did_you_mean
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import PlannedTraining

from .wording import finding_at


@Rule("config-curriculum", Question.RUNNING, from_lint=True)
def curriculum(training: PlannedTraining) -> Iterator[Finding]:
    """A curriculum cannot work as meant.

    A lesson whose `behavior` names no trainer is never passed. With `min_lesson_length` 0, one lucky episode
    passes a lesson. Under POCA, lessons ignore group reward, which is a note.
    """
    for parameter, lessons in training.config.curricula.items():
        # The last lesson is never left, so its criteria do not count.
        yield from _group_reward_ignored(training, parameter, lessons[:-1])
        yield from _wrong_criteria(training, parameter, lessons[:-1])


def _group_reward_ignored(training: PlannedTraining, parameter: str, lessons: tuple[Lesson, ...]) -> Iterator[Finding]:
    """A note that lessons which go by reward ignore POCA's group reward.

    It is said once for a curriculum, at the first lesson that it bears on.
    """
    for index, lesson in enumerate(lessons):
        if lesson.measure == "reward" and training.config.behavior(lesson.behavior or "").trainer_type == "poca":
            message = "Lessons ignore group reward: they count only each agent's own."
            fix = "If the game gives group reward only, use `measure: progress`, with a `threshold` from 0 to 1."
            yield finding_at(_criterion(training, parameter, index, "measure"), "note", message, fix)
            return


def _wrong_criteria(training: PlannedTraining, parameter: str, lessons: tuple[Lesson, ...]) -> Iterator[Finding]:
    """Warnings on lessons that name an unknown behavior, or go by reward with no `min_lesson_length`."""
    names = training.config.behavior_names
    for index, lesson in enumerate(lessons):
        if lesson.behavior is None:
            continue
        hint = did_you_mean(lesson.behavior, names, most=1).strip()
        # With default settings, Unity may send any name.
        if lesson.behavior not in names and (hint or not training.config.section("default_settings")):
            message = f"No behavior is called {lesson.behavior!r}, so this lesson is never passed."
            fix = hint or f"Use one of: {', '.join(names) or 'the names under `behaviors`'}."
            yield finding_at(_criterion(training, parameter, index, "behavior"), "warning", message, fix)
        if lesson.measure == "reward" and not lesson.min_length:
            position = _criterion(training, parameter, index, "min_lesson_length")
            message = "With no `min_lesson_length`, one lucky episode passes this lesson."
            yield finding_at(position, "warning", message, "Add `min_lesson_length: 100`.")


def _criterion(training: PlannedTraining, parameter: str, lesson_index: int, key: str) -> Position:
    """Where one key of a lesson's `completion_criteria` is in the config."""
    path = ("environment_parameters", parameter, "curriculum", lesson_index, "completion_criteria", key)
    return training.document.position_of(path)
