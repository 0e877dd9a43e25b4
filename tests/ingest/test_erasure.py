import os
import stat
import subprocess

import pytest
from support.article_factories import BODY
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, make_zip, write_files

from udom import Library
from udom.sources.uploads import Upload
from udom.tools.management.viewer import add_batch_papers_to_viewer

SECRET_PAGE = make_html(f"{SAMPLE_TEXT} Zyzzyva.", "Quokka")
SECRET_PATTERN = "quokka|zyzzyva"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def library(host, home):
    with Library(home=home, retries=0) as opened:
        yield opened


@pytest.fixture
def permissive_umask():
    previous = os.umask(0)
    yield
    os.umask(previous)


def grep_files(home, pattern=SECRET_PATTERN):
    """Search in a subprocess: closing a descriptor of the database would release this process's POSIX locks."""
    return subprocess.run(["grep", "-rliE", pattern, home], capture_output=True, text=True, check=False).stdout.split()


def list_shared_paths(home):
    return [path for path in (home, *home.rglob("*")) if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]


def test_removal_erases_uploads_their_duplicates_and_run_files(library, home):
    first = library.ingest(Upload("secret.html", SECRET_PAGE), Upload("fern.html", make_html(OTHER_TEXT, "Ferns")))
    library.ingest(Upload("secret.html", SECRET_PAGE))
    assert [
        error for _, error in add_batch_papers_to_viewer(library.store, library.settings, library.pool, first.id)
    ] == [None, None]
    assert {"udom.db-wal", "secret.html", "papers.jsonl", "document.js"} <= {
        path.rpartition("/")[2] for path in grep_files(home)
    }
    library.remove("secret")
    assert not grep_files(home)
    directory = library.batches.get_directory(first.id)
    assert b"Ferns" in (directory / "viewer.files/site.js").read_bytes()
    assert len(list(directory.glob("viewer.files/papers/*"))) == 1
    assert library.reviews.rerun("fern").papers["unchanged"] == 1


def test_removal_erases_each_upload_of_an_archive(library, home):
    archive = Upload("secret.zip", make_zip({"main.tex": make_tex(f"{SAMPLE_TEXT} Zyzzyva.")}))
    library.ingest(archive)
    library.ingest(archive, Upload("fern.html", make_html(OTHER_TEXT, "Ferns")))
    assert len(list(home.rglob("secret.zip"))) == 2
    library.remove("secret")
    assert not list(home.rglob("secret.zip"))


def test_rejection_erases(library, home):
    library.ingest(Upload("secret.html", SECRET_PAGE))
    with library.store.open_writer() as writer:
        writer.set_review_causes("secret", None, {"text_lost": "lost 'Zyzzyva'"})
    library.reviews.reject("secret")
    assert not grep_files(home)
    assert library.ingest(Upload("secret.html", SECRET_PAGE)).papers["rejected"] == 1


def test_replacement_erases_the_earlier_content(library, home):
    first = library.ingest(Upload("draft.html", make_html(f"{SAMPLE_TEXT} Zyzzyva.")))
    list(add_batch_papers_to_viewer(library.store, library.settings, library.pool, first.id))
    assert library.ingest(Upload("draft.html", make_html(f"{SAMPLE_TEXT} Redacted."))).papers["replaced"] == 1
    assert not grep_files(home) and grep_files(home / "uploads", "Redacted")


def test_removal_erases_the_download_of_a_signed_link_only(library, host, home):
    for name, words in (("secret", SAMPLE_TEXT), ("fern", OTHER_TEXT)):
        host.set_responses(f"/{name}.pdf", make_simple_pdf(words))
        library.ingest(f"{host.url}/{name}.pdf?signature=0123456789")
    assert len(grep_files(home / "cache", "%PDF")) == 2
    library.remove("secret")
    assert len(grep_files(home / "cache", "%PDF")) == 1
    library.ingest(f"{host.url}/fern.pdf?signature=0123456789")
    assert len(host.requested_paths) == 2


def test_removal_erases_responses_that_are_not_source_files(library, host, home, monkeypatch):
    monkeypatch.setenv("UDOM_IEEE_API_KEY", "key-0123456789")
    record = b'{"total_records": 1, "articles": [{"article_number": "5", "title": "Quokka"}]}'
    host.set_responses("/ieee/api/v1/search/articles", record)
    host.set_responses("/ieee/api/v1/search/document/5/fulltext", f"<response><body>{BODY}</body></response>".encode())
    added = library.add("https://ieeexplore.ieee.org/document/5")
    assert len(list(home.glob("cache/private/*/*"))) == 2 and not list_shared_paths(home / "limits")
    library.remove(added.paper)
    assert not list(home.glob("cache/private/*/*")) and not grep_files(home)


def test_home_is_owner_only_under_any_umask(permissive_umask, library, host, home):
    host.set_responses("/a.pdf", make_simple_pdf())
    report = library.ingest(f"{host.url}/a.pdf", Upload("dir/fern.html", make_html(OTHER_TEXT, "Ferns")))
    assert not list_shared_paths(home)
    list(add_batch_papers_to_viewer(library.store, library.settings, library.pool, report.id))
    assert not list_shared_paths(home)


@pytest.mark.parametrize("foreign_files", [{}, {"notes.txt": b""}])
def test_opening_restricts_a_home_from_010_but_no_foreign_file(permissive_umask, home, foreign_files):
    write_files(home, {"cache/ab/cd": b"", "runs/default/run-1/report.json": b"", "udom.db.lock": b"", **foreign_files})
    Library(home=home).close()
    assert list_shared_paths(home) == ([home, home / "notes.txt"] if foreign_files else [])


def test_runs_share_one_copy_of_the_viewer_assets(library, home):
    for _ in range(2):
        directory = library.batches.get_directory(library.ingest(home / "missing.pdf").id)
        assert sum(path.lstat().st_size for path in directory.rglob("*")) < 20_000
        assert (directory / "viewer.files/assets/navigator.js").is_file()
    assert len(list(home.glob("viewer/*"))) == 1
    library.batches.prune(days=1)
    assert (directory / "viewer.files/assets/navigator.js").is_file()
    library.batches.prune(days=0)
    assert not list(home.glob("viewer/*"))
