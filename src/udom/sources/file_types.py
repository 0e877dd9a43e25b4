"""File type detection from a file's first bytes, regardless of its name."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from compression import zstd
from typing import Any, Literal

from udom.model import Source

FileType = Literal[
    "pdf", "docling", "latexml", "html", "jats", "elsevier", "tex", "tar", "zip", "postscript", "xml", "json",
    "damaged", "empty", "unknown",
]  # fmt: skip

# Enough to get past a page's style sheets, or the licence that opens a TeX file.
HEAD_BYTES = 256 * 1024
TEX_SUFFIXES = (".tex", ".ltx", ".latex")
# The exceptions that the decompressors raise for corrupt data.
DECOMPRESSION_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

SOURCE_BY_FILE_TYPE: dict[FileType, Source] = {
    "pdf": "pdf",
    "docling": "pdf",
    "latexml": "html",
    "jats": "jats",
    "elsevier": "jats",
    "tex": "latex",
    "tar": "latex",
    "zip": "latex",
}
FILE_TYPE_DESCRIPTIONS: dict[FileType, str] = {
    "pdf": "a PDF",
    "docling": "a DoclingDocument",
    "latexml": "a LaTeXML page",
    "html": "a web page that LaTeXML did not make",
    "jats": "an article in JATS",
    "elsevier": "an article in Elsevier's XML",
    "tex": "a TeX file",
    "tar": "a tar archive",
    "zip": "a zip archive",
    "postscript": "PostScript",
    "xml": "XML, but not an article in JATS or Elsevier's format",
    "json": "JSON, but not a DoclingDocument",
    "damaged": "a compressed file that is damaged",
    "empty": "empty",
    "unknown": "of an unknown kind",
}

_DECOMPRESSORS: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
_BINARY_SIGNATURES: list[tuple[FileType, re.Pattern[bytes]]] = [
    ("tar", re.compile(rb".{257}ustar *\0|[^\0].{99}[0-7 ]{6}[0-7 \0]{2}.{40}[0-7 ]{6,7}\0", re.S)),
    ("zip", re.compile(rb"PK(\x03\x04|\x05\x06)")),
    ("pdf", re.compile(rb"[^\\]{0,1024}?%PDF-\d")),
]
# An article also has a <body>, so it is distinguished from a page by the absence of a preceding <html>.
_NON_HTML_PREFIX = rb"(?=<)(?:[^<]++|<(?!(?i:html|!doctype html)\b))*?"
# Other XML, such as TEI, has <head> and <body> too, so a page is recognized by its first element.
_PROLOG = rb"(?:\s++|<\?[^>]*+>|<!--.*?-->)*+"
_HTML_START = rb"<(?:!doctype\s+html|html|head|body)\b"
_HTML_CONTENT_TAG = rb"<(?:meta|title|base|link|script|style|div|span|center|p|br|h\d)\b"
_TEXT_SIGNATURES: list[tuple[FileType, re.Pattern[bytes]]] = [
    ("empty", re.compile(rb"\Z")),
    ("postscript", re.compile(rb"%!PS")),
    ("docling", re.compile(rb'\{.*"schema_name"\s*:\s*"DoclingDocument"', re.S)),
    ("json", re.compile(rb'[\[{\s]+"')),
    ("elsevier", re.compile(_NON_HTML_PREFIX + rb"<(full-text-retrieval-response|(\w+:)?item-info)[\s>]")),
    ("jats", re.compile(_NON_HTML_PREFIX + rb"<(\w+:)?(journal-meta|article-meta|book-part-meta|(conf-)?front)[\s>]")),
    ("latexml", re.compile(rb"<.*?(\bltx_[a-z]|LaTeXML)", re.S)),
    ("html", re.compile(rb"%b(?:%b.*?)?%b" % (_PROLOG, _HTML_CONTENT_TAG, _HTML_START), re.S | re.I)),
    ("xml", re.compile(rb"<\?|%b<(?:!DOCTYPE|\w)" % _PROLOG, re.S)),
    (
        "tex",
        re.compile(
            rb".*?\\(document(class|style)|begin\s*\{document|(section|title)\*?\s*\{|(input|def|magnification|bye)\b)",
            re.S,
        ),
    ),
]
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"


def is_compressed(data: bytes) -> bool:
    return data.startswith(tuple(_DECOMPRESSORS))


def open_decompressed(stream: io.BufferedIOBase) -> io.BufferedIOBase:
    """Wrap `stream` in the decompressor that its magic bytes indicate, or return it unchanged."""
    magic = stream.read(8)
    stream.seek(0)
    return next((opener(stream) for signature, opener in _DECOMPRESSORS.items() if magic.startswith(signature)), stream)


def read_bounded(stream: io.BufferedIOBase, max_bytes: int) -> tuple[bytes, bool]:
    """Read at most `max_bytes`, and return the data and whether corruption ended the read early."""
    data = bytearray()
    try:
        while len(data) < max_bytes and (chunk := stream.read1(min(max_bytes - len(data), HEAD_BYTES))):
            data += chunk
    except DECOMPRESSION_ERRORS:
        return bytes(data), True
    return bytes(data), False


def to_ascii_compatible(data: bytes) -> bytes:
    """Remove null bytes and a byte-order mark, so that ASCII patterns also match UTF-16 text."""
    return data.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)


def detect_file_type(data: bytes | io.BufferedIOBase) -> FileType:
    """Return the file type of `data`, or of its decompressed content if it is compressed."""
    head, is_damaged = read_bounded(
        open_decompressed(io.BytesIO(data) if isinstance(data, bytes) else data), HEAD_BYTES
    )
    if is_damaged and not head:
        return "damaged"
    for signatures, content in ((_BINARY_SIGNATURES, head), (_TEXT_SIGNATURES, to_ascii_compatible(head).lstrip())):
        for file_type, signature in signatures:
            if signature.match(content):
                return file_type
    return "unknown"
