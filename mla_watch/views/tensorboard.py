"""The real TensorBoard, on chosen runs."""

import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.layout import RunSource
from mla_watch.sources.logs.tail import is_csv


@contextlib.contextmanager
def serving(runs: Mapping[str, RunSource], port: int | None) -> Iterator[str]:
    """Runs TensorBoard, and yields its address. It takes one folder, so it gets one with a link to each behavior."""
    # Slow to load, and only `board` needs it.
    from tensorboard import program

    with tempfile.TemporaryDirectory(prefix="mla-watch-", ignore_cleanup_errors=True) as root:
        links = {
            Path(root, *map(_file_name, dict.fromkeys((label, behavior.name)))): behavior.folder.resolve()
            for label, run in runs.items()
            for behavior in run.behaviors
            if not is_csv(behavior.source.name)
        }
        if not links:
            raise MlaWatchError("These runs have no event file for TensorBoard to show. Try `mla-watch report`.")
        board = program.TensorBoard()
        flags = [*_folder_flags(Path(root), links), "--host", "127.0.0.1", "--load_fast", "false"]
        if port is not None:
            flags += ["--port", str(port)]
        board.configure(["tensorboard", *flags])
        try:
            address = board.launch()
        except program.TensorBoardServerException as error:
            raise MlaWatchError(f"{error.msg}. Choose another --port.") from None
        yield address


def _folder_flags(root: Path, links: Mapping[Path, Path]) -> list[str]:
    """Makes the links under `root`, and returns the flags that point TensorBoard at the runs."""
    try:
        for link, target in links.items():
            link.parent.mkdir(exist_ok=True)
            _link(link, target)
    except OSError:
        # Some drives take no links. TensorBoard's own list of folders then serves, but it splits at commas.
        unfit = next((target for target in links.values() if "," in str(target)), None)
        if unfit:
            raise MlaWatchError(
                f"TensorBoard cannot be given {unfit}, for its comma. Try `mla-watch report`."
            ) from None
        named = (f"{link.relative_to(root).as_posix().replace(',', '_')}:{target}" for link, target in links.items())
        return ["--logdir_spec", ",".join(named)]
    return ["--logdir", str(root)]


def _file_name(name: str) -> str:
    """A name made safe and short enough to be that of a file."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.+$', "_", name)[-150:]


def _link(link: Path, target: Path) -> None:
    if sys.platform == "win32":
        # A symbolic link needs special rights there, and a junction does not.
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target, target_is_directory=True)
