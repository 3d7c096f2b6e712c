"""The rules that only an experiment can check. The `playtest` package does."""

from mla_watch.rules.rule import Question, Rule

EXPLANATIONS = {
    "time-scale": """The game plays differently at the time scale of training than at 1.

`playtest` gives the same actions at both, and compares how much and how often each observation changes, the reward,
and how often episodes end. Training runs many physics steps in each frame, so whatever happens once a frame, in
`Update`, happens far less often there. A model then learns a game that nobody will play.

Try: move movement, forces, rewards and timers to `FixedUpdate`.""",
    "action-stops-working": """An action works in an agent's first episodes, and never again.

`playtest` finds it. The usual cause is a flag such as `isGrounded`, or a count of ammunition, that is never set back.

Try: reset it in `OnEpisodeBegin`.""",
}

PLAYTEST_RULES = {name: Rule(name, Question.GAME, explanation=text) for name, text in EXPLANATIONS.items()}
