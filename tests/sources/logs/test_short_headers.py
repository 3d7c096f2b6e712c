"""A table of numbers has too few letters to guess its encoding from."""

import locale

import pytest

from mla_watch.system.files import decode


@pytest.mark.parametrize("page", ["UTF-8", "cp1252", "gbk"])
@pytest.mark.parametrize("header", ["шаг", "λ"])
def test_utf_8_with_one_short_word_is_read_as_utf_8(monkeypatch, page, header):
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: page)
    text = f"Steps,Reward,{header}\n1000,0.5,1\n2000,0.6,2\n"
    assert decode(text.encode()) == (text, "utf-8")
