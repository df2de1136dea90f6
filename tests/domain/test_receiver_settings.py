from hashlib import sha256

import pytest
from pydantic import ValidationError

from evaldesk.domain.receiver_settings import ReceiverSettings, hash_of_key


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({}, "http://127.0.0.1:8000"),
        ({"host": "0.0.0.0"}, "http://127.0.0.1:8000"),
        ({"host": "::"}, "http://[::1]:8000"),
        ({"host": "desk.example", "certificate_file": "desk.pem"}, "https://desk.example:8000"),
    ],
)
def test_the_receivers_own_url_is_one_that_can_be_connected_to(settings, url):
    assert ReceiverSettings(port=8000, **settings).own_url == url


def test_a_remote_agent_cannot_reach_a_receiver_on_loopback():
    assert ReceiverSettings(port=8000).is_out_of_reach_for("https://agent.example/run")


@pytest.mark.parametrize(
    ("settings", "agent_url"),
    [
        ({}, "http://localhost:9000"),
        ({"host": "0.0.0.0"}, "https://agent.example"),
        ({"public_url": "https://tunnel.example"}, "https://agent.example"),
    ],
)
def test_a_local_agent_an_open_address_or_a_tunnel_brings_it_in_reach(settings, agent_url):
    assert not ReceiverSettings(port=8000, **settings).is_out_of_reach_for(agent_url)


def test_a_private_key_needs_its_certificate():
    with pytest.raises(ValidationError, match="needs the certificate file"):
        ReceiverSettings(port=8000, private_key_file="desk.key")


def test_a_key_is_hashed_without_the_whitespace_around_it():
    assert hash_of_key(" key\n") == sha256(b"key").hexdigest()
