"""TLS for twins and relays, from a CA that lives only in this process."""

import os
import re
import ssl
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import certifi
import trustme

from ancha.runner.scratch import scratch

# These replace a client's roots. Node's adds to them.
_ROOTS = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
)
_EXTRA = "NODE_EXTRA_CA_CERTS"
VARIABLES = (*_ROOTS, _EXTRA)
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.S)


@cache
def _authority() -> trustme.CA:
    return trustme.CA(organization_name="Ancha")


def own_root() -> bytes:
    return _authority().cert_pem.bytes()


@cache
def server_context(hosts: tuple[str, ...]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(*hosts).configure_cert(context)
    return context


@cache
def _with_ours(paths: tuple[str | None, ...]) -> bytes:
    """Each only once, since a client takes a quarter of a millisecond to load one."""
    texts = [Path(path).read_bytes() for path in paths if path and os.path.isfile(path)]
    found = _CERTIFICATE.findall(b"".join([*texts, own_root()]))
    return b"\n".join({b"".join(one.split()): one for one in found}.values()) + b"\n"


class Trust:
    """Files of the roots that the agent would trust anyway, so that it can reach the rest, and ours."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        given = os.environ | dict(settings)
        usual = certifi.where(), ssl.get_default_verify_paths().cafile
        with ExitStack() as stack:
            folder = stack.enter_context(scratch("ancha-ca-"))
            roots, extra = folder / "roots.pem", folder / "extra.pem"
            roots.write_bytes(_with_ours((*usual, *map(given.get, VARIABLES))))
            extra.write_bytes(_with_ours((given.get(_EXTRA),)))
            self.close = stack.pop_all().close
        self.env = dict.fromkeys(_ROOTS, str(roots)) | {_EXTRA: str(extra)}
