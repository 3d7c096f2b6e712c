"""The Training Area Replicator, which is what makes `--num-areas` work."""

import re
from collections.abc import Iterable

from mla_watch.model.location import Location
from mla_watch.sources.project.files import ProjectFiles

from .behaviors import whole
from .objects import Assets
from .scene import is_active

REPLICATOR = "7fc26c3bda6fe4937b2264ffe43190b7"
# Build Only came with this major version of the package, and is ticked by default.
FIRST_WITH_BUILD_ONLY = 3


def build_only_replicator(files: ProjectFiles, scenes: Iterable[str], package: str | None) -> Location | None:
    """Where Build Only is ticked, if the scenes have a replicator and none of them works in the Editor."""
    major = re.match(r"\d+", package or "")
    if major and int(major[0]) < FIRST_WITH_BUILD_ONLY:
        return None
    assets = Assets(files, {REPLICATOR})
    places = []
    for scene in sorted(scenes):
        for component in assets.open(scene).wanted():
            holder = component.game_object
            if component.script != REPLICATOR or component.is_removed or not holder or not is_active(holder):
                continue
            if not whole(component, 1, "m_Enabled"):
                continue
            # A scene that an older package saved lacks the field, and gets the default.
            if not whole(component, 1 if major else 0, "buildOnly"):
                return None
            saved = component.get("buildOnly", "m_Script.guid")
            places.append(saved.location if saved else Location(scene))
    return places[0] if places else None
