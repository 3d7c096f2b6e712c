"""Every change that mla-watch makes to the trainer. To add one, write its module and list it here.

A hook imports the trainer, numpy or PyTorch only inside the function that attaches it. Those imports take seconds, in
which a stop request must already work, and the watcher, which has no trainer, imports these modules too.
"""

from . import (
    demo_shapes,
    evaluation,
    game_arguments,
    games,
    heartbeat,
    inspection,
    loopback,
    non_finite,
    replay_buffer,
    resume_weights,
    stopping,
    updates,
    whole_models,
)

HOOKS = (
    stopping.STOPPING,
    stopping.SAVES,
    stopping.WORKER_SIGNALS,
    updates.HOOK,
    heartbeat.HOOK,
    games.GAMES,
    games.HUNG_GAMES,
    games.ORPHANS,
    loopback.HOOK,
    game_arguments.HOOK,
    resume_weights.HOOK,
    replay_buffer.HOOK,
    whole_models.HOOK,
    inspection.HOOK,
    non_finite.HOOK,
    demo_shapes.HOOK,
    evaluation.HOOK,
)
