"""Loaded into a local agent by PYTHONPATH. It does for Python's clients what `node.cjs` does for Node's.

Any Python may run it, at each start, so it uses old syntax and imports next to nothing.
"""

import _socket
import os
import sys

_HOSTS, _PORT = os.environ.get("ANCHA_PROXY_HOSTS"), int(os.environ.get("ANCHA_PROXY_PORT", 0))
_look_up = _socket.getaddrinfo


def _is_led(host: object, port: object) -> bool:
    if not (_HOSTS and port in (443, "443", "https")):
        return False
    import re

    name = host.decode("latin-1") if isinstance(host, bytes) else str(host)
    return bool(re.fullmatch("(" + _HOSTS + r")\.?", name, re.IGNORECASE))


def _getaddrinfo(host: "str | None", port: int, family: int = 0, *rest: int, **named: int) -> object:
    if _is_led(host, port):
        return _look_up("127.0.0.1", _PORT, _socket.AF_INET, _socket.SOCK_STREAM)
    return _look_up(host, port, family, *rest, **named)


class _Socket(_socket.socket):
    """For clients that leave the look-up to the socket, as httplib2 does."""

    __slots__ = ()

    def connect(self, address: "_socket._Address") -> None:
        is_led = isinstance(address, tuple) and len(address) > 1 and _is_led(*address[:2])
        super().connect(("127.0.0.1", _PORT) if is_led else address)


def _add_our_root(path: str) -> None:
    """For clients that name their own file of roots, as Stripe's does."""
    try:
        import _ssl
    except ImportError:
        return

    class Context(_ssl._SSLContext):
        __slots__ = ()

        def load_verify_locations(self, *given: object, **named: object) -> None:
            super().load_verify_locations(*given, **named)  # type: ignore[arg-type]
            if os.path.exists(path):
                super().load_verify_locations(path)

    vars(_ssl).update(_SSLContext=Context)


def _make_way() -> None:
    """Run the `sitecustomize` that this one hides, if there is one."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    vars(_socket).update(getaddrinfo=_getaddrinfo, socket=_Socket)
    _add_our_root(os.environ.get("NODE_EXTRA_CA_CERTS", ""))
    _make_way()
