import gzip
import io
import random
import stat
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.file_factories import make_simple_pdf, make_tar, make_tex, make_zip

from udom.errors import UnreadableSourceError
from udom.sources import archives
from udom.sources.archives import unpack_latex

TREE = {"main.tex": make_tex(), "parts/é.tex": b"Words."}
NOISE = random.Random(1).randbytes(100_000)


def get_unpack_error(data):
    with pytest.raises(UnreadableSourceError) as caught:
        unpack_latex(data)
    return caught.value.code, caught.value.message


@pytest.mark.parametrize(
    "make_archive",
    [
        make_tar,
        make_zip,
        lambda files: make_tar(files, "w"),
        lambda files: make_tar(files, "w:xz"),
        lambda files: make_tar(files, "w:zst"),
    ],
)
@pytest.mark.parametrize("root_prefix", ["", "./", "My Paper/"])
def test_archive_formats_unpack_to_same_tree(make_archive, root_prefix):
    files = {root_prefix + name: data for name, data in TREE.items()} | {"__MACOSX/._main.tex": b"x", ".DS_Store": b"x"}
    assert unpack_latex(make_archive(files)) == (TREE, [])


def test_windows_and_macos_names_are_normalized():
    assert unpack_latex(make_zip({"main.tex": make_tex(), "parts\\e\u0301.tex": b"Words."}))[0] == TREE


def test_root_directory_referenced_by_tex_is_not_stripped():
    files = {"paper/main.tex": make_tex("\\input{paper/body}"), "paper/body.tex": b"Words."}
    assert unpack_latex(make_tar(files))[0] == files


def test_single_gzipped_file_becomes_main_tex():
    assert unpack_latex(gzip.compress(make_tex())) == ({"main.tex": make_tex()}, [])


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_truncated_archive_returns_complete_entries(mode):
    files, diagnostics = unpack_latex(make_tar({"main.tex": make_tex(), "a.png": NOISE}, mode)[:50_000])
    assert (list(files), [diagnostic.code for diagnostic in diagnostics]) == (["main.tex"], ["cut_source"])


def test_tar_truncated_between_entries_is_detected():
    assert unpack_latex(make_tar({"a.tex": b"\\bye", "b.tex": b"x"}, "w")[:1024])[1][0].code == "cut_source"


def test_truncated_tex_file_returns_partial_content():
    content = make_tex("Words. " * 1000)
    assert unpack_latex(make_tar({"main.tex": content}, "w")[:1512])[0] == {"main.tex": content[:1000]}


@pytest.mark.parametrize("make_archive", [make_tar, make_zip])
@pytest.mark.parametrize("name", ["../x.tex", "a/../../x.tex", "/x.tex", "C:\\x.tex", "..\\x.tex"])
def test_path_traversal_is_rejected(make_archive, name):
    code, message = get_unpack_error(make_archive({"main.tex": make_tex(), name: b"x"}))
    assert code == "bad_archive" and message.endswith("x.tex' has a path outside the archive")


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_tar_links_are_skipped(kind):
    data = make_tar({"main.tex": make_tex(), "x.tex": (kind, "../elsewhere")})
    assert_link_is_skipped(data)


def test_zip_links_are_skipped():
    link = zipfile.ZipInfo("x.tex")
    link.external_attr = stat.S_IFLNK << 16
    assert_link_is_skipped(make_zip({"main.tex": make_tex(), link: b"../elsewhere"}))


def assert_link_is_skipped(data):
    files, diagnostics = unpack_latex(data)
    assert files == {"main.tex": make_tex()}
    assert [diagnostic.message for diagnostic in diagnostics] == ["x.tex was not read: it is a link"]


def create_zip(files, method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ZIP_METHODS = [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD]


@pytest.mark.parametrize("method", ZIP_METHODS)
def test_zip_compression_methods(method):
    files = TREE | {"empty.sty": b"", "noise.png": NOISE}
    assert unpack_latex(create_zip(files, method)) == (files, [])


@pytest.mark.parametrize("method", ZIP_METHODS)
def test_an_entry_that_understates_its_size_is_not_decompressed_whole(method):
    size = 40 << 20
    data = create_zip({"a.png": bytes(size)}, method).replace(size.to_bytes(4, "little"), (10).to_bytes(4, "little"))
    tracemalloc.start()
    try:
        contents = archives.unpack_archive(data)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (contents.files, contents.error) == ({}, "bad CRC-32 for 'a.png'")
    assert peak_bytes < size / 2


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (tarfile.REGTYPE, "the unpacked archive is larger than the limit of 512 MB"),
        (tarfile.XHDTYPE, "the archive's list of entries is larger than the limit of 64 MB"),
    ],
)
def test_decompression_bomb_is_rejected_by_header(kind, message):
    entry = tarfile.TarInfo("zeros")
    entry.type, entry.size = kind, 1 << 32
    assert get_unpack_error(gzip.compress(entry.tobuf()) + gzip.compress(bytes(1 << 20)) * 65) == (
        "over_limit",
        message,
    )


@pytest.mark.parametrize(
    ("limit", "value", "data"),
    [
        ("MAX_UNPACKED_BYTES", 100, make_zip(TREE)),
        ("MAX_FILES", 1, make_tar(TREE)),
        ("MAX_FILES", 1, make_zip(TREE)),
        ("MAX_TEX_BYTES", 100, make_tar(TREE)),
        ("MAX_TEX_BYTES", 100, gzip.compress(make_tex())),
    ],
    ids=["bytes", "tarred", "zipped", "member", "gzip"],
)
def test_archive_over_limit_is_rejected(monkeypatch, limit, value, data):
    monkeypatch.setattr(archives, limit, value)
    assert get_unpack_error(data)[0] == "over_limit"


def test_archive_without_tex_is_rejected():
    assert get_unpack_error(make_zip({"a.pdf": make_simple_pdf()})) == (
        "wrong_kind",
        "the zip archive holds no TeX file",
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from([make_tar(TREE, "w")[:4096], make_tar(TREE), make_zip(TREE)]),
    st.integers(0, 4095),
    st.binary(max_size=4),
)
def test_corrupt_archive_returns_files_or_raises_unreadable_source(data, offset, patch):
    offset %= len(data)
    try:
        assert unpack_latex(data[:offset] + patch + data[offset + max(len(patch), 1) :])[0]
    except UnreadableSourceError as error:
        assert "\n" not in error.message


@pytest.mark.parametrize("tar_format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("size", [-1, -512, -1536])
def test_a_negative_size_ends_the_archive(tar_format, size):
    entry = tarfile.TarInfo("back")
    entry.size = size
    files, diagnostics = unpack_latex(make_tar({"a.tex": b"\\bye"}, "w")[:1024] + entry.tobuf(tar_format) + bytes(1024))
    assert (list(files), [diagnostic.code for diagnostic in diagnostics]) == (["a.tex"], ["cut_source"])
