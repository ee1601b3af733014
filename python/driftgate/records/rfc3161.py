"""RFC 3161 time-stamp tokens: the query for one, and its verification offline. Needs the `timestamp` extra.

The rules this module keeps:
- Only the roots that the caller gives are trusted, never a certificate that a token brings along.
- Certificates must have been valid at the token's time. Revocation is not checked.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.x509 import verification
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from driftgate.errors import InputError

# The way down a reply, by each field's place: the token, its content, and the SignedData in that (RFC 5652).
_TO_SIGNED_DATA = (0, 1, 1, 0)
_CERTIFICATES_TAG = 0xA0
_FLAWS = (
    ValueError,
    LookupError,
    TypeError,
    UnsupportedAlgorithm,
    VerificationError,
    verification.VerificationError,
    x509.DuplicateExtension,
    x509.InvalidVersion,
    x509.UnsupportedGeneralNameType,
)


class Stamp(NamedTuple):
    time: str
    """In UTC, as ISO 8601."""
    signer: str


class Query:
    """A request for a token on `message`. Only its SHA-256 and a random number are sent."""

    def __init__(self, message: bytes) -> None:
        self._digest = hashlib.sha256(message).digest()
        self._request = TimestampRequestBuilder().data(message).hash_algorithm(HashAlgorithm.SHA256).build()
        self.body = self._request.as_bytes()

    def read_reply(self, reply: bytes, source: str) -> Stamp:
        """Raises InputError unless `reply` is a token for this query. Who signed it is left to the audit."""
        with _refusing(f"{source}: its reply holds no usable token"):
            response, signer, _ = _decode(reply)
            info = response.tst_info
            if (info.message_imprint.message, info.nonce) != (self._digest, self._request.nonce):
                raise ValueError("it answers another query")
            return _stamp(response, signer)


def read_roots(data: bytes, source: str) -> list[x509.Certificate]:
    """The certificates of a PEM file, or the one of a DER file."""
    try:
        if b"-----BEGIN" in data:
            return x509.load_pem_x509_certificates(data)
        return [x509.load_der_x509_certificate(data)]
    except _FLAWS:
        raise InputError(f"{source}: expected the authority's root certificate, as PEM or DER") from None


def verify_token(token: bytes, message: bytes, roots: Sequence[x509.Certificate], source: str) -> Stamp:
    """Raises InputError unless an authority under one of `roots` signed a time for `message`."""
    with _refusing(f"{source}: is no time-stamp token"):
        response, signer, others = _decode(token)
        stamp = _stamp(response, signer)
    with _refusing(f"{source}: its signer, {stamp.signer}, is not under the root that was given"):
        *below, root = _chain(signer, others, roots, response.tst_info.gen_time)
    with _refusing(f"{source}: does not verify"):
        verifier = VerifierBuilder(tsa_certificate=signer, intermediates=below[1:], roots=[root]).build()
        verifier.verify_message(response, message)
    return stamp


def _stamp(response: TimeStampResponse, signer: x509.Certificate) -> Stamp:
    return Stamp(f"{response.tst_info.gen_time:%Y-%m-%dT%H:%M:%SZ}", signer.subject.rfc4514_string())


@contextmanager
def _refusing(problem: str) -> Iterator[None]:
    try:
        yield
    except _FLAWS as error:
        raise InputError(f"{problem} ({str(error)[:200]})") from None


def _chain(
    signer: x509.Certificate,
    others: list[x509.Certificate],
    roots: Sequence[x509.Certificate],
    time: datetime,
) -> list[x509.Certificate]:
    # The default policies are TLS's. rfc3161-client checks that the signer may stamp times.
    anything = verification.ExtensionPolicy.permit_all()
    authority = anything.require_present(x509.BasicConstraints, verification.Criticality.AGNOSTIC, None)
    policy = verification.PolicyBuilder().store(verification.Store(list(roots))).time(time)
    verifier = policy.extension_policies(ca_policy=authority, ee_policy=anything).build_client_verifier()
    return verifier.verify(signer, others).chain


def _decode(reply: bytes) -> tuple[TimeStampResponse, x509.Certificate, list[x509.Certificate]]:
    """The reply without its certificates, its signer's certificate, and all of them.

    rfc3161-client would trust any root among them, and refuses the order in which OpenSSL writes them.
    """
    bare, encoded = _take_certificates(reply, _TO_SIGNED_DATA)
    response = decode_timestamp_response(bare)
    certificates = [x509.load_der_x509_certificate(each) for each in encoded]
    named = [(each.issuer, each.serial_number) for each in response.signed_data.signer_infos]
    for certificate in certificates:
        if named == [(certificate.issuer, certificate.serial_number)]:
            return response, certificate, certificates
    raise ValueError("it lacks its signer's certificate")


def _take_certificates(content: bytes, way: Sequence[int]) -> tuple[bytes, list[bytes]]:
    """DER `content` without the certificates that lie at the end of `way`, and those certificates."""
    fields = list(_fields(content))
    certificates: list[bytes] = []
    if not way:
        held = b"".join(body for tag, body in fields if tag == _CERTIFICATES_TAG)
        certificates = [_encode(*field) for field in _fields(held)]
        fields = [(tag, body) for tag, body in fields if tag != _CERTIFICATES_TAG]
    elif way[0] < len(fields):
        tag, body = fields[way[0]]
        body, certificates = _take_certificates(body, way[1:])
        fields[way[0]] = (tag, body)
    else:
        raise ValueError("nothing was granted")
    return b"".join(_encode(*field) for field in fields), certificates


def _fields(content: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(content):
        tag, size, start = content[place], content[place + 1], place + 2
        if size & 0x80:
            start += size & 0x7F
            size = int.from_bytes(content[place + 2 : start])
        place = start + size
        if place > len(content):
            raise ValueError("it is cut short, or is not DER")
        yield tag, content[start:place]


def _encode(tag: int, body: bytes) -> bytes:
    if len(body) < 0x80:
        return bytes((tag, len(body))) + body
    size = len(body).to_bytes((len(body).bit_length() + 7) // 8)
    return bytes((tag, 0x80 | len(size))) + size + body
