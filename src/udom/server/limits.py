"""The server's access settings and limits. It has only light imports, so that the CLI's help can show the defaults."""

from dataclasses import dataclass
from ipaddress import ip_address

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class ServerLimits:
    """Whether API keys are required, and the limits on request rate, request size and concurrent batches."""

    require_keys: bool = False
    # Requests per minute per key; 0 for no limit. Paging through a thesis in the Navigator takes a few hundred.
    rate_limit: int = 6000
    upload_limit: int = 256 * MEGABYTE  # bytes; the same limit as for a local source
    body_limit: int = MEGABYTE  # bytes, for any other request: about 50,000 ids
    max_upload_files: int = 2000  # a LaTeX tree with its figures has a few hundred
    # Concurrent batches. The per-tenant limit is lower, so that one tenant cannot starve the others.
    max_batches_per_tenant: int = 4
    max_batches: int = 16


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
