"""What `lint` can find, and what follows from a finding."""

from mla_watch.model.finding import Finding

from .config import demos
from .rule import Question, Rule

RECORD_AGAIN = demos.RECORD_AGAIN  # OLD -> mla_watch.rules.config.demos.RECORD_AGAIN
CHECKS = {
    "config-syntax": """The file is not YAML that the trainer can read.

The usual causes are a tab, a wrong indent, UTF-16 (what PowerShell's `>` writes) and merge-conflict markers.""",
    "config-old-format": """The config is in the format of an older release, or has one of its keys.

Today's has behaviors under `behaviors:`, and their settings in sections. The trainer's
converter, `mlagents.trainers.upgrade_config`, crashes when run as documented; `lint` prints a command that works.
For an old key it names what replaced it, and for an old curriculum or sampler it prints the new one.""",
    "config-indent": """A block has the wrong indent, or a level above it is missing.

The trainer refuses the file. The rest of it is checked as if the block were in its place.""",
    "config-demo-path": """A `demo_path` leads to no demonstration.

The trainer looks for a `.demo` file, or a folder with some, from the folder where you run it and not from the
config's. It does so with `--inference` too. It blocks a launch when every behavior needs a missing one.""",
    "config-no-extrinsic": """The game's reward is ignored.

`reward_signals` replaces the default, so it needs its own `extrinsic`. With GAIL that may be meant, so it
is a note.""",
    "config-unknown-key": """A key or a name is not one that the trainer knows in that place.

In most sections the trainer then refuses to start. In `network_settings`, `self_play` and a few others it
ignores the key and says nothing. A newer trainer or a plugin may know it, so this never blocks a launch.""",
    "config-bad-value": """A value is missing or of the wrong kind.

Numbers take no separators. `5e5` is accepted for `max_steps` and for fractions, and for no other whole number.""",
    "config-duplicate-key": """A key is written twice in one section.

The trainer uses the last and says nothing.""",
    "config-no-updates": """The settings allow no update, so the run would end without learning.

PPO and POCA update when `buffer_size` steps are gathered, in whole batches of `batch_size`. SAC begins after
`buffer_init_steps`. The trainer exits 0 all the same. It blocks a launch when no behavior could learn.""",
    "config-curriculum": """A curriculum cannot work as meant.

A lesson whose `behavior` names no trainer is never passed. With `min_lesson_length` 0, one lucky episode
passes a lesson. Under POCA, lessons ignore group reward, which is a note.""",
    "config-few-summaries": """The run would write too few summaries to judge.

Each curve gets `max_steps / summary_freq` points. The defaults give ten, which is a note. Fewer than five,
the least that a trend is measured on, is a warning.""",
    "config-no-checkpoint": """No checkpoint would be saved before the last.

After a collapse or a crash there is then nothing to go back to. That is what the defaults do.""",
    "config-strength": """Curiosity, RND or GAIL has no `strength`.

It is then 1.0, which for curiosity and RND is far above the usual range, and drowns the game's reward.""",
    "config-poca-signal": """POCA is given curiosity, RND or GAIL.

The trainer says that these are not supported with POCA, and that results may be unexpected. It trains all the same.""",
    "config-resume": """A resume would lose something.

`init_path` loads the starting weights again, over what was learned. SAC forgets its experience unless
`save_replay_buffer` is true. At `max_steps` nothing is trained, and a higher one raises a linear learning rate.""",
    "config-range": """A setting is outside Unity's typical range.

Unity's own examples leave these ranges, so this is only a note.""",
    "demo-empty": """A recording holds no decisions, or the trainer cannot read it.

The Demonstration Recorder finishes its file when Play mode ends. `lint FILE.demo` reads a recording with the trainer's
own loader, as `train` does for each `demo_path`. It also gets `observation-constant`, `observation-scale` and
`reward-range`, which tell of the game that was recorded. A Git LFS pointer is only the address of a recording.""",
    "demo-no-actions": """A recording's actions never change.

With no `Heuristic`, Unity records 0 for every action, and the agent is taught to do nothing. One other action
throughout may be skilled play, so that is a note.""",
    "demo-mismatch": """A recording has other observations or actions than the agent.

It was made before the agent changed. The trainer refuses it once Unity connects, and `train` then gives both sets of
shapes. `lint` cannot see the agent, and gives a note when the recordings of one folder differ.""",
    "project-space-size": """Space Size differs from the number of values that `CollectObservations` adds.

Unity drops the values that do not fit, so the agent never sees them. It fills spare room with zeros, which is a
note. A Vector3 counts as 3, and a Quaternion as 4.""",
    "project-action-unread": """An action is declared and never used, or read and not declared.

The agent wastes its tries on an action that does nothing. Reading one that is not declared throws an exception, or
gives a value that the agent does not choose. A branch of size 1 is always 0; that is a warning if the script uses it
and the agent has no other choice, and otherwise a note.""",
    "project-tag": """A tag is not defined in the project.

`CompareTag` is then never true, so a reward that depends on it never comes. A ray sensor never reports such a tag.""",
    "project-update": """A reward or a force comes on every frame, in `Update`.

A training runs many physics steps in each frame, and play runs about one. So the reward or the force has another
size in each. It is fine if it is multiplied by `Time.deltaTime`, or comes only once.""",
    "project-set-reward": """`SetReward` wipes another reward, or pays the episode's total again.

`SetReward` replaces all that was added since the last decision, and nothing before that. So it wipes an `AddReward`
that it always follows. On every physics step, with a Decision Period above 1, it wipes most rewards for events such
as collisions. With `GetCumulativeReward` in its amount, what earlier decisions earned is paid once more. A last
`SetReward` that wipes only the cost of a step is fine.""",
    "project-behavior-name": """The config has no section for an agent of the scene.

A section's name must equal the Behavior Name in Behavior Parameters. With `default_settings` it is a note.""",
    "project-no-decisions": """No agent would ask the trainer for a decision.

Its Behavior Type is not Default, it has no Decision Requester, or a second Agent component comes first on its
object. `train` says so when nothing connects. `lint` gives the last two as notes, and leaves Behavior Type alone,
since finished games are saved with Inference Only.""",
}

LINT_RULES = {name: Rule(name, Question.RUNNING, explanation=text, from_lint=True) for name, text in CHECKS.items()}


def stays_open(finding: Finding) -> bool:
    """As an alert on the run. Too few summaries need not: the verdict then says "too early".

    Nor need a signal that POCA does not support, as such a run may learn well.
    """
    return finding.severity != "note" and finding.rule not in ("config-few-summaries", "config-poca-signal")


def is_about_resume(finding: Finding) -> bool:
    return finding.rule == "config-resume"


def blocks_sweep(finding: Finding) -> bool:
    """A key that nobody knows would fail every trial, or change none."""
    return finding.severity == "critical" or finding.rule == "config-unknown-key"
