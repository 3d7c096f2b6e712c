"""The files of a project. One that cannot be read is noted, and costs only the facts in it."""

import functools
import os
import re
from collections import defaultdict
from pathlib import Path

MOST_SCRIPT_BYTES, MOST_ASSET_BYTES = 2 * 10**6, 250 * 10**6
GUID = re.compile(rb"^guid: *([0-9a-f]{32})", re.MULTILINE)
LFS_POINTER = b"version https://git-lfs"
NOT_PARSED = "has C# that could not be parsed"
KINDS = (".cs", ".unity", ".prefab", ".demo")


class ProjectFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.unread: dict[str, str] = {}

    def ending_in(self, suffix: str) -> list[str]:
        return self._listing[suffix]

    @functools.cached_property
    def _listing(self) -> dict[str, list[str]]:
        found, seen = defaultdict(list), set()
        for top in ("Assets", "Packages"):
            for folder, folders, names in os.walk(self.root / top, followlinks=True):
                if (real := os.path.realpath(folder)) in seen:
                    folders.clear()
                    continue
                seen.add(real)
                inside = Path(folder).relative_to(self.root).as_posix()
                # Unity's own packages hold none of the user's agents.
                folders[:] = sorted(n for n in folders if _is_imported(n) and not n.startswith("com.unity."))
                for name in sorted(filter(_is_imported, names)):
                    if (suffix := name[name.rfind(".") :].lower()) in KINDS:
                        found[suffix].append(f"{inside}/{name}")
        return found

    def read(self, path: str, most: int = MOST_ASSET_BYTES) -> bytes:
        """Empty if it cannot be read."""
        file = self.root / path
        try:
            if not file.is_file():
                return self.give_up(path, "is not a file")
            if file.stat().st_size > most:
                return self.give_up(path, f"is over {most // 10**6} MB")
            data = file.read_bytes()
        except OSError as error:
            return self.give_up(path, f"cannot be opened ({error.strerror})")
        return self.give_up(path, "is a Git LFS pointer (run `git lfs pull`)") if data.startswith(LFS_POINTER) else data

    def give_up(self, path: str, why: str) -> bytes:
        self.unread.setdefault(path, why)
        return b""

    def guid_of(self, path: str) -> str | None:
        try:
            with (self.root / f"{path}.meta").open("rb") as file:
                match = GUID.search(file.read(200))
        except OSError:
            return None
        return match[1].decode() if match else None


def _is_imported(name: str) -> bool:
    return not name.startswith(".") and not name.endswith("~")
