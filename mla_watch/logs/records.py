"""Splits the bytes of an event file into checked records, however they are chunked."""

import re
import struct

from google_crc32c import value as crc32c

HEADER = struct.Struct("<QI")
CHECKSUM = struct.Struct("<I")
MAX_RECORD_BYTES = 128 * 1024 * 1024
MAX_CACHED_HEADERS = 4096
# Where a header may start: a length that fits in four bytes and is not zero.
POSSIBLE_HEADER = re.compile(rb"(?s)(?!\0{4}).{4}\0{4}")


def masked_crc(data: bytes) -> int:
    crc: int = crc32c(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


class RecordSplitter:
    def __init__(self) -> None:
        self._pending = b""
        self._at_start = True
        self._lost = False
        self._lengths: dict[bytes, int] = {}

    def feed(self, chunk: bytes) -> list[bytes | str]:
        """Whole payloads, with a description in place of each damaged stretch. A torn tail waits for more."""
        data = self._pending + chunk
        found: list[bytes | str] = []
        position = self._find_header(data, 0) if self._lost else 0
        size, lengths, stored_crc = len(data), self._lengths, CHECKSUM.unpack_from
        while (start := position + 12) <= size:
            header = data[position:start]
            if (length := lengths.get(header)) is None and (length := self._length(header)) is None:
                found.append(_describe(header, self._at_start and position == 0))
                position = self._find_header(data, position + 1)
                continue
            end = start + length
            if end + 4 > size:
                break
            payload = data[start:end]
            # masked_crc, written out: this loop runs once for every point.
            crc = crc32c(payload)
            whole = ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF == stored_crc(data, end)[0]
            found.append(payload if whole else "has a record with a wrong checksum")
            position = end + 4
        self._at_start = self._at_start and position == 0
        self._pending = data[position:]
        return found

    def _length(self, header: bytes) -> int | None:
        length, checksum = HEADER.unpack(header)
        if length > MAX_RECORD_BYTES or checksum != masked_crc(header[:8]):
            return None
        if len(self._lengths) < MAX_CACHED_HEADERS:
            self._lengths[header] = length
        return int(length)

    def _find_header(self, data: bytes, position: int) -> int:
        """The next sound header. With none, the first place where one could still begin."""
        while (match := POSSIBLE_HEADER.search(data, position)) and match.start() + 12 <= len(data):
            if self._length(data[match.start() : match.start() + 12]) is not None:
                self._lost = False
                return match.start()
            position = match.start() + 1
        self._lost = True
        return max(position, len(data) - 11)


def _describe(header: bytes, at_start: bool) -> str:
    length, checksum = HEADER.unpack(header)
    if checksum == masked_crc(header[:8]):
        return f"has a record of {length:,} bytes, over the limit of {MAX_RECORD_BYTES >> 20} MB"
    if not any(header):
        return "has a stretch of NUL bytes, as a crash or a power cut leaves"
    if not at_start:
        return "has unreadable bytes"
    if header == b"version http":
        return "is a Git LFS pointer, not the log itself (`git lfs pull` fetches that)"
    if header.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"["):
        return "is a JSON file, not an event file"
    return "does not start like an event file"
