import csv
import locale
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mla_watch
from mla_watch.sources.logs.csv.table import HEAD_BYTES
from mla_watch.system.files import decode
from tests.support import cli

CONFIG = "behaviors:\n  Seeker:\n    trainer_type: ppo  # {}\n"
HEADER = "Steps,Environment/Cumulative Reward,Note\n"


def lines_with_bad_syntax(path):
    findings = cli.run("lint", path, "--json").json["configs"][0]["problems"]
    return [finding["line"] for finding in findings if finding["rule"] == "config-syntax"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["a: 1", "goal: é\n", CONFIG.format("学習率 🙂"), "# coding: cp1251\nя: 1\n"])
def test_every_form_of_unicode_is_read_by_its_byte_order_mark(text, encoding):
    assert decode(f"\ufeff{text}".encode(encoding)) == (text, encoding)


@pytest.mark.parametrize("page", ["UTF-8", "cp1252", "gbk"])
@pytest.mark.parametrize("header", ["шаг", "λ"])
def test_utf_8_with_one_short_word_is_read_as_utf_8(monkeypatch, page, header):
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: page)
    text = f"Steps,Reward,{header}\n1000,0.5,1\n2000,0.6,2\n"
    assert decode(text.encode()) == (text, "utf-8")


@pytest.mark.parametrize("data", [b"goal: \xe9\n", "goal: 学習、\n".encode("cp932"), "goal: 🙂".encode()[:-1]])
def test_ascii_is_intact_among_bytes_that_are_not_utf_8(data):
    assert decode(data).text.startswith("goal: ")


def test_an_empty_file_is_read_without_a_word():
    code = "from mla_watch.system.files import decode; print(repr(decode(b'').text))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == ("''", "")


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
    assert lines_with_bad_syntax("c.yaml") == []
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: "UTF-8")
    assert lines_with_bad_syntax("c.yaml") == [3]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_config_in_wide_unicode_fails_lint(encoding):
    Path("c.yaml").write_bytes(CONFIG.format("").encode(encoding))
    assert lines_with_bad_syntax("c.yaml") == [1]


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
