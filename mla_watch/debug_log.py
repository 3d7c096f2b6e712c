"""Where the traceback goes of an exception that must not stop the training."""

import logging
import traceback
from logging.handlers import RotatingFileHandler

from .cache import cache_folder

MAX_BYTES = 1_000_000


def log_traceback(what: str, details: str | None = None) -> str:
    """Returns a sentence on where to look, with a leading space. `details` defaults to the exception being handled."""
    path = cache_folder() / "debug.log"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", errors="replace")
    except OSError:
        return ""
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    handler.emit(logging.makeLogRecord({"msg": f"{what}\n{details or traceback.format_exc()}"}))
    handler.close()
    return f" Details are in {path}"
