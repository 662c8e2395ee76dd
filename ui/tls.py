"""The panel's way in from the network: its socket, its names and its certificate."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import ssl
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from config.faults import Fault
from config.panel import TlsSettings
from config.private_files import write_private

from .host import Tls
from .listening import authority, listen

OWN_FILE = "panel.pem"
VALID = timedelta(days=820)  # iOS refuses more than 825
RENEW_BEFORE = timedelta(days=90)


@contextlib.contextmanager
def opened(settings: TlsSettings, data_dir: Path) -> Iterator[tuple[Tls, socket.socket]]:
    machine = socket.gethostname().lower()
    name = (settings.name or _address(settings.host) or f"{machine}.local").lower()
    names = tuple(dict.fromkeys([name, machine, f"{machine}.local"]))
    if settings.certificate:
        path, key = settings.certificate.expanduser(), settings.key and settings.key.expanduser()
    else:
        path, key = own_certificate(data_dir / OWN_FILE, names, datetime.now(timezone.utc)), None
    fingerprint = _loaded(path, key).fingerprint(hashes.SHA256()).hex(":").upper()
    with listen(settings.host, settings.port, "correct panel.tls.host or panel.tls.port") as listener:
        url = f"https://{authority(name, listener.getsockname()[1])}"
        yield Tls(url, names, path, key, fingerprint), listener


def own_certificate(path: Path, names: tuple[str, ...], now: datetime) -> Path:
    """Kept for as long as it fits, since each new one makes every phone warn again."""
    wanted = [_alternative_name(name) for name in names]
    with contextlib.suppress(FileNotFoundError, ValueError):
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if list(covered) == wanted and now + RENEW_BEFORE < kept.not_valid_after_utc:
            return path
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Egg panel")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + VALID)
        .add_extension(x509.SubjectAlternativeName(wanted), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, (certificate.public_bytes(pem) + private).decode())
    return path


def _loaded(path: Path, key: Path | None) -> x509.Certificate:
    try:
        # An empty password, or OpenSSL would ask for one on the terminal.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, key, password=lambda: "")
        return x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError):
        cause = f"{path} is not a readable PEM certificate with a matching, unencrypted key"
        raise Fault(cause, "correct panel.tls.certificate and panel.tls.key, or leave both out") from None


def _address(host: str) -> str | None:
    """The one that a phone is likeliest to reach: a network card's, before a container bridge's."""
    if not ipaddress.ip_address(host).is_unspecified:
        return host
    links = psutil.net_if_stats()
    found = [
        (not Path("/sys/class/net", link, "device").exists(), each.address)
        for link, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and link != "lo" and link in links and links[link].isup
    ]
    return min(found)[1] if found else None


def _alternative_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
