"""Writes docs/rules.md from the text kept beside each rule."""

from pathlib import Path

from mla_watch.views.screens.explain import reference_page

if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/rules.md").write_text(reference_page(), encoding="utf-8", newline="\n")
