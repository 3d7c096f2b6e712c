"""The one exception that users and scripts are meant to see."""


class MlaWatchError(Exception):
    """Bad input or a missing piece. The message names the cause and the next step."""
