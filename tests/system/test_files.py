import csv
import locale
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mla_watch
from mla_watch.sources.logs.csv.table import HEAD_BYTES
from mla_watch.system.files import decode
from tests.support import cli

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
CONFIG = "behaviors:\n  Seeker:\n    trainer_type: ppo  # {}\n"
HEADER = "Steps,Environment/Cumulative Reward,Note\n"


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["a: 1", "goal: é\n", CONFIG.format("学習率 🙂"), "# coding: cp1251\nя: 1\n"])
def test_every_form_of_unicode_is_read(text, encoding):
    read, named = decode(text.encode(encoding))
    assert read == text
    assert named.startswith(encoding[:6].rstrip("-"))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text())
def test_valid_utf_8_is_never_taken_for_something_else(text):
    assert decode(f"a:{text}".encode()) == (f"a:{text}", "utf-8")


@pytest.mark.parametrize(
    ("page", "word"), [("cp1252", "Größe"), ("cp1250", "łódź"), ("cp1251", "шаг"), ("cp932", "学習"), ("gbk", "训练")]
)
def test_a_code_page_passes_lint_only_where_the_trainer_reads_it(monkeypatch, page, word):
    Path("c.yaml").write_bytes(data := CONFIG.format(word).encode(page))
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: page)
    assert decode(data) == (CONFIG.format(word), page)
    assert "UTF-8" not in cli.run("lint", "c.yaml").out
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: "UTF-8")
    assert "not UTF-8" in cli.run("lint", "c.yaml").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("padding", ["", "x"])
def test_a_csv_with_a_huge_cell_loads_and_the_callers_field_limit_stays(encoding, padding):
    Path("run").mkdir()
    Path("run/a_Brain.csv").write_bytes(f"{HEADER}1000,1,{padding}{'🙂' * HEAD_BYTES}\n2000,2,\n".encode(encoding))
    usual = csv.field_size_limit(1234)
    try:
        assert list(mla_watch.load_run("run").series("reward").values) == [1, 2]
        assert csv.field_size_limit() == 1234
    finally:
        csv.field_size_limit(usual)
