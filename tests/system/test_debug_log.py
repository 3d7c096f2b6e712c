from mla_watch.system import debug_log
from mla_watch.system.cache import cache_folder
from tests.support.session import posix_only


@posix_only
def test_only_its_owner_can_read_the_log_or_its_older_part(monkeypatch):
    monkeypatch.setattr(debug_log, "MAX_BYTES", 100)
    cache_folder().mkdir(parents=True, exist_ok=True)
    (cache_folder() / "debug.log").touch(mode=0o644)
    for _ in range(2):
        debug_log.log_traceback("Drawing", "x" * 60)
    modes = {path.name: path.stat().st_mode & 0o777 for path in cache_folder().glob("debug.log*")}
    assert modes == {"debug.log": 0o600, "debug.log.1": 0o600}
