"""Compact signatures of a source's text, for deciding which files are sources of one paper."""

import re
from array import array
from dataclasses import dataclass
from pathlib import Path

from udom.errors import UnreadableSourceError
from udom.sources.file_types import open_decompressed, read_bounded, to_ascii_compatible
from udom.sources.local.filesystems import ArchiveMember, open_location
from udom.sources.local.pdf_probe import MIN_DOCUMENT_TRIGRAMS, Trigrams, extract_trigrams
from udom.sources.local.tree import strip_tex_comments

_SAMPLE_SIZE = 128
_MAX_MARKUP_BYTES = 4 << 20
_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class TextSignature:
    """Hashes of a text's word trigrams. They are valid only in the process that computed them."""

    sample: tuple[int, ...]
    hashes: array[int]

    @classmethod
    def from_trigrams(cls, trigrams: Trigrams) -> TextSignature:
        sample = sorted(trigrams)[:: 1 + len(trigrams) // _SAMPLE_SIZE]
        return cls(tuple(map(hash, sample)), array("q", map(hash, trigrams)))

    @property
    def has_prose(self) -> bool:
        return len(self.hashes) >= MIN_DOCUMENT_TRIGRAMS

    def measure_containment(self, other: TextSignature) -> float:
        """Estimate the ratio of this text's trigrams that occur in `other`."""
        return len(set(self.sample).intersection(other.hashes)) / max(1, len(self.sample))


def read_signature(location: Path | ArchiveMember, *, is_tex: bool) -> TextSignature:
    """Compute the signature of an HTML, XML or compressed TeX file.

    It is empty for an unreadable file, whose error is reported when the paper is loaded.
    """
    try:
        file_system, path = open_location(location)
        with file_system.open_file(path) as stream:
            data, _ = read_bounded(open_decompressed(stream), _MAX_MARKUP_BYTES)
    except OSError, UnreadableSourceError:
        data = b""
    text = strip_tex_comments(data) if is_tex else _TAG.sub(" ", to_ascii_compatible(data).decode(errors="replace"))
    return TextSignature.from_trigrams(extract_trigrams(text))
