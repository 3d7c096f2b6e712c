"""Numbers, durations and names as they read in a sentence."""

import difflib
import math
import re
import shlex
import sys
from collections.abc import Iterable, Sequence


def number(value: float) -> str:
    """Formats a number to three significant digits, or whole from 1,000, with an exponent if it is tiny or huge."""
    if not math.isfinite(value):
        return {math.inf: "infinity", -math.inf: "-infinity"}.get(value, "NaN")
    if 999.5 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    if value and abs(value) < 1e-3:
        digits, exponent = f"{value:.2e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"
    return f"{value + 0.0:.3g}"


def percent(share: float) -> str:
    """Formats a share as a percentage: never 0% for something, nor 100% for less than all."""
    if 1e-6 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-6 else f"{share:.0%}"


def signed(value: float) -> str:
    """Formats a number, with `+` before a positive one."""
    return f"+{number(value)}" if value > 0 else number(value)


def as_typed(value: float) -> str:
    """Formats a number as it is written in a config, where the trainer refuses a thousands separator."""
    return f"{value:.0f}" if abs(value) >= 1000 else number(value)


def short_count(value: float) -> str:
    """Formats a count briefly, such as `1.5M`."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}"


def duration(seconds: float) -> str:
    """Formats seconds for reading, such as `45s`, `3m 05s`, `2h 10m` or `3d`."""
    whole = max(0, round(seconds))
    if whole < 90:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m {whole % 60:02}s"
    if whole < 48 * 3600:
        return f"{whole // 3600}h {whole % 3600 // 60:02}m"
    return f"{whole // 86400}d"


def size(count: float) -> str:
    """Formats a number of bytes as MB or GB."""
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def plural(count: int, noun: str, many: str | None = None) -> str:
    """A count with its noun, such as `1 episode` or `2 episodes`. `many` is for an irregular plural."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    """Lists the first `most` names and counts the rest, as in `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def nearest(name: str, known: Iterable[str], most: int = 3, cutoff: float = 0.6) -> list[str]:
    """The known names that are spelt most like this one, whatever their case."""
    folded = {candidate.casefold(): candidate for candidate in known}
    return [folded[match] for match in difflib.get_close_matches(name.casefold(), folded, most, cutoff)]


def did_you_mean(name: str, known: Iterable[str], most: int = 3) -> str:
    """A " Did you mean ...?" sentence with the known names nearest to `name`. Empty when none is close."""
    matches = nearest(name, known, most)
    return f" Did you mean {' or '.join(map(repr, matches))}?" if matches else ""


def command_line(*words: object) -> str:
    """A command to suggest, quoted for this system's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, map(str, words)))


def _for_windows(word: str) -> str:
    """Quotes one word of a command for a Windows shell.

    subprocess.list2cmdline would leave `&` and `(` bare, which cmd and PowerShell obey.
    """
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    escaped = re.sub(r'(\\*)("|\Z)', lambda match: match[1] * 2 + match[2] * 2, word)
    return f'"{escaped}"'


def capitalised(text: str) -> str:
    """The text with its first letter in upper case. Unlike str.capitalize, it leaves `ELO` as it is."""
    return text[:1].upper() + text[1:]
