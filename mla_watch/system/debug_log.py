"""Where the traceback goes of an exception that must not stop the training."""

import contextlib
import io
import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from .cache import cache_folder

MAX_BYTES = 1_000_000


class _PrivateFile(RotatingFileHandler):
    """A log that only its owner may read, as an exception's text can quote a script or a command."""

    def _open(self) -> io.TextIOWrapper:
        path = Path(self.baseFilename)
        path.touch(mode=0o600)
        # An earlier release may have made it.
        with contextlib.suppress(OSError):
            path.chmod(0o600)
        return super()._open()


def log_traceback(what: str, details: str | None = None) -> str:
    """Writes the exception being handled, or `details`, to the debug log.

    Returns a sentence on where to look, with a leading space. It is empty if the log cannot be opened.
    """
    path = cache_folder() / "debug.log"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = _PrivateFile(path, maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", errors="replace")
    except OSError:
        return ""
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    handler.emit(logging.makeLogRecord({"msg": f"{what}\n{details or traceback.format_exc()}"}))
    handler.close()
    return f" Details are in {path}"
