"""Decoding of text files that declare no encoding, such as TeX and lists."""

import charset_normalizer

# Without this restriction, a Latin-1 file with a few accents is detected as another script.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode_text(data: bytes) -> str:
    """Decode `data` in its detected encoding, normalize line ends to LF and remove byte-order marks."""
    matches = charset_normalizer.from_bytes(
        data, steps=1, threshold=float("inf"), cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return str(matches.best() or "").replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
