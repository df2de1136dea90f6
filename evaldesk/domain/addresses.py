"""Rules about network addresses."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def origin(url: str) -> str:
    """Return a URL's scheme, host and port, which are the parts that are safe to show."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    if not parts.netloc:
        return parts.path
    _credentials, _, host_and_port = parts.netloc.rpartition("@")
    return f"{parts.scheme}://{host_and_port}".lower()
