"""The logs that the tests write are those that TensorBoard would."""

import io

import pytest
from tensorboard.summary.writer.record_writer import RecordWriter

from tests.support.logs import record


@pytest.mark.parametrize("payload", [b"", b"a", bytes(range(256)) * 3], ids=len)
def test_a_record_is_framed_as_by_tensorboards_own_writer(payload):
    written = io.BytesIO()
    RecordWriter(written).write(payload)
    assert record(payload) == written.getvalue()
