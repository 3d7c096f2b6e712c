"""Which objects carry which tag, in enough detail to tell that it was edited."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable

from .files import ProjectFiles

OWN_TAG = re.compile(rb"^--- !u!1 &(-?\d+)[^\n]*\nGameObject:\r?\n(?: [^\n]*\n)*?  m_TagString: ([^\r\n]*)", re.M)
OVERRIDDEN_TAG = re.compile(rb"target: \{fileID: (-?\d+)[^}]*\}\s+propertyPath: m_TagString\s+value: ([^\r\n]*)")
ASSET_GUID = re.compile(rb"guid: ([0-9a-f]{32})")

# By file and then by tag, a hash of the objects that have it.
ObjectTags = dict[str, dict[str, str]]


def object_tags(files: ProjectFiles, scenes: Iterable[str]) -> dict[str, ObjectTags]:
    """For each scene: its own, and those of every prefab that it places or that its scripts can spawn."""
    prefabs = {files.guid_of(path): path for path in files.ending_in(".prefab")}
    tags: ObjectTags = {}
    held: dict[str, set[str]] = {}
    found = {}
    for scene in scenes:
        reached, waiting = set(), {scene}
        while waiting:
            reached.add(path := waiting.pop())
            if path not in held:
                data = files.read(path)
                guids = {guid.decode() for guid in set(ASSET_GUID.findall(data))}
                held[path] = {prefabs[guid] for guid in guids & prefabs.keys() if guid}
                if data:
                    tags[path] = _tags_in(data)
            waiting |= held[path] - reached
        found[scene] = {path: tags[path] for path in sorted(reached & tags.keys())}
    return found


def _tags_in(data: bytes) -> dict[str, str]:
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
