import json
import sys
import urllib.request
from pathlib import Path

from tests.support.logs import healthy, write_run
from tests.support.session import wait_until


def test_board_serves_only_the_chosen_runs_on_loopback(start):
    chosen = "one two" if sys.platform == "win32" else "one, two"
    for name in (chosen, "other"):
        write_run(name, healthy(5))
    port = start("board", "one*", "--port=0").expect(r"http://127.0.0.1:(\d+)")[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    served = wait_until(lambda: json.load(direct.open(f"http://127.0.0.1:{port}/data/runs")), "a run to be served")
    assert [Path(name) for name in served] == [Path(chosen, "Seeker")]
