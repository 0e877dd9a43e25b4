import bz2
import gzip
import lzma

import pytest
from support.file_factories import make_html, make_simple_pdf, make_tar, make_tex, make_zip

from udom.sources.file_types import detect_file_type

SAMPLES_BY_FILE_TYPE = {
    "pdf": [make_simple_pdf(), b"\r\n" + make_simple_pdf(), gzip.compress(make_simple_pdf())],
    "latexml": [make_html(), b"\xef\xbb\xbf\n" + make_html(), make_html().decode().encode("utf-16")],
    "html": [
        b"<!-- saved --><!DOCTYPE html><p>Sign in to read \\section{x}</p>",
        b'<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml"><body/></html>',
        b"<HEAD><TITLE>Moved</TITLE></HEAD>",
        b'<meta charset="utf-8"><body>Sign in</body>',
    ],
    "xml": [
        b'<?xml version="1.0"?>\n<TEI><teiHeader/><text><body><div><head>Methods</head></div></body></text></TEI>',
        b'<!-- exported --><!DOCTYPE TEI.2 SYSTEM "tei2.dtd"><TEI.2><body/></TEI.2>',
        b"<report><head/><body/></report>",
        b"<feed><entry><content><html><body/></html></content></entry></feed>",
    ],
    "tex": [
        make_tex(),
        make_tex().decode().encode("utf-16"),
        gzip.compress(make_tex()),
        bz2.compress(make_tex()),
        lzma.compress(make_tex()),
        b"\\input harvmac\nText\n\\bye",
        b"%" * 256 + b"mustard\n" + make_tex(),
        b"%" + b" " * 300 + b"\n" + make_tex(),
        b"% run on <html> pages\n" + make_tex(),
    ],
    "tar": [make_tar({"a.pdf": make_simple_pdf()}, "w"), make_tar({"a.tex": make_tex()})],
    "zip": [make_zip({"a.tex": make_tex()})],
    "docling": [b'{\n "schema_name": "DoclingDocument"}'],
    "postscript": [gzip.compress(b"%!PS-Adobe-2.0\n")],
    "damaged": [b"\x1f\x8bnot gzip"],
    "empty": [b"", b" \n"],
    "unknown": [b"Just words.", b"\x89PNG\r\n", b"# Notes\n$$\\begin{aligned}"],
    "json": [b'{"text": "\\\\section{x}"}'],
}


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        pytest.param(kind, data, id=f"{kind}{n}")
        for kind, files in SAMPLES_BY_FILE_TYPE.items()
        for n, data in enumerate(files)
    ],
)
def test_file_type_is_detected(kind, data):
    assert detect_file_type(data) == kind
