import gzip

import pytest

from evaldesk.clients.http.bodies import text_of
from tests.clients.helpers import (
    read_reply,
)
from tests.support.app_server import Raw

TEXT = '{"output": "환불"}'


def gzipped_twice(body):
    return gzip.compress(gzip.compress(body))


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        pytest.param(TEXT.encode(), {"Content-Type": "application/json; charset=base64"}, id="mislabelled UTF-8"),
        pytest.param(TEXT.encode("cp949"), {"Content-Type": "application/json; charset=euc-kr"}, id="EUC-KR"),
        pytest.param(gzipped_twice(TEXT.encode()), {"Content-Encoding": "gzip, gzip"}, id="two layers"),
    ],
)
def test_an_encoded_reply_is_read(workspace, server, body, headers):
    assert read_reply(workspace, server, Raw(body, headers=headers)).output == "환불"


@pytest.mark.parametrize(
    ("body", "headers", "problem"),
    [
        pytest.param(b"\xff", {"Content-Type": "application/json; charset=base64"}, "not valid", id="not text"),
        pytest.param(
            gzipped_twice(bytes(20 * 1024 * 1024)), {"Content-Encoding": "gzip, gzip"}, "larger than", id="20 MB"
        ),
        pytest.param(gzip.compress(TEXT.encode())[:-9], {"Content-Encoding": "gzip"}, "damaged", id="cut short"),
        pytest.param(b"\x0b\x02\x80", {"Content-Encoding": "br"}, "“br”", id="Brotli"),
    ],
)
def test_a_reply_that_cannot_be_decoded_says_why(workspace, server, body, headers, problem):
    assert problem in read_reply(workspace, server, Raw(body, headers=headers)).error


def test_a_label_of_utf_16_is_believed():
    assert text_of("ok".encode("utf-16-le"), "text/plain; charset=utf-16le", "strict") == "ok"
