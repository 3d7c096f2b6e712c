"""Whether a behavior that is not in the game now is worth waiting for."""

# In steps of the game. An absence this long is more than a pause between two decisions.
SHORT_ABSENCE = 200


class Presence:
    """Follows one behavior's comings and goings.

    One that has left gets `patience` steps to return, and then a reset. One that has not come gets twice that.
    """

    def __init__(self, patience: int) -> None:
        self.longest_wait = 2 * patience
        self._until_reset = patience
        self._absent_for = 0
        # Since the game's last reset.
        self._was_seen = False
        self._has_left = False

    def step(self, steps: int) -> None:
        """Add steps of the game to the time for which the behavior has been absent."""
        self._absent_for += steps

    def see(self) -> None:
        """Note that the behavior has asked for a decision, which ends its absence."""
        if self._has_left:
            # It took a reset to bring it back, so it will again.
            self._until_reset = min(self._until_reset, SHORT_ABSENCE)
        self._absent_for = 0
        self._was_seen = True
        self._has_left = False

    def game_was_reset(self) -> None:
        """Begin the wait for the behavior anew after a reset, unless it is already given up on."""
        if not self.is_gone:
            self._has_left |= self.needs_reset
            self._absent_for = 0
            self._was_seen = False

    @property
    def is_absent(self) -> bool:
        """Whether the behavior has been silent for longer than a pause between two decisions."""
        return self._absent_for >= SHORT_ABSENCE

    @property
    def needs_reset(self) -> bool:
        """Whether the behavior has left for so long that the game should be reset to bring it back."""
        return self._was_seen and self._absent_for >= self._until_reset

    @property
    def is_gone(self) -> bool:
        """Whether to give up on the behavior, as it has not come within the longest wait since the last reset."""
        return not self._was_seen and self._absent_for >= self.longest_wait
