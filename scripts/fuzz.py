"""Fuzzes our own parsers with atheris (`pip install atheris`). Other arguments go to libFuzzer.

python scripts/fuzz.py events -max_total_time=60
"""

import struct
import sys

import atheris

with atheris.instrument_imports(include=["mla_watch"]):
    from mla_watch.sources.logs.csv import log as csv_log
    from mla_watch.sources.logs.csv import table as csv_table
    from mla_watch.sources.logs.events import EventDecoder
    from mla_watch.sources.logs.history import History
    from mla_watch.sources.logs.logged_text import parse_logged_settings
    from mla_watch.sources.logs.realign import Realigner
    from mla_watch.sources.logs.records import masked_crc

SOUND_SCALAR = b"\t" + bytes(8) + b"\x10\x01*\x17\n\x15\n\x0ePolicy/Entropy\x15" + bytes(4)


def framed(payload: bytes) -> bytes:
    length = struct.pack("<Q", len(payload))
    return length + struct.pack("<I", masked_crc(length)) + payload + struct.pack("<I", masked_crc(payload))


def events(data: bytes) -> None:
    """As raw bytes, as payloads with right checksums, and as changes to a sound one. Chunking must not matter."""
    changed = bytes(a ^ b for a, b in zip(SOUND_SCALAR, data.ljust(len(SOUND_SCALAR), b"\0"), strict=False))
    log = b"".join(map(framed, [SOUND_SCALAR, changed, *data.split(b"\xfe\xfe")])) + data
    whole, decoder, cut = EventDecoder("f").feed(log), EventDecoder("f"), sum(data) % len(log)
    assert repr(decoder.feed(log[:cut]) + decoder.feed(log[cut:])) == repr(whole)
    History().take(Realigner().feed(whole))


def csv(data: bytes) -> None:
    for header in ("", "Steps,Policy/Entropy\n", "timesteps_total;episode_reward_mean;timestamp\n"):
        if table := csv_table.parse_table(header + data.decode(errors="replace"), csv_log.step_columns()):
            History().take(csv_log.table_entries(table, "f"))


def text(data: bytes) -> None:
    for start in ("", "key: {"):
        parse_logged_settings(start + data.decode(errors="replace"))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], *sys.argv[2:]], {"events": events, "csv": csv, "text": text}[sys.argv[1]])
    atheris.Fuzz()
