"""Splits the bytes of an event file into checked records, however they are chunked."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from google_crc32c import value as crc32c
from numpy.typing import NDArray

# A record is a header (the length and its checksum), a payload, and the payload's checksum.
HEADER = struct.Struct("<QI")
# The bytes of a record beside its payload.
FRAME_BYTES = HEADER.size + 4
MAX_RECORD_BYTES = 128 * 1024 * 1024
MAX_CACHED_HEADERS = 4096
# Where a header may start: a length that fits in four bytes and is not zero.
POSSIBLE_HEADER = re.compile(rb"(?s)(?!\0{4}).{4}\0{4}")
# It stands in for the header after the last record, which has yet to be written.
PADDING = bytes(HEADER.size)

# From the bytes and where a record starts, to its payload, its checksum and the next record's header.
Unpack = Callable[[bytes, int], tuple[bytes, int, bytes]]
Checksums = TypeVar("Checksums", int, NDArray[np.int64])


def masked_crc(data: bytes) -> int:
    """The checksum as an event file stores it."""
    return _masked(int(crc32c(data)))


class RecordSplitter:
    """Finds the records of one file. After damage it goes on from the next sound header."""

    def __init__(self) -> None:
        self._pending = b""
        self._at_start = True
        self._lost = False
        self._unpackers: dict[bytes, Unpack] = {}

    def feed(self, chunk: bytes) -> list[list[bytes] | str]:
        """Takes the file's next bytes, and gives the records that they complete, as lists of payloads.

        A description stands in place of each damaged stretch. A torn tail waits for more.
        """
        data = b"".join((self._pending, chunk, PADDING))
        size = len(data) - len(PADDING)
        found: list[list[bytes] | str] = []
        position = self._find_header(data, 0, size) if self._lost else 0
        while position + HEADER.size <= size:
            payloads, checksums, position = self._records_from(data, position)
            found += _checked(payloads, checksums)
            header = data[position : position + HEADER.size]
            if position + HEADER.size > size or self._unpacker(header):
                break
            found.append(_describe(header, self._at_start and position == 0))
            position = self._find_header(data, position + 1, size)
        self._at_start = self._at_start and position == 0
        self._pending = data[position:size]
        return found

    def _records_from(self, data: bytes, position: int) -> tuple[list[bytes], list[int], int]:
        """Reads records from `position` on, and gives their payloads, their checksums and where it stopped.

        It stops at a header that is not sound, or a record that is torn.
        """
        payloads = []
        checksums = []
        header = data[position : position + HEADER.size]
        known = self._unpackers.get
        try:
            while unpack := known(header) or self._unpacker(header):
                payload, checksum, header = unpack(data, position)
                payloads.append(payload)
                checksums.append(checksum)
                position += len(payload) + FRAME_BYTES
        except struct.error:
            pass
        return payloads, checksums, position

    def _unpacker(self, header: bytes) -> Unpack | None:
        """What unpacks a record with this header. None unless the header is sound."""
        length, checksum = HEADER.unpack(header)
        if length > MAX_RECORD_BYTES or checksum != masked_crc(header[:8]):
            return None
        unpack = struct.Struct(f"<{HEADER.size}x{length}sI{HEADER.size}s").unpack_from
        if len(self._unpackers) < MAX_CACHED_HEADERS:
            self._unpackers[header] = unpack
        return unpack

    def _find_header(self, data: bytes, position: int, size: int) -> int:
        """The next sound header. With none, the first place where one could still begin."""
        while True:
            match = POSSIBLE_HEADER.search(data, position)
            if not match or match.start() + HEADER.size > size:
                break
            if self._unpacker(data[match.start() : match.start() + HEADER.size]):
                self._lost = False
                return match.start()
            position = match.start() + 1
        self._lost = True
        return max(position, size - HEADER.size + 1)


def _masked(crc: Checksums) -> Checksums:
    """Scrambles a CRC, or an array of them, in the way that event files do before storing it."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _checked(payloads: list[bytes], checksums: list[int]) -> Iterator[list[bytes] | str]:
    """Stretches of sound payloads, with a description in place of each whose checksum is wrong."""
    if not payloads:
        return
    actual = _masked(np.fromiter(map(crc32c, payloads), np.int64, len(payloads)))
    start = 0
    for wrong in np.flatnonzero(actual != np.fromiter(checksums, np.int64, len(checksums))):
        yield payloads[start:wrong]
        yield "has a record with a wrong checksum"
        start = int(wrong) + 1
    yield payloads[start:]


def _describe(header: bytes, at_start: bool) -> str:
    """Why these bytes are no header, as `Damage.what` says it."""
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
