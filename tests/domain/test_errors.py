import errno
import ssl

from evaldesk.domain.errors import system_reason


def test_a_common_failure_is_put_in_plain_words():
    assert system_reason(OSError(errno.ENOSPC, "No space left on device")) == "the disk is full"


def test_a_rare_failure_keeps_the_systems_wording():
    assert system_reason(OSError(errno.EIO, "Input/output error")) == "Input/output error"


def test_a_failure_with_no_number_keeps_its_message():
    assert system_reason(OSError("it broke")) == "it broke"


def test_the_number_of_a_tls_error_is_not_read_as_the_systems():
    assert system_reason(ssl.SSLError(errno.ENOENT, "bad handshake")) == "bad handshake"
