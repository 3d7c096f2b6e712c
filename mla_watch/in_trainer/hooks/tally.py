"""The old name of `episode_counter`."""

from .episode_counter import EpisodeCounter as Tally  # OLD -> mla_watch.in_trainer.hooks.episode_counter.EpisodeCounter

__all__ = ["Tally"]
