"""Which objects carry which tag, in enough detail to tell that it was edited."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable

from .files import ProjectFiles
from .references import guids_in

OWN_TAG = re.compile(rb"^--- !u!1 &(-?\d+)[^\n]*\nGameObject:\r?\n(?: [^\n]*\n)*?  m_TagString: ([^\r\n]*)", re.M)
OVERRIDDEN_TAG = re.compile(rb"target: \{fileID: (-?\d+)[^}]*\}\s+propertyPath: m_TagString\s+value: ([^\r\n]*)")

# By file and then by tag, a hash of the objects that have it.
ObjectTags = dict[str, dict[str, str]]


def object_tags(files: ProjectFiles, scenes: Iterable[str]) -> dict[str, ObjectTags]:
    """For each scene, which objects carry which tag: in it, and in every prefab that it places or can spawn."""
    prefabs = {files.guid_of(path): path for path in files.ending_in(".prefab")}
    tags: ObjectTags = {}
    # The prefabs that each file refers to.
    held: dict[str, set[str]] = {}
    by_scene = {}
    for scene in scenes:
        reached = set()
        waiting = {scene}
        while waiting:
            path = waiting.pop()
            reached.add(path)
            if path not in held:
                data = files.read(path)
                held[path] = {prefabs[guid] for guid in guids_in(data) if guid in prefabs}
                if data:
                    tags[path] = _tags_in(data)
            waiting |= held[path] - reached
        by_scene[scene] = {path: tags[path] for path in sorted(reached & tags.keys())}
    return by_scene


def _tags_in(data: bytes) -> dict[str, str]:
    """For each tag in a scene or a prefab, a short hash of the ids of the objects that carry it."""
    objects = defaultdict(list)
    for file_id, tag in OWN_TAG.findall(data):
        if tag != b"Untagged":
            objects[tag].append(file_id)
    for file_id, tag in OVERRIDDEN_TAG.findall(data):
        objects[tag].append(file_id)
    return {
        tag.decode(errors="replace"): hashlib.sha256(b" ".join(sorted(ids))).hexdigest()[:8]
        for tag, ids in objects.items()
    }
