"""The sentence of a journal's entry. A run's folder gets shared, so the source in it is kept in the private folder."""

from collections.abc import Mapping
from typing import Any

from mla_watch.model.words import in_full, quoted
from mla_watch.system import private

LEFT_OUT = "Its details may quote the game, and need `--with-source`."


def stored_text(text: str) -> dict[str, str]:
    """The `text` and `source` keys under which a journal entry stores its sentence.

    `source` is the private key of the whole sentence, or empty if `text` is all of it.
    """
    whole = in_full(text)
    return {"text": str(text), "source": "" if whole == text else private.keep({"text": whole})}


def recalled_text(stored: Mapping[str, Any]) -> str:
    """An entry's sentence. It has its source on the computer that wrote it."""
    text: str = stored["text"]
    if "source" not in stored:
        return _of_earlier_release(text, stored)
    whole = private.recall(str(stored["source"])).get("text")
    return quoted(whole, stand_in=text) if isinstance(whole, str) else text


def _of_earlier_release(text: str, stored: Mapping[str, Any]) -> str:
    """The sentence of an entry that an earlier release stored.

    Those wrote source into the sentences of alerts and failures, so all of such a sentence counts as source.
    """
    if stored["kind"] == "alert":
        return quoted(text, stand_in=f"This alert fired. {LEFT_OUT}")
    if stored["kind"] == "restart":
        return quoted(text, stand_in=f"The training was restarted. {LEFT_OUT}")
    if stored.get("ending") == "failed":
        return quoted(text, stand_in=f"The run failed. {LEFT_OUT}")
    return text
