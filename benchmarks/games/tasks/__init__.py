"""Small games that log how each episode truly ended. Each is played in Python, and told in C# in `scripts/`."""

from .tuned import TUNED

TASKS = TUNED
