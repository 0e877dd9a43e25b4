"""The raw bytes of a paper's sources, independent of their origin."""

import errno
import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from udom.errors import UdomError, UnreadableSourceError
from udom.model import Diagnostic, DiagnosticCode, Metadata, Severity, Source

MEGABYTE = 1 << 20
# Five times arXiv's usual limit for a submission.
MAX_SOURCE_BYTES = 256 * MEGABYTE
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

SOURCE_LABELS: dict[Source, str] = {"pdf": "PDF", "html": "HTML", "latex": "LaTeX", "jats": "XML"}

SkipCause = Literal["unsupported_format", "link", "figure", "fragment", "auxiliary_document", "duplicate"]


class BatchAbortedError(UdomError):
    """No further paper may be processed, for example after a robot block or when the disk is full."""


@dataclass(frozen=True)
class BadInput:
    """A placeholder for an input that names no paper, so that the batch can continue."""

    name: str
    reason: str


@dataclass(frozen=True)
class SkippedInput(BadInput):
    """A document in a directory, archive or upload that is reported but not converted. It is not a failure."""

    cause: SkipCause


@dataclass
class RawSource:
    """The bytes of one source file, or of a LaTeX tree by POSIX relative path."""

    content: bytes | dict[str, bytes]
    diagnostics: list[Diagnostic] = field(default_factory=list)
    assets: dict[str, bytes] = field(default_factory=dict)  # images, by their URL in the source
    host: Literal["arxiv", "ar5iv"] | None = None  # of a fetched page

    @cached_property
    def digest(self) -> str:
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        listing = "".join(
            f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in sorted(self.content.items())
        )
        return hashlib.sha256(listing.encode()).hexdigest()


@dataclass
class SourceBundle:
    """A paper's metadata and raw sources, with diagnostics for the sources that could not be loaded."""

    metadata: Metadata
    sources: dict[Source, RawSource] = field(default_factory=dict)
    failures: list[Diagnostic] = field(default_factory=list)
    outage: bool = False  # a host failed, so a retry may yield more sources

    @property
    def digests(self) -> dict[Source, str]:
        return {source: raw.digest for source, raw in self.sources.items()}

    def copy(self) -> SourceBundle:
        """Return a copy whose `sources` and `failures` can be modified independently."""
        return replace(self, sources=dict(self.sources), failures=list(self.failures))

    def drop_source(self, source: Source, code: DiagnosticCode, message: str, severity: Severity = "error") -> None:
        """Remove `source` if it is present, and record a diagnostic with the reason."""
        self.sources.pop(source, None)
        self.failures.append(
            Diagnostic(code=code, severity=severity, message=replace_surrogates(message), source=source)
        )


def replace_surrogates(text: str) -> str:
    """Replace the lone surrogates in `text` with "?".

    File names may contain bytes that are not UTF-8, which JSON cannot represent.
    """
    return text.encode(errors="replace").decode()


def create_size_limit_error(subject: str, max_bytes: int) -> UnreadableSourceError:
    """Return the error that reports that `subject` is larger than `max_bytes`."""
    return UnreadableSourceError("over_limit", f"{subject} is larger than the limit of {max_bytes // MEGABYTE} MB")
