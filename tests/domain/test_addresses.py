import pytest

from evaldesk.domain.addresses import is_loopback, origin


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.1", "::1", "localhost", "app.localhost"])
def test_this_computer_is_loopback(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["0.0.0.0", "192.0.2.1", "localhost.example.com", "notlocalhost", ""])
def test_any_other_host_is_not_loopback(host):
    assert not is_loopback(host)


def test_an_origin_leaves_out_credentials_path_and_query():
    assert origin("HTTPS://kim:p@ss@App.Example.com:8443/v1?key=k") == "https://app.example.com:8443"


def test_text_with_no_host_is_its_own_origin_without_the_query():
    assert origin("${BASE_URL}/chat?key=k") == "${BASE_URL}/chat"


def test_a_url_that_cannot_be_parsed_has_no_origin():
    assert origin("http://[::1") == ""
