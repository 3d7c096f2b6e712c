"""The settings that a trainer writes into its log as text."""

import re
from functools import lru_cache
from typing import Any

import yaml

from mla_watch.model.config.behavior import flatten, modernise

MAX_CHARACTERS = 200_000
MAX_DEPTH = 20
TABLE_ROW = re.compile(r"\|([^|]*)\|(.*)\|")
WORDS = {"None": None, "True": True, "False": False}


def is_settings_tag(tag: str) -> bool:
    return tag.lower().startswith("hyperparameters")


def parse_logged_settings(text: str) -> dict[str, Any]:
    """Reads ML-Agents' indented `key: value` lines, and CleanRL's Markdown table, to dotted keys."""
    lines = text[:MAX_CHARACTERS].splitlines()
    if rows := [row for line in lines if (row := TABLE_ROW.fullmatch(line))]:
        return flatten({row[1]: _value(row[2]) for row in rows[2:]})
    flat: dict[str, Any] = {}
    parents: list[tuple[int, str]] = []
    for line in lines:
        key, colon, value = line.lstrip("\t").partition(":")
        if not colon or not key.strip():
            continue
        indent = len(key) - len(key.lstrip())
        parents = [parent for parent in parents[:MAX_DEPTH] if parent[0] < indent]
        if value.strip():
            flat |= flatten({key.strip(): _value(value)}, "".join(f"{name}." for _, name in parents))
        else:
            parents.append((indent, key.strip()))
    return modernise(flat)


# Every resume states them again, and YAML is slow to parse.
@lru_cache(256)
def _value(text: str) -> Any:
    text = text.strip()
    # Old releases print a nested section as a Python dict, which is YAML too.
    if text.startswith("{") and text.count("{") + text.count("[") <= MAX_DEPTH and not set(text) & set("*!"):
        try:
            return yaml.safe_load(text)
        except (yaml.YAMLError, ValueError):
            return text
    return WORDS.get(text, text)
