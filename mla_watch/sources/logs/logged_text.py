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
    rows = [row for row in map(TABLE_ROW.fullmatch, lines) if row]
    if rows:
        # The first two are the header and the line under it.
        return flatten({row[1]: _value(row[2]) for row in rows[2:]})
    return modernise(_parse_indented(lines))


def _parse_indented(lines: list[str]) -> dict[str, Any]:
    """Reads indented `key: value` lines to dotted keys."""
    flat: dict[str, Any] = {}
    # The indent and name of each section that the line is in.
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
    return flat


# Every resume states them again, and YAML is slow to parse.
@lru_cache(256)
def _value(text: str) -> Any:
    """Parses a setting's value as Python printed it: None, a truth value or a dict. Numbers stay text."""
    text = text.strip()
    # Old releases print a nested section as a Python dict, which is YAML too.
    is_shallow = text.count("{") + text.count("[") <= MAX_DEPTH
    may_have_alias_or_tag = "*" in text or "!" in text
    if text.startswith("{") and is_shallow and not may_have_alias_or_tag:
        try:
            return yaml.safe_load(text)
        except (yaml.YAMLError, ValueError):
            return text
    return WORDS.get(text, text)
