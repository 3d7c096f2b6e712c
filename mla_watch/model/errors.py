"""The one exception that users and scripts are meant to see."""


class MlaWatchError(Exception):
    """Bad input or a missing piece. The message names the cause and the next step."""


def missing_extra(feature: str, extra: str) -> MlaWatchError:
    """The error for a feature whose optional dependencies are not installed, with the command that installs them."""
    return MlaWatchError(
        f"{feature} needs the `{extra}` extra. In your clone of mla-watch, with its environment active, "
        f'run `pip install ".[{extra}]"`.'
    )
