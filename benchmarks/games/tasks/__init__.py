"""Small games that log how each episode truly ended. Each is played in Python, and told in C# in `scripts/`."""

from .held_out import HELD_OUT
from .tuned import TUNED

TASKS = TUNED | HELD_OUT
