"""PDF signatures: making them with a person's own certificate, and checking them. Neither uses the network."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
from pyhanko.keys import load_certs_from_pemder
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import fields, signers, validation
from pyhanko_certvalidator import ValidationContext

from weld_core.errors import InputError

#: Room for the signature and its chain of certificates, so that no trial signature is needed to measure it.
_RESERVED_BYTES = 32_768


@contextmanager
def _unlogged() -> Iterator[None]:
    """The library logs a traceback for what it also returns as a result."""
    logger = logging.getLogger("pyhanko")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Signer(signers.SimpleSigner):
    """The library loads and checks its key for each signature, which for RSA takes longer than writing the PDF."""

    @cached_property
    def _key(self) -> Any:
        return serialization.load_der_private_key(self.signing_key.dump(), password=None)

    def sign_raw(self, data: bytes, digest_algorithm: str) -> bytes:
        if self.get_signature_mechanism_for_digest(digest_algorithm).signature_algo != "rsassa_pkcs1v15":
            return super().sign_raw(data, digest_algorithm)
        return self._key.sign(data, padding.PKCS1v15(), getattr(hashes, digest_algorithm.upper())())


class Certificate:
    """A private key and its certificate, from a PKCS #12 file (.p12 or .pfx)."""

    def __init__(self, path: Path, password: str = "") -> None:
        path.stat()  # A missing file is not to be reported as a wrong password.
        try:
            with _unlogged():
                signer = signers.SimpleSigner.load_pkcs12(path, passphrase=password.encode() or None)
        except (ValueError, TypeError, AttributeError):
            signer = None
        if signer is None:
            raise InputError(f"{path}: the password is wrong, or it is no PKCS #12 file with a key and a certificate")
        self._signer = _Signer(signer.signing_cert, signer.signing_key, signer.cert_registry)

    def sign(self, pdf: Path) -> None:
        """In place, as a PAdES signature over the whole file."""
        about = signers.PdfSignatureMetadata(
            "Hand-over", reason="Issued this hand-over", subfilter=fields.SigSeedSubFilter.PADES
        )
        with pdf.open("r+b") as file:
            writer = IncrementalPdfFileWriter(file)
            signers.sign_pdf(writer, about, self._signer, in_place=True, bytes_reserved=_RESERVED_BYTES)


class SignatureCheck:
    def __init__(self, trusted: Path | None) -> None:
        """`trusted` holds the signer's certificate or its issuer's. With it, every PDF must be signed by such a one."""
        try:
            self._roots = list(load_certs_from_pemder([trusted])) if trusted else []
            self._trusted = [root.sha256 for root in self._roots if root.subject]
        except (ValueError, TypeError):
            raise InputError(f"{trusted}: not a certificate in PEM or DER form") from None

    def signer_of(self, pdf: IO[bytes]) -> str | None:
        """Who signed all of it, or None if nobody did. A signature that does not hold raises `InputError`."""
        try:
            with _unlogged():
                signatures = PdfFileReader(pdf).embedded_regular_signatures
                context = ValidationContext(trust_roots=self._roots, allow_fetching=False)
                usage = validation.KeyUsageConstraints(key_usage=set())
                status = signatures and validation.validate_pdf_signature(
                    signatures[0], context, key_usage_settings=usage, skip_diff=True
                )
        except Exception:  # The errors of its PDF and ASN.1 readers share no base class.
            raise InputError("it is damaged") from None
        if not status:
            if self._roots:
                raise InputError("it is not signed")
            return None
        if not (status.intact and status.valid and status.coverage == validation.SignatureCoverageLevel.ENTIRE_FILE):
            raise InputError("it has been changed since it was signed")
        signer = status.signing_cert
        if self._roots and not (status.trusted or signer.sha256 in self._trusted):
            raise InputError(
                f"it is signed by {signer.subject.human_friendly}, whom the trusted certificate does not vouch for"
            )
        return f"{signer.subject.human_friendly} (certificate SHA-256 {signer.sha256.hex()})"
