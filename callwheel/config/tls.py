"""The certificate of the router's port. A renewed one is taken up at a reload."""

import ssl
from pathlib import Path

from callwheel.problem import Problem


def context_of(certificate: Path, key: Path, context: ssl.SSLContext | None = None) -> ssl.SSLContext:
    context = context or ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        why = (
            "they are not a PEM certificate and its unencrypted key"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise Problem(f"listen.tls: {certificate} and {key} cannot be used: {why}") from None
    return context
