"""This machine's own names. A proxy cannot reach its ports, and must not see what is sent to them."""

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def may_use_proxy(host: str) -> bool:
    return host not in LOOPBACK_HOSTS
